//! What Vowpal Wabbit 9.11.9 wrote for the same flags and data; see `../recorded/record.py`.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use mlkit_vw::Run;
use rstest::rstest;
use serde_json::Value;

use crate::common::{Folder, assert_close};

struct Case {
    recorded: Value,
    /// Holds `data`, and Vowpal Wabbit's model as `theirs`.
    folder: Folder,
}

impl Case {
    fn new(name: &str) -> Self {
        let read = |name: &str| fs::read(Path::new("tests/recorded").join(name)).unwrap();
        let recorded = serde_json::from_slice::<Value>(&read("cases.json")).unwrap()[name].take();
        let folder = Folder::with(read(&format!("{}.vw", recorded["labels"].as_str().unwrap())));
        let case = Self { recorded, folder };
        let digits = case.get("model");
        let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
        case.folder.write("theirs", (0..digits.len()).step_by(2).map(byte).collect_vec());
        case
    }

    fn get(&self, part: &str) -> &str {
        self.recorded[part].as_str().unwrap()
    }

    fn predictions(&self, more: &str) -> String {
        self.folder.predictions(&format!("-d @data {} {more}", self.get("flags")))
    }
}

#[rstest]
fn learns_reports_and_opens_models_as_it_does(
    #[values(
        "defaults",
        "crosses",
        "wildcards",
        "full_names",
        "derived",
        "kept",
        "plain_steps",
        "adaptive",
        "predict_only",
        "passes",
        "limited",
        "classes",
        "classes_from_zero",
        "probabilities"
    )]
    name: &str,
) {
    let case = Case::new(name);
    let ran = case.folder.run(&format!("-d @data {} -p @out -f @ours", case.get("flags")));
    assert_close(&case.folder.read("out"), case.get("predictions"));

    // Only mlkit gives the holdout's size.
    let table = |log: &str| {
        let lines = log.lines().skip_while(|line| !line.starts_with("average  since"));
        lines
            .filter(|line| !line.starts_with("holdout examples") && !line.starts_with('['))
            .join("\n")
    };
    // mlkit counts the features of a full name twice. With scores or probabilities, it shows the
    // predicted class, and the loss of the labelled examples alone.
    if !["full_names", "classes_from_zero", "probabilities"].contains(&name) {
        assert_close(&table(&ran.log), &table(case.get("log")));
    }

    let loss = if case.get("flags").contains("--loss_f") { "" } else { "--loss_function squared" };
    assert_close(&case.predictions(&format!("-i @theirs {loss}")), case.get("resumed"));
    assert_close(&case.predictions("-i @theirs -t"), case.get("tested"));
    assert_close(&case.predictions("-i @ours -t"), case.get("tested"));
}

#[rstest]
fn its_models_bring_their_own_options(
    #[values("crosses", "derived", "kept", "classes")] name: &str,
) {
    let case = Case::new(name);
    assert_close(&case.folder.predictions("-d @data -i @theirs -t"), case.get("tested"));
}

#[test]
fn audits_and_readable_models_look_the_same() {
    let case = Case::new("defaults");
    let flags = "-d @data -q iu --examples 4 --invert_hash @names -r @raw".split(' ');
    let mut run = Run::from_flags(flags.map(|word| case.folder.expand(word))).unwrap();
    run.jobs[0].output.audit = Some(case.folder.path("audit"));
    run.execute(&mut std::io::sink()).unwrap();

    // Terms of the same size may change places through rounding.
    let sorted =
        |audit: &str| audit.lines().map(|line| line.split('\t').sorted().join("\t")).join("\n");
    assert_close(&sorted(&case.folder.read("audit")), &sorted(case.get("audit")));
    assert_close(&case.folder.read("raw"), case.get("raw"));
    let (ours, theirs) = (case.folder.read("names"), case.get("names"));
    let header = |text: &str| text.lines().take(9).join("\n");
    let weights = |text: &str| text.lines().skip(29).join("\n");
    assert_eq!(header(&ours), header(theirs));
    assert_close(&weights(&ours), &weights(theirs));
}

#[test]
fn going_on_from_its_model_needs_the_loss() {
    Case::new("crosses").folder.assert_refuses("-d @data -i @theirs", "--loss_function");
}

#[rstest]
fn its_model_is_refused_wherever_it_is_cut(#[values("crosses", "derived")] name: &str) {
    let Case { folder, .. } = Case::new(name);
    let whole = folder.bytes("theirs");
    let is_accepted = |&len: &usize| {
        folder.write("cut", &whole[..len]);
        mlkit_vw::SavedModel::open(folder.path("cut")).is_ok()
    };
    // The loss of the last few weights, to the byte, cannot be told from chance.
    let accepted = (0..whole.len()).filter(is_accepted).collect_vec();
    let is_among_the_last =
        |len: &usize| (whole.len() - len).is_multiple_of(16) && whole.len() - len <= 16 * 30;
    assert!(accepted.iter().all(is_among_the_last), "{accepted:?} of {}", whole.len());
}

#[test]
fn a_model_that_seems_cut_can_be_vouched_for() {
    let Case { folder, .. } = Case::new("defaults");
    let whole = folder.bytes("theirs");
    folder.write("cut", &whole[..whole.len() - 12 * 16]);
    folder.assert_refuses("-d @data -t -i @cut", "seems cut short");
    folder.run("-d @data -t -i @cut --whole_model");
}

#[test]
fn a_damaged_header_is_refused() {
    let Case { folder, .. } = Case::new("defaults");
    let mut bytes = folder.bytes("theirs");
    bytes[19] ^= 1;
    folder.write("damaged", bytes);
    folder.assert_refuses("-d @data -t -i @damaged", "header is damaged");
}
