//! The README's first training command ends with a model.

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use xshell::cmd;

use crate::workspace::Workspace;

pub(super) fn check(workspace: &Workspace) -> Result<()> {
    let Workspace { sh, root, .. } = workspace;
    let readme = sh.read_file("README.md")?.replace("\\\n", "");
    let words = readme
        .lines()
        .filter_map(|line| shlex::split(line.trim_start_matches("$ ").strip_prefix("cargo run ")?))
        .find(|words| words.iter().any(|word| word == "train"))
        .context("the README has no line like `cargo run -- train ...`")?;

    // The command reads from the checkout, and writes to a scratch folder.
    let args = words.into_iter().map(|word| match root.join(&word) {
        input if input.is_file() && !word.ends_with(".mlkit") => input.into(),
        _ => OsString::from(word),
    });
    let (manifest, scratch) = (root.join("Cargo.toml"), sh.create_temp_dir()?);
    {
        let _inside = sh.push_dir(scratch.path());
        cmd!(sh, "cargo run --manifest-path {manifest} {args...}").run()?;
    }

    let (mlkit, written) = (workspace.mlkit()?, sh.read_dir(scratch.path())?);
    let [model] = written.as_slice() else {
        bail!("it must write one model, and wrote {written:?}")
    };
    Ok(cmd!(sh, "{mlkit} inspect {model}").run()?)
}
