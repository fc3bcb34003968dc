//! The Python environment, with the peers and the linters at pinned versions.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::cmd;

use crate::workspace::{Workspace, cache};

const REQUIREMENTS: &str = "xtask/requirements.txt";

/// The environment's interpreter. Each list of requirements is installed once, into the cache.
pub(crate) fn interpreter(workspace: &Workspace) -> Result<PathBuf> {
    let sh = &workspace.sh;
    let base = cmd!(sh, "python3 -c 'import sys; print(sys.base_prefix, sys.version)'").read();
    let mut hasher = DefaultHasher::new();
    (base.context("this needs Python 3.11")?, sh.read_file(REQUIREMENTS)?).hash(&mut hasher);
    let folder = sh.create_dir(cache()?)?.join(format!("venv-{:016x}", hasher.finish()));
    let (python, installed) = (folder.join("bin/python"), folder.join("installed"));

    let lock = File::create(folder.with_extension("lock"))?;
    lock.lock()?;
    if !installed.exists() {
        cmd!(sh, "python3 -m venv --clear {folder}").run()?;
        let pip = ["-m", "pip", "--disable-pip-version-check"];
        cmd!(sh, "{python} {pip...} install --quiet --no-deps -r {REQUIREMENTS}").run()?;
        cmd!(sh, "{python} {pip...} check").run()?;
        sh.write_file(installed, "")?;
    }
    Ok(python)
}

/// Builds the Python module's wheel in `folder`, as `pip install` would, and gives its path.
pub(crate) fn wheel(workspace: &Workspace, folder: &Path) -> Result<PathBuf> {
    let (sh, python) = (&workspace.sh, interpreter(workspace)?);
    cmd!(sh, "{python} -m pip wheel --quiet --no-deps --wheel-dir {folder} crates/python").run()?;
    let is_wheel = |path: &PathBuf| path.extension().is_some_and(|found| found == "whl");
    sh.read_dir(folder)?.into_iter().find(is_wheel).context("pip built no wheel")
}

/// Unpacks a wheel in `folder`, and gives what `PYTHONPATH` must be for the environment to see it.
pub(crate) fn install(workspace: &Workspace, wheel: &Path, folder: &Path) -> Result<PathBuf> {
    let (python, site) = (interpreter(workspace)?, folder.join("site"));
    cmd!(workspace.sh, "{python} -m pip install --quiet --no-deps --target {site} {wheel}")
        .run()?;
    Ok(site)
}
