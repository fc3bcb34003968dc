//! The commands of the guide to curating a corpus run, and end in batches of what was kept.

use std::env;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use crate::python::interpreter;
use crate::workspace::Workspace;

const TOKENIZER: &str = "openai-community/gpt2";
const SAMPLES: &str = "crates/train/samples";
const ENGLISH_SAMPLES: u64 = 6;

pub(super) fn check(workspace: &Workspace) -> Result<()> {
    let Workspace { sh, root, .. } = workspace;
    let guide = sh.read_file("docs/curate.md")?;
    let blocks = guide.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let script: String = blocks.collect();

    let (python, mlkit, scratch) =
        (interpreter(workspace)?, workspace.mlkit()?, sh.create_temp_dir()?);
    let samples = sh.read_dir(SAMPLES)?;
    let _inside = sh.push_dir(scratch.path());
    let copies = sh.create_dir(SAMPLES)?;
    samples.iter().try_for_each(|sample| sh.copy_file(sample, &copies))?;
    // A folder of the tokenizer's name spares building the command again with the hub.
    let tokenizer = sh.create_dir(TOKENIZER)?.join("tokenizer.json");
    let fetch = root.join("benches/workloads/fetch_tokenizer.py");
    cmd!(sh, "{python} {fetch} {tokenizer} {TOKENIZER}").run()?;
    sh.write_file(
        tokenizer.with_file_name("tokenizer_config.json"),
        r#"{"eos_token": "<|endoftext|>"}"#,
    )?;

    let path = env::var_os("PATH").context("PATH is not set")?;
    let path =
        env::join_paths(mlkit.parent().map(Into::into).into_iter().chain(env::split_paths(&path)))?;
    cmd!(sh, "sh -ex").env("PATH", path).stdin(script).run()?;

    let kept: Value =
        serde_json::from_str(&cmd!(sh, "{mlkit} shards check english --json").read()?)?;
    ensure!(kept["samples"] == ENGLISH_SAMPLES, "the filter kept {kept}");
    ensure!(sh.path_exists("batches.npz"), "the guide wrote no batches");
    Ok(())
}
