//! What cargo itself can check.

use anyhow::Result;
use xshell::cmd;

use crate::workspace::{EVERYTHING, Workspace};

pub(super) fn format(workspace: &Workspace) -> Result<()> {
    Ok(cmd!(workspace.sh, "cargo fmt --all --check").run()?)
}

pub(super) fn clippy(workspace: &Workspace) -> Result<()> {
    let sh = &workspace.sh;
    Ok(cmd!(sh, "cargo clippy {EVERYTHING...} --all-targets --keep-going -- --deny warnings")
        .run()?)
}

/// The tests and the doc tests.
pub(super) fn tests(workspace: &Workspace) -> Result<()> {
    Ok(cmd!(workspace.sh, "cargo test {EVERYTHING...} --no-fail-fast -- --quiet").run()?)
}

/// Runs the programs that the tests built, where `cargo run` would build them again with fewer features.
pub(super) fn examples(workspace: &Workspace) -> Result<()> {
    for example in workspace.build(&[&EVERYTHING[..], &["--examples"]].concat())? {
        cmd!(workspace.sh, "{example}").ignore_stdout().run()?;
    }
    Ok(())
}
