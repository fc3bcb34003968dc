//! `decode` and `score` give what other tools gave on the corpus. This downloads eight tokenizers.

use anyhow::Result;
use xshell::cmd;

use crate::workspace::{EVERYTHING, Workspace};

pub(super) fn check(workspace: &Workspace) -> Result<()> {
    let tests = cmd!(workspace.sh, "cargo test {EVERYTHING...} --test decode --test score");
    Ok(tests.args(["--", "--ignored"]).env("MLKIT_CORPUS", workspace.corpus("")?).run()?)
}
