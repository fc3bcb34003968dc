//! The checkout, and what cargo builds from it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use xshell::{Shell, cmd};

/// Every check selects these, so that cargo picks the same features and reuses the dependencies.
/// The Python module needs Python, and so has checks of its own.
pub(crate) const EVERYTHING: [&str; 4] =
    ["--workspace", "--exclude=mlkit-python", "--all-features", "--locked"];

pub(crate) struct Workspace {
    /// Runs commands in `root`.
    pub(crate) sh: Shell,
    pub(crate) root: PathBuf,
    pub(crate) packages: Vec<String>,
}

impl Workspace {
    /// The workspace around the current folder. A path fixed at compile time could be that of another
    /// checkout, which shares the target folder.
    pub(crate) fn find() -> Result<Self> {
        #[derive(Deserialize)]
        struct Metadata {
            workspace_root: PathBuf,
            target_directory: PathBuf,
            packages: Vec<Package>,
        }

        #[derive(Deserialize)]
        struct Package {
            name: String,
        }

        let sh = Shell::new()?;
        let json = cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?;
        let metadata: Metadata = serde_json::from_str(&json)?;
        sh.change_dir(&metadata.workspace_root);
        sh.set_var("CARGO_TARGET_DIR", metadata.target_directory);
        let packages = metadata.packages.into_iter().map(|package| package.name).collect();
        Ok(Self { sh, root: metadata.workspace_root, packages })
    }

    /// Runs `cargo build`, and gives the paths of the programs.
    pub(crate) fn build(&self, args: &[&str]) -> Result<Vec<PathBuf>> {
        #[derive(Deserialize)]
        struct Message {
            executable: Option<PathBuf>,
        }

        let build = cmd!(self.sh, "cargo build {args...} --message-format json-render-diagnostics");
        let json = build.read()?;
        let programs =
            json.lines().map(|line| Ok(serde_json::from_str::<Message>(line)?.executable));
        programs.filter_map(Result::transpose).collect()
    }

    /// The `mlkit` command, built for release.
    pub(crate) fn mlkit(&self) -> Result<PathBuf> {
        let mut programs = self.build(&["--release", "--locked", "--bin", "mlkit"])?;
        programs.pop().context("cargo built no `mlkit`")
    }

    /// The files that match a pattern under the root, in order. There is at least one.
    pub(crate) fn files(&self, pattern: &str) -> Result<Vec<PathBuf>> {
        let root = glob::Pattern::escape(&self.root.to_string_lossy());
        let files = glob::glob(&format!("{root}/{pattern}"))?.collect::<Result<Vec<_>, _>>()?;
        ensure!(!files.is_empty(), "no file matches {pattern}");
        Ok(files)
    }

    /// A file or folder of the corpus: real data, and other tools' results on it.
    pub(crate) fn corpus(&self, part: impl AsRef<Path>) -> Result<PathBuf> {
        let corpus = env::var_os("MLKIT_CORPUS").map_or(self.root.join("../shared"), PathBuf::from);
        let path = corpus.join(part);
        path.canonicalize().with_context(|| {
            format!("cannot find {}; set MLKIT_CORPUS to the corpus's folder", path.display())
        })
    }
}

/// The folder for what is slow to make again, and is shared between checkouts.
pub(crate) fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.context("there is no home folder; set XDG_CACHE_HOME")?.join("mlkit"))
}
