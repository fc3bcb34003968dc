//! With no settings, `mlkit train` is as good on real tables as scikit-learn's best model for each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::workspace::Workspace;

/// The tool to match, and by how much a table may fall short of it: with text columns, and without.
const TEXT_BAR: (&str, f64) = ("sklearn_linear", 0.005);
const TABULAR_BAR: (&str, f64) = ("sklearn_hist_gradient_boosting", 0.01);
const MEAN_TABULAR_SLACK: f64 = 0.003;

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
    text_columns: Vec<String>,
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

    let mut tabular = Vec::new();
    for (table, score) in tables.iter().zip(scores) {
        let (name, is_tabular) = (&table.name, table.text_columns.is_empty());
        let (tool, slack) = if is_tabular { TABULAR_BAR } else { TEXT_BAR };
        let short = table.baseline(tool).with_context(|| format!("{name} has no {tool}"))? - score;
        ensure!(short <= slack, "mlkit is over {slack} below {tool} on {name}");
        tabular.extend(is_tabular.then_some(short));
    }
    let short = tabular.iter().sum::<f64>() / tabular.len() as f64;
    ensure!(short <= MEAN_TABULAR_SLACK, "mlkit is {short:.4} below boosting on average");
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
