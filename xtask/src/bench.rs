//! `cargo xtask bench`: the criterion benchmarks.

use anyhow::Result;
use xshell::cmd;

use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace, args: &[String]) -> Result<()> {
    Ok(cmd!(workspace.sh, "cargo bench --locked --package mlkit-benches -- {args...}").run()?)
}
