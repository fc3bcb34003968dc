//! Installs nginx and SeaweedFS, and runs them on the loopback address.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use xshell::{Shell, cmd};

use crate::conda;

const LOOPBACK: Ipv4Addr = Ipv4Addr::LOCALHOST;
const PACKAGES: [&str; 3] = ["nginx=1.31", "openssl", "seaweedfs=4.18"];
pub(super) const KEY_ID: &str = "check";
pub(super) const SECRET: &str = "made/up+for-this-check";

/// The folder of the programs. They are installed once, into the cache.
pub(super) fn install(sh: &Shell) -> Result<PathBuf> {
    Ok(conda::install(sh, &PACKAGES)?.join("bin"))
}

/// A process that ends when this is dropped.
pub(super) struct Server {
    child: Child,
    log: PathBuf,
}

impl Server {
    fn start(command: impl Into<Command>, log: PathBuf) -> Result<Self> {
        let file = File::create(&log)?;
        Ok(Self { child: command.into().stdout(file.try_clone()?).stderr(file).spawn()?, log })
    }

    pub(super) fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) -> Result<()> {
        let start = Instant::now();
        while !is_ready() {
            let may_come = self.child.try_wait()?.is_none() && start.elapsed().as_secs() < 90;
            ensure!(may_come, "the server is not ready:\n{}", std::fs::read_to_string(&self.log)?);
            thread::sleep(Duration::from_millis(200));
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn free_ports<const N: usize>() -> Result<[u16; N]> {
    let listeners = [(); N].map(|()| TcpListener::bind((LOOPBACK, 0)));
    let ports = listeners.into_iter().map(|listener| Ok(listener?.local_addr()?.port()));
    ports.collect::<Result<Vec<_>>>()?.try_into().ok().context("too few ports")
}

/// Serves `folder/files` on an HTTP and an HTTPS port, under the certificate `folder/server.pem`.
pub(super) fn nginx(sh: &Shell, programs: &Path, folder: &Path) -> Result<(Server, [u16; 2])> {
    let (_inside, ports @ [http, https]) = (sh.push_dir(folder), free_ports()?);
    let request =
        "req -x509 -newkey rsa:2048 -noenc -keyout server.key -out server.pem -subj /CN=check";
    let (request, address) = (request.split(' '), format!("subjectAltName=IP:{LOOPBACK}"));
    let openssl = cmd!(sh, "{programs}/openssl {request...} -addext {address}");
    openssl.args(["-addext", "basicConstraints=CA:FALSE"]).ignore_stderr().run()?;

    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path scratch;"));
    let (user, group) = (cmd!(sh, "id -un").read()?, cmd!(sh, "id -gn").read()?);
    let settings = format!(
        "daemon off; master_process off; user {user} {group}; pid nginx.pid; events {{}}
         http {{ access_log off; {} server {{
             listen {LOOPBACK}:{http}; listen {LOOPBACK}:{https} ssl; root files;
             ssl_certificate server.pem; ssl_certificate_key server.key;
         }} }}",
        scratch.concat()
    );
    sh.write_file("nginx.conf", settings)?;
    let nginx = cmd!(sh, "{programs}/nginx -e stderr -p {folder} -c nginx.conf");
    let mut server = Server::start(nginx, folder.join("nginx.log"))?;
    server.wait_until(|| TcpStream::connect((LOOPBACK, https)).is_ok())?;
    Ok((server, ports))
}

/// Gives the ports for uploads and for S3. Anyone may read the bucket `public`.
pub(super) fn seaweedfs(sh: &Shell, programs: &Path, folder: &Path) -> Result<(Server, [u16; 2])> {
    let _inside = sh.push_dir(folder);
    let keys = json!([{"accessKey": KEY_ID, "secretKey": SECRET}]);
    let owner = json!({"name": "owner", "credentials": keys, "actions": ["Read", "List"]});
    let anyone = json!({"name": "anonymous", "actions": ["Read:public", "List:public"]});
    sh.write_file("s3.json", json!({"identities": [owner, anyone]}).to_string())?;

    let ports: [u16; 8] = free_ports()?;
    let flags = ["filer", "s3", "master", "volume"].iter().zip(ports).zip(&ports[4..]);
    let flags = flags.flat_map(|((part, web), rpc)| {
        [format!("-{part}.port={web}"), format!("-{part}.port.grpc={rpc}")]
    });
    let (address, store) = (LOOPBACK.to_string(), sh.create_dir("store")?);
    let weed =
        cmd!(sh, "{programs}/weed server -ip={address} -ip.bind={address} -dir={store} {flags...}")
            .args(["-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-volume.max=32"])
            .args([
                "-volume.minFreeSpace=0",
                "-filer",
                "-s3",
                "-s3.config=s3.json",
                "-s3.port.iceberg=0",
            ]);
    let mut server = Server::start(weed, folder.join("seaweedfs.log"))?;
    server.wait_until(|| TcpStream::connect((LOOPBACK, ports[1])).is_ok())?;
    Ok((server, [ports[0], ports[1]]))
}

pub(super) fn upload(port: u16, path: &str, bytes: &[u8]) -> Result<()> {
    let mut server = TcpStream::connect((LOOPBACK, port))?;
    write!(server, "PUT {path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n", bytes.len())?;
    server.write_all(bytes)?;
    let answer = io::read_to_string(server)?;
    ensure!(answer.split(' ').nth(1) == Some("201"), "{answer}");
    Ok(())
}

/// Stands before `port`, and drops each connection after 100,000 bytes of the answer. Gives its own
/// port, and the number of connections that it has dropped.
pub(super) fn unreliable(port: u16) -> Result<(u16, Arc<AtomicUsize>)> {
    const MOST: u64 = 100_000;
    let (listener, drops) = (TcpListener::bind((LOOPBACK, 0))?, Arc::<AtomicUsize>::default());
    let (own_port, count) = (listener.local_addr()?.port(), Arc::clone(&drops));
    let relay = move |client: TcpStream, count: &AtomicUsize| -> io::Result<()> {
        let server = TcpStream::connect((LOOPBACK, port))?;
        thread::scope(|scope| {
            scope.spawn(|| {
                io::copy(&mut &client, &mut &server).and(server.shutdown(Shutdown::Both))
            });
            let sent = io::copy(&mut (&server).take(MOST), &mut &client);
            count.fetch_add(usize::from(matches!(sent, Ok(MOST))), SeqCst);
            client.shutdown(Shutdown::Both)
        })
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let count = Arc::clone(&count);
            thread::spawn(move || relay(client, &count));
        }
    });
    Ok((own_port, drops))
}
