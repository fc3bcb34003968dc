//! `cargo xtask docs`: the API documentation, with warnings denied.

use anyhow::Result;
use xshell::cmd;

use crate::workspace::{EVERYTHING, Workspace};

pub(crate) fn run(workspace: &Workspace, args: &[String]) -> Result<()> {
    // Only libraries, as the command and the umbrella crate have the same name.
    let doc =
        cmd!(workspace.sh, "cargo doc {EVERYTHING...} --lib --no-deps --keep-going {args...}");
    Ok(doc.env("RUSTDOCFLAGS", "--deny warnings").run()?)
}
