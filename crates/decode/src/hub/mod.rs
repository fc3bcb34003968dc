//! Downloads a model's tokenizer files into the cache that Hugging Face's clients share.
//!
//! A model's folder there holds `refs/REVISION`, which names a commit, and `snapshots/COMMIT/FILE`.
//! An empty `.no_exist/COMMIT/FILE` records that the commit has no such file.

#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use mlkit_files::OutputFile;
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};

use crate::side_files::SIDE_FILES;
use crate::tokenizer::TOKENIZER_FILE;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: u32 = 10;

pub(crate) struct Hub {
    endpoint: String,
    cache: PathBuf,
    token: Option<String>,
    offline: bool,
    agent: ureq::Agent,
}

impl Hub {
    pub(crate) fn from_env() -> Self {
        Self::new(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn new(variable: impl Fn(&str) -> Option<String>) -> Self {
        let folder = |name| match variable(name)? {
            path if path.starts_with("~/") => Some(env::home_dir()?.join(&path[2..])),
            path => Some(PathBuf::from(path)),
        };
        let is_on = |name| {
            variable(name)
                .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
        };
        let home = folder("HF_HOME").unwrap_or_else(|| {
            let caches = folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
            caches.unwrap_or_default().join("huggingface")
        });
        let saved_token =
            || fs::read_to_string(folder("HF_TOKEN_PATH").unwrap_or(home.join("token")));
        let token = variable("HF_TOKEN").or_else(|| saved_token().ok());
        let patience = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        let patience =
            patience.map_or(PATIENCE, |seconds: u32| Duration::from_secs(seconds.into()));
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(patience))
            .timeout_recv_response(Some(patience))
            .timeout_recv_body(Some(patience * 60));
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".to_owned()),
            cache: folder("HF_HUB_CACHE")
                .or(folder("HUGGINGFACE_HUB_CACHE"))
                .unwrap_or(home.join("hub")),
            token: token
                .map(|token| token.trim().to_owned())
                .filter(|token| !token.is_empty() && !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            offline: is_on("HF_HUB_OFFLINE") || is_on("TRANSFORMERS_OFFLINE"),
            agent: config.build().into(),
        }
    }

    /// The folder with the model's tokenizer files. When the hub cannot be asked, the cache answers.
    pub(crate) fn fetch(&self, name: &str) -> Result<PathBuf> {
        let (model, revision) = name.split_once('@').unwrap_or((name, "main"));
        let root = self.cache.join(format!("models--{}", model.replace('/', "--")));
        let (snapshots, reference) = (root.join("snapshots"), root.join("refs").join(revision));
        let cached = || {
            let commit = fs::read_to_string(&reference).unwrap_or(revision.to_owned());
            Some(snapshots.join(commit.trim())).filter(|found| found.join(TOKENIZER_FILE).exists())
        };
        if self.offline {
            return cached().ok_or(Error::Offline { name: name.to_owned() });
        }

        let (endpoint, escaped) =
            (self.endpoint.trim_end_matches('/'), revision.replace('/', "%2F"));
        let url = |file| format!("{endpoint}/{model}/resolve/{escaped}/{file}");
        let failed = |file, error| match error {
            ureq::Error::StatusCode(status @ (401 | 403 | 404)) if file == TOKENIZER_FILE => {
                Error::Refused { name: name.to_owned(), status }
            }
            error => Error::Download { url: url(file), source: error.into() },
        };
        let commit = match self.commit(url(TOKENIZER_FILE)) {
            Ok(commit) => commit,
            Err(error) => return cached().ok_or_else(|| failed(TOKENIZER_FILE, error)),
        };

        // The tokenizer comes last, so that a download that breaks off leaves no usable half.
        for file in SIDE_FILES.into_iter().chain([TOKENIZER_FILE]) {
            let path = snapshots.join(&commit).join(file);
            let absent = root.join(".no_exist").join(&commit).join(file);
            if path.exists() || absent.exists() {
                continue;
            }
            match self.get(&url(file)) {
                Ok(contents) => save(&path, &contents)?,
                Err(ureq::Error::StatusCode(404)) if file != TOKENIZER_FILE => save(&absent, b"")?,
                Err(error) => return Err(failed(file, error)),
            }
        }
        if revision != commit && fs::read_to_string(&reference).ok().as_ref() != Some(&commit) {
            save(&reference, commit.as_bytes())?;
        }
        Ok(snapshots.join(commit))
    }

    /// The commit that a file's address stands for. The hub names it before it sends a client on to
    /// its storage, but after it has sent one on from a model's former name.
    fn commit(&self, mut url: String) -> Result<String, ureq::Error> {
        for _ in 0..MOST_REDIRECTS {
            let request = self.signed(self.agent.head(&url));
            let response = request.config().max_redirects(0).build().call()?;
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            let is_commit = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric());
            if let Some(commit) = header("x-repo-commit").filter(is_commit) {
                return Ok(commit.to_owned());
            }
            let Some(path) = header("location").filter(|to| to.starts_with('/')) else { break };
            url = url.split('/').take(3).collect::<Vec<_>>().join("/") + path;
        }
        Err(io::Error::other("the answer names no commit; is HF_ENDPOINT a model hub?").into())
    }

    fn get(&self, url: &str) -> Result<Vec<u8>, ureq::Error> {
        let mut contents = Vec::new();
        let response = self.signed(self.agent.get(url)).call()?;
        response.into_body().into_reader().read_to_end(&mut contents)?;
        Ok(contents)
    }

    fn signed<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }
}

fn save(path: &Path, contents: &[u8]) -> mlkit_files::Result<()> {
    let failed = |source| mlkit_files::Error::Write { path: path.to_owned(), source };
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
    let mut file = OutputFile::create(path)?;
    io::Write::write_all(&mut file, contents).map_err(failed)?;
    file.commit()
}
