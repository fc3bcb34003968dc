//! With no settings, `mlkit train` is about as good as scikit-learn's linear model on real tables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::workspace::Workspace;

const BAR: &str = "sklearn_linear";
const SLACK: f64 = 0.015;

#[derive(Deserialize)]
struct Baselines {
    datasets: Vec<Table>,
}

#[derive(Deserialize)]
struct Table {
    name: String,
    train: String,
    test: String,
    test_rows: u64,
    label: String,
    /// A measure of which more is better.
    metric: String,
    /// The measures of each other tool.
    baselines: BTreeMap<String, Value>,
}

pub(super) fn check(workspace: &Workspace) -> Result<()> {
    let (sh, folder) = (&workspace.sh, workspace.corpus("tables")?);
    let Baselines { datasets: tables } =
        serde_json::from_str(&sh.read_file(folder.join("baselines.json"))?)?;
    ensure!(!tables.is_empty(), "baselines.json lists no table");

    let mlkit = workspace.mlkit()?;
    let score = |table: &Table| table.score(sh, &mlkit, &folder).context(table.name.clone());
    let scores = tables.iter().map(score).collect::<Result<Vec<_>>>()?;
    print(&tables, &scores);

    let mut short = Vec::new();
    for (table, score) in tables.iter().zip(scores) {
        let bar = table.baseline(BAR).with_context(|| format!("{} has no {BAR}", table.name))?;
        if score < bar - SLACK {
            short.push(table.name.as_str());
        }
    }
    ensure!(short.is_empty(), "mlkit is over {SLACK} below {BAR} on {}", short.join(", "));
    Ok(())
}

impl Table {
    fn score(&self, sh: &Shell, mlkit: &Path, folder: &Path) -> Result<f64> {
        let scratch = sh.create_temp_dir()?;
        let (model, label) = (scratch.path().join("model.mlkit"), &self.label);
        let (train, test) = (folder.join(&self.train), folder.join(&self.test));
        cmd!(sh, "{mlkit} train {train} --label {label} --out {model}").run()?;
        let json = cmd!(sh, "{mlkit} eval {model} {test} --json").read()?;
        let report: Value = serde_json::from_str(&json)?;
        ensure!(report["rows"] == self.test_rows, "not {} rows in {report}", self.test_rows);
        report[&self.metric].as_f64().with_context(|| format!("no {} in {report}", self.metric))
    }

    fn baseline(&self, tool: &str) -> Option<f64> {
        self.baselines.get(tool)?[&self.metric].as_f64()
    }
}

fn print(tables: &[Table], scores: &[f64]) {
    let line = |head: &str, cell: &dyn Fn(&Table, f64) -> String| {
        let cells =
            tables.iter().zip(scores).map(|(table, &score)| format!("{:>11}", cell(table, score)));
        println!("{head:<32}{}", cells.collect::<String>());
    };
    line("", &|table, _| table.name.clone());
    line("", &|table, _| table.metric.clone());
    line("mlkit", &|_, score| format!("{score:.4}"));
    for tool in tables.iter().flat_map(|table| table.baselines.keys()).collect::<BTreeSet<_>>() {
        line(tool, &|table, _| {
            table.baseline(tool).map_or("-".into(), |score| format!("{score:.4}"))
        });
    }
}
