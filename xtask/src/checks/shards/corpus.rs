//! Every shard of the corpus gives its right samples, and its right error.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::workspace::Workspace;

/// What mlkit says for each kind of error that the corpus names.
const MESSAGES: [(&str, &str); 6] = [
    ("truncated", "cut short"),
    ("bad_header", "not a tar header"),
    ("bad_checksum", "compressed data is damaged"),
    ("duplicate_field", "twice"),
    ("unresolved_link", "a link to"),
    ("key_mismatch", "where the other folders have"),
];

#[derive(Deserialize)]
struct Expected {
    shards: Vec<Shard>,
    columns: Vec<Columns>,
}

#[derive(Deserialize)]
struct Shard {
    file: String,
    right: Outcome,
    /// Whether a loud refusal is right too.
    #[serde(default)]
    policy: bool,
}

#[derive(Deserialize)]
struct Columns {
    root: String,
    keys: Vec<String>,
    path: String,
    right: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    samples: Option<Vec<Value>>,
    error: Option<String>,
}

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let (sh, folder, mlkit) =
        (&workspace.sh, workspace.corpus("stream")?, super::mlkit(workspace)?);
    let Expected { shards, columns } =
        serde_json::from_str(&sh.read_file(folder.join("expected.json"))?)?;
    ensure!(!shards.is_empty() && !columns.is_empty(), "expected.json lists nothing");

    let mut regrouped = 0;
    for Shard { file, right, policy } in &shards {
        let mut args = vec![folder.join(file).into()];
        let mut found = list(sh, &mlkit, &args)?;
        if *policy && found.error.as_ref().is_some_and(|error| error.contains("regroup")) {
            ensure!(found.samples == Some(Vec::new()), "{file}: gave partial samples");
            args.push("--regroup".into());
            found = list(sh, &mlkit, &args)?;
            regrouped += 1;
        }
        right.compare(&found).context(file.clone())?;
    }
    for Columns { root, keys, path, right } in &columns {
        let args = [
            "--root".into(),
            folder.join(root).into(),
            "--keys".into(),
            keys.join(",").into(),
            path.into(),
        ];
        right.compare(&list(sh, &mlkit, &args)?).context(root.clone())?;
    }
    let (shards, columns) = (shards.len(), columns.len());
    println!(
        "{shards} shards and {columns} folder sets are right; {regrouped} are refused until regrouped"
    );
    Ok(())
}

fn list(sh: &Shell, mlkit: &Path, args: &[OsString]) -> Result<Outcome> {
    let run = |action: &str| {
        cmd!(sh, "{mlkit} shards {action} --json {args...}").ignore_status().output()
    };
    let listed = run("list")?;
    ensure!(run("check")?.status == listed.status, "`check` and `list` disagree on {args:?}");
    let samples = serde_json::Deserializer::from_slice(&listed.stdout)
        .into_iter()
        .collect::<Result<_, _>>()?;
    let error = (!listed.status.success()).then(|| String::from_utf8_lossy(&listed.stderr).into());
    Ok(Outcome { samples: Some(samples), error })
}

impl Outcome {
    fn compare(&self, found: &Self) -> Result<()> {
        let (given, said) = (found.samples.as_deref().unwrap_or_default(), found.error.as_deref());
        let Some(kind) = &self.error else {
            ensure!(
                said.is_none() && found.samples == self.samples,
                "gave {given:?}, then {said:?}"
            );
            return Ok(());
        };
        let (_, message) = MESSAGES.iter().find(|known| known.0 == kind).context(kind.clone())?;
        ensure!(said.is_some_and(|said| said.contains(message)), "{said:?} is not `{kind}`");
        ensure!(
            self.samples.as_ref().is_none_or(|whole| whole.starts_with(given)),
            "gave {given:?}"
        );
        Ok(())
    }
}
