//! The checks of `mlkit shards` against the corpus, other readers and real servers.

mod corpus;
mod readers;
mod remote;
mod servers;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;
use xshell::{Shell, cmd};

pub(super) use corpus::check as corpus;
pub(super) use readers::check as readers;
pub(super) use remote::check as remote;

use crate::workspace::{EVERYTHING, Workspace};

/// The command with all its features, as the tests have already built it.
fn mlkit(workspace: &Workspace) -> Result<PathBuf> {
    let programs = workspace.build(&[&EVERYTHING[..], &["--tests"]].concat())?;
    programs
        .into_iter()
        .find(|program| program.ends_with("mlkit"))
        .context("cargo built no `mlkit`")
}

/// Writes 900 samples, some with long and non-ASCII keys, as three shards `folder/N.ENDING`.
fn write_shards(sh: &Shell, mlkit: &Path, folder: &Path, ending: &str) -> Result<()> {
    let line = |number: usize| {
        let key = format!("{}{number:04}", ["", "写真/", &"long/".repeat(30)][number % 3]);
        json!({"__key__": key, "txt": "é".repeat(number), "cls": number, "json": [number]})
            .to_string()
    };
    let (lines, out) =
        ((0..900).map(line).collect::<Vec<_>>(), folder.join(format!("%d.{ending}")));
    let write = cmd!(sh, "{mlkit} shards write - --max-count 300 --out {out}");
    Ok(write.stdin(lines.join("\n")).ignore_stdout().run()?)
}
