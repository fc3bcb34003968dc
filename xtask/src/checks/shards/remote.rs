//! Real HTTP, HTTPS and S3 servers give the samples of the local files, even if connections drop.

use std::sync::atomic::Ordering::SeqCst;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::servers::{KEY_ID, SECRET, install, nginx, seaweedfs, unreliable, upload};
use super::{mlkit, write_shards};
use crate::workspace::Workspace;

type Variables<'a> = &'a [(&'a str, &'a str)];

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let (sh, mlkit) = (&workspace.sh, mlkit(workspace)?);
    let (programs, scratch) = (install(sh)?, sh.create_temp_dir()?);
    let (folder, files) = (scratch.path(), scratch.path().join("files"));
    write_shards(sh, &mlkit, &files, "tar")?;
    let local = cmd!(sh, "{mlkit} shards list --json {files}").read()?;

    // Nothing of the caller's environment may steer a request away from the loopback address.
    let run = |shards: &str, variables: Variables<'_>| {
        let list = cmd!(sh, "{mlkit} shards list --json {shards}").env_clear();
        list.envs(variables.iter().copied()).ignore_status().output()
    };
    let reads = |shards: &str, variables: Variables<'_>| {
        let output = run(shards, variables)?;
        let is_same = output.status.success() && output.stdout.trim_ascii_end() == local.as_bytes();
        ensure!(is_same, "{shards}: other samples; {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    };
    let refuses = |shards: &str, variables: Variables<'_>, want: &str| {
        let said = String::from_utf8(run(shards, variables)?.stderr)?;
        ensure!(said.contains(want), "{shards}: `{said}` does not say `{want}`");
        Ok(())
    };
    let survives = |name: &str, port, read: &dyn Fn(u16) -> Result<()>| {
        let (unreliable_port, drops) = unreliable(port)?;
        read(port).and_then(|()| read(unreliable_port))?;
        ensure!(drops.load(SeqCst) > 10, "{name}: too few connections were dropped");
        println!(
            "{name}: the same samples, also through {} dropped connections",
            drops.load(SeqCst)
        );
        Ok(())
    };

    let (_nginx, [http, https]) = nginx(sh, &programs, folder)?;
    let certificate = folder.join("server.pem").display().to_string();
    let web = |scheme, port| format!("{scheme}://127.0.0.1:{port}/{{0..2}}.tar");
    survives("HTTP", http, &|port| reads(&web("http", port), &[]))?;
    survives("HTTPS", https, &|port| {
        reads(&web("https", port), &[("SSL_CERT_FILE", &certificate)])
    })?;
    refuses(&web("https", https), &[], "certificate")?;

    let (mut store, [uploads, s3]) = seaweedfs(sh, &programs, folder)?;
    for number in 0..3 {
        let bytes = sh.read_binary_file(files.join(format!("{number}.tar")))?;
        for place in ["public", "private/a%20b%2Bc"] {
            store.wait_until(|| {
                upload(uploads, &format!("/buckets/{place}/{number}.tar"), &bytes).is_ok()
            })?;
        }
    }
    let endpoint = |port| format!("http://127.0.0.1:{port}");
    let (private, direct) = ("s3://private/a b+c/*.tar", endpoint(s3));
    let (id, secret) = (("AWS_ACCESS_KEY_ID", KEY_ID), "AWS_SECRET_ACCESS_KEY");
    survives("S3, unsigned", s3, &|port| {
        reads("s3://public/", &[("AWS_ENDPOINT_URL", &endpoint(port))])
    })?;
    survives("S3, signed", s3, &|port| {
        reads(private, &[("AWS_ENDPOINT_URL", &endpoint(port)), id, (secret, SECRET)])
    })?;
    refuses(private, &[("AWS_ENDPOINT_URL", &direct)], "403")?;
    refuses(private, &[("AWS_ENDPOINT_URL", &direct), id, (secret, "wrong")], "403")
}
