//! scikit-learn's values, as `record_sklearn.py` wrote them down.

use std::ops::Range;

use mlkit_pipeline::Data;
use mlkit_pipeline::metrics::{BinaryMetrics, Evaluator, MulticlassMetrics, RegressionMetrics};
use ndarray::Array2;
use rstest::rstest;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::numbers;

#[derive(Deserialize)]
struct Case<P> {
    name: String,
    labels: Vec<f64>,
    predictions: Vec<P>,
    weights: Vec<f64>,
    expected: Value,
}

fn cases<P: DeserializeOwned>(task: &str) -> Vec<Case<P>> {
    let lines = include_str!("sklearn.jsonl").lines().filter(|line| line.contains(task));
    let cases: Vec<_> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    cases
}

impl<P> Case<P> {
    /// The rows in two runs, the first of which has this share of them.
    fn cut(&self, share: f64) -> [Range<usize>; 2] {
        let middle = (self.labels.len() as f64 * share) as usize;
        [0..middle, middle..self.labels.len()]
    }

    fn data(&self, predictions: arrow_array::ArrayRef) -> Data {
        let (labels, weights) = (numbers(self.labels.clone()), numbers(self.weights.clone()));
        Data::from_columns([("w", weights), ("p", predictions), ("y", labels)]).unwrap()
    }
}

fn evaluator() -> Evaluator {
    Evaluator::new("y", "p").with_weight("w")
}

fn assert_agrees(found: &Value, expected: &Value, place: &str) {
    match (found, expected) {
        (_, Value::Object(fields)) => {
            for (key, expected) in fields {
                assert_agrees(found.get(key).unwrap(), expected, &format!("{place}.{key}"));
            }
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).for_each(|(a, b)| assert_agrees(a, b, place));
        }
        (Value::Number(found), Value::Number(expected)) => {
            let (found, expected) = (found.as_f64().unwrap(), expected.as_f64().unwrap());
            assert!((found - expected).abs() < 1e-11, "{place}: {found}, not {expected}");
        }
        _ => assert_eq!(found, expected, "{place}"),
    }
}

#[rstest]
fn two_classes_equal_scikit_learn(#[values(0.0, 0.3, 1.0)] share: f64) {
    for case in cases::<f64>("binary/") {
        let [mut all, rest] = case.cut(share).map(|rows| {
            let mut part = BinaryMetrics::new();
            for row in rows {
                part.add_weighted(
                    case.labels[row] == 1.0,
                    case.predictions[row],
                    case.weights[row],
                )
                .unwrap();
            }
            part
        });
        all.merge(&rest);
        let from_columns = evaluator().binary(&case.data(numbers(case.predictions.clone())));
        for report in [all.report(), from_columns.unwrap()] {
            assert_agrees(&json!(report), &case.expected, &case.name);
            assert_eq!(report.auc_error, 0.0);
        }
    }
}

#[rstest]
fn many_classes_equal_scikit_learn(#[values(0.0, 0.3, 1.0)] share: f64) {
    for case in cases::<[f32; 4]>("multiclass/") {
        let [mut all, rest] = case.cut(share).map(|rows| {
            let mut part = MulticlassMetrics::new();
            for row in rows {
                part.add_weighted(
                    case.labels[row] as usize,
                    &case.predictions[row],
                    case.weights[row],
                )
                .unwrap();
            }
            part
        });
        all.merge(&rest);
        let scores = mlkit_pipeline::vectors(Array2::from(case.predictions.clone()).view());
        for report in [all.report(), evaluator().multiclass(&case.data(scores.unwrap())).unwrap()] {
            assert_agrees(&json!(report), &case.expected, &case.name);
        }
    }
}

#[rstest]
fn regression_equals_scikit_learn(#[values(0.0, 0.3, 1.0)] share: f64) {
    for case in cases::<f64>("regression/") {
        let [mut all, rest] = case.cut(share).map(|rows| {
            let mut part = RegressionMetrics::new();
            for row in rows {
                part.add_weighted(case.labels[row], case.predictions[row], case.weights[row])
                    .unwrap();
            }
            part
        });
        all.merge(&rest);
        let from_columns = evaluator().regression(&case.data(numbers(case.predictions.clone())));
        for report in [all.report(), from_columns.unwrap()] {
            assert_agrees(&json!(report), &case.expected, &case.name);
        }
    }
}
