//! `mlkit vw` gives the predictions and losses that were recorded from Vowpal Wabbit.

use anyhow::Result;
use xshell::cmd;

use crate::workspace::Workspace;

/// The tiers of the conformance corpus in which every case must pass.
const TIERS: [&str; 3] = ["core", "reductions", "bandits"];

pub(super) fn check(workspace: &Workspace) -> Result<()> {
    let (runner, mlkit) = (workspace.corpus("vw/run.py")?, workspace.mlkit()?);
    for tier in TIERS {
        cmd!(workspace.sh, "python3 {runner} --tier {tier} -- {mlkit} vw").run()?;
    }
    Ok(())
}
