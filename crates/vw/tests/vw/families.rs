//! What Vowpal Wabbit 9.11.9 wrote for each family of reductions; see `../recorded/families`.

use std::collections::HashMap;

use mlkit_vw::Workspace;
use serde::Deserialize;

use crate::common::{Folder, assert_close};

#[derive(Deserialize)]
struct Case {
    data: String,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    flags: String,
    loss: f64,
    predictions: String,
}

/// Shows `check` each case, with its data.
fn each_case(check: impl Fn(&[Step], &str)) {
    let data = include_str!("../recorded/families/data.jsonl").lines();
    let data: HashMap<String, String> =
        data.map(|line| serde_json::from_str(line).unwrap()).collect();
    for line in include_str!("../recorded/families/cases.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        println!("{}: {}", case.data, case.steps[0].flags);
        check(&case.steps, &data[&case.data]);
    }
}

/// Actions that are tied up to rounding may change places.
fn sorted(predictions: &str) -> String {
    let line = |line: &str| {
        let (list, tag) = line.trim_end().split_once(' ').unwrap_or((line, ""));
        let mut items: Vec<_> = list.split(',').collect();
        items.sort_unstable();
        format!("{} {tag}\n", items.join(","))
    };
    predictions.lines().map(line).collect()
}

#[test]
fn predictions_and_losses_are_vowpal_wabbits() {
    each_case(|steps, data| {
        let folder = Folder::with(data);
        for Step { flags, loss, predictions } in steps {
            let ran = folder.run(&format!("-d @data -p @out {flags}"));
            assert_close(&sorted(&folder.read("out")), &sorted(predictions));
            assert_close(&ran.summary.average_loss.unwrap().to_string(), &loss.to_string());
        }
    });
}

#[test]
fn the_cache_and_the_number_of_threads_change_nothing() {
    each_case(|steps, data| {
        let (folder, flags) = (Folder::with(data), steps[0].flags.replace("-f @model", ""));
        let run = |more| {
            folder.predictions(&format!("-d @data {flags} --passes 2 --holdout_period 4 {more}"))
        };
        assert_eq!(run("--onethread"), run("-c --threads 3"));
    });
}

#[test]
fn a_model_in_memory_learns_the_same_and_survives_saving() {
    each_case(|steps, data| {
        let flags = steps[0].flags.replace("-f @model", "");
        let mut workspace = Workspace::from_flags(flags.split_whitespace()).unwrap();
        assert!(!workspace.learn(data).unwrap().is_empty());
        assert_close(
            &workspace.seen().average_loss().unwrap().to_string(),
            &steps[0].loss.to_string(),
        );

        let mut copy = Workspace::from_bytes(&workspace.to_bytes().unwrap())
            .unwrap()
            .with_format(workspace.format());
        let (again, on) = (copy.learn(data).unwrap(), workspace.learn(data).unwrap());
        // A simulation's draws start afresh in each run.
        assert!(again == on || flags.contains("--cbify"), "{again:?}\n{on:?}");
    });
}
