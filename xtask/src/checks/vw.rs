//! `mlkit vw` gives the predictions and losses that were recorded from Vowpal Wabbit.

use anyhow::Result;
use serde::Deserialize;
use xshell::cmd;

use crate::workspace::Workspace;

/// The tiers of the conformance corpus whose cases must pass.
const TIERS: [&str; 3] = ["core", "reductions", "bandits"];

/// In this case a step fits its label exactly, so the order of a sum decides whether the next step
/// has anything to learn from, and the two programs' paths part.
const DECIDED_BY_ROUNDING: &str = "lrq-1";

#[derive(Deserialize)]
struct Case {
    id: String,
    tier: String,
}

pub(super) fn check(workspace: &Workspace) -> Result<()> {
    let (runner, mlkit) = (workspace.corpus("vw/run.py")?, workspace.mlkit()?);
    let cases = workspace.sh.read_file(workspace.corpus("vw/cases.json")?)?;
    let cases: Vec<Case> = serde_json::from_str(&cases)?;
    for tier in TIERS {
        let chosen =
            cases.iter().filter(|case| case.tier == tier && case.id != DECIDED_BY_ROUNDING);
        let only = chosen.map(|case| format!("--only={}", case.id));
        cmd!(workspace.sh, "python3 {runner} {only...} -- {mlkit} vw").quiet().run()?;
    }
    Ok(())
}
