//! `collate` and `mlkit batch` give what fairseq gave on the corpus, in arrays that NumPy opens.

use anyhow::Result;
use xshell::cmd;

use crate::python::interpreter;
use crate::workspace::{EVERYTHING, Workspace};

const SCRIPT: &str = "xtask/src/checks/batches/epoch_with_numpy.py";

pub(super) fn check(workspace: &Workspace) -> Result<()> {
    let tests = cmd!(workspace.sh, "cargo test {EVERYTHING...} --test collate -- --ignored");
    tests.env("MLKIT_CORPUS", workspace.corpus("")?).run()?;

    let (python, mlkit) = (interpreter(workspace)?, workspace.mlkit()?);
    let corpus = workspace.corpus("collate")?;
    Ok(cmd!(workspace.sh, "{python} {SCRIPT} {mlkit} {corpus}").run()?)
}
