//! Seeded tables with a known truth.

use fastrand::Rng;
use itertools::Itertools;
use mlkit_pipeline::table::Input;
use mlkit_train::{CsvOptions, Files, Model, Result, Role, Trainer};

pub(crate) fn files(text: impl Into<Vec<u8>>) -> Files {
    Input::bytes("rows.csv", text).into()
}

/// A header, and a line for each row from its number and a seeded generator.
pub(crate) fn csv(
    header: &str,
    rows: usize,
    seed: u64,
    mut line: impl FnMut(usize, &mut Rng) -> String,
) -> String {
    let mut rng = Rng::with_seed(seed);
    format!("{header}\n{}\n", (0..rows).map(|row| line(row, &mut rng)).format("\n"))
}

/// About normal, with a mean of 0 and a deviation of 1.
pub(crate) fn noise(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

pub(crate) fn coin(rng: &mut Rng, log_odds: f64) -> &'static str {
    if rng.f64() < 1.0 / (1.0 + (-log_odds).exp()) { "yes" } else { "no" }
}

/// Whether a flat is let depends on its area and its town.
pub(crate) fn flats(rows: usize, seed: u64) -> String {
    csv("area,town,let", rows, seed, |_, rng| {
        let (area, (town, pull)) =
            (rng.f64() * 100.0, [("Ash", -2.0), ("Elm", 0.0), ("Oak", 2.0)][rng.usize(..3)]);
        format!("{area:.1},{town},{}", coin(rng, (area - 50.0) / 12.0 + pull))
    })
}

pub(crate) fn train(text: &str, label: &str) -> Model {
    Trainer::new(label).fit(&files(text)).unwrap()
}

pub(crate) fn measure(model: &Model, text: &str, name: &str) -> f64 {
    model.evaluate(&files(text)).unwrap().get(name).unwrap()
}

pub(crate) fn held_back(model: &Model, name: &str) -> f64 {
    model.summary().quality.as_ref().unwrap().get(name).unwrap()
}

pub(crate) fn role(model: &Model, column: &str) -> Role {
    model.summary().columns.iter().find(|other| other.name == column).unwrap().role
}

pub(crate) fn predictions_with(
    model: &Model,
    files: &Files,
    options: &CsvOptions,
) -> Result<String> {
    let mut out = Vec::new();
    model.write_predictions(files, options, &mut out)?;
    Ok(String::from_utf8(out).unwrap())
}

pub(crate) fn predictions(model: &Model, text: &str) -> String {
    predictions_with(model, &files(text), &CsvOptions::default()).unwrap()
}

pub(crate) fn bytes(model: &Model) -> Vec<u8> {
    model.to_container().unwrap().to_bytes()
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T>, want: &str) {
    let message = result.err().expect("the call fails").to_string();
    assert!(message.contains(want), "{message}");
}
