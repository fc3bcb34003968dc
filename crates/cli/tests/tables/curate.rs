//! fastText's files, shards as tables, and `shards filter`.

use rstest::{fixture, rstest};
use serde_json::{Value, json};

use crate::Folder;

/// Holds a model of languages, and the shards `crawl/0.tar` to `crawl/2.tar`.
#[fixture]
fn folder() -> Folder {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.write("labelled.txt", include_str!("../../../train/samples/languages.txt"));
    folder.write("crawl.jsonl", include_str!("../../../train/samples/crawl.jsonl"));
    folder.succeed("train labelled.txt");
    folder.succeed("shards write crawl.jsonl --out crawl/%d.tar --max-count 4");
    folder
}

#[rstest]
#[case::eval("eval model.mlkit labelled.txt", "rows  36")]
#[case::predict("predict model.mlkit crawl --keep site", "\nhafen.example,de,")]
#[case::folders("predict model.mlkit 0.tar --root . --keys crawl --field text=crawl.txt", "\nen,")]
#[case::dry_run(
    "shards filter crawl --model model.mlkit --keep fr --dry-run",
    "Kept 3 of 12 samples (25.0%)"
)]
fn a_command_says_what_it_found(folder: Folder, #[case] args: &str, #[case] want: &str) {
    let out = folder.succeed(args);
    assert!(out.contains(want), "{out}");
}

#[rstest]
fn filter_writes_every_output(folder: Folder) {
    let outputs = "--out en/%d.tar --rejected rest/%d.tar --verdicts .";
    let report = folder
        .succeed(&format!("shards filter crawl --model model.mlkit --keep en {outputs} --json"));
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!([&report["samples"], &report["kept"]], [&json!(12), &json!(6)]);
    let count = |name| folder.succeed(&format!("shards list {name} --json")).lines().count();
    assert_eq!(["en", "rest", "keys_to_skip"].map(count), [6, 6, 12]);
}

#[rstest]
#[case::no_label("train crawl", 2, "--label")]
#[case::no_output("shards filter crawl --model model.mlkit --keep en", 2, "--out")]
#[case::threshold(
    "shards filter crawl --model model.mlkit --keep en --dry-run --threshold 2",
    2,
    "0 to 1"
)]
#[case::over_a_shard("predict model.mlkit crawl --out crawl/1.tar", 1, "overwritten")]
#[case::no_such_column("predict model.mlkit crawl --keep sight", 1, "`site`")]
fn a_mistake_is_refused(folder: Folder, #[case] args: &str, #[case] code: i32, #[case] want: &str) {
    let ran = folder.run_with(args, "");
    assert!(ran.code == Some(code) && ran.err.contains(want), "{}", ran.err);
}
