//! The checks of the Python scripts.

use anyhow::Result;
use xshell::cmd;

use crate::python::interpreter;
use crate::workspace::Workspace;

/// A script so named records another tool's outputs for the tests, and must take `--check`.
const RECORDERS: &str = "crates/*/tests/**/record*.py";

pub(super) fn ruff(workspace: &Workspace) -> Result<()> {
    let python = interpreter(workspace)?;
    cmd!(workspace.sh, "{python} -m ruff check").run()?;
    Ok(cmd!(workspace.sh, "{python} -m ruff format --check").run()?)
}

pub(super) fn mypy(workspace: &Workspace) -> Result<()> {
    let python = interpreter(workspace)?;
    Ok(cmd!(workspace.sh, "{python} -m mypy").run()?)
}

/// The other tools still give what the tests hold mlkit to.
pub(super) fn recordings(workspace: &Workspace) -> Result<()> {
    let python = interpreter(workspace)?;
    for recorder in workspace.files(RECORDERS)? {
        cmd!(workspace.sh, "{python} {recorder} --check").run()?;
    }
    Ok(())
}
