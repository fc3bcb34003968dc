//! A chain is fitted on each fold's training rows alone.

use std::error::Error as _;

use mlkit_pipeline::metrics::Evaluator;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::split::Split;
use mlkit_pipeline::{
    Column, Data, Fitting, Kind, Output, Plan, Rows, Shape, StepError, TransformerScope,
};
use rstest::rstest;

use crate::{column, numbers};

/// Predicts the mean of the label `y`.
struct MeanOfLabel;

#[derive(Debug)]
struct Guess(f64);

fn plan() -> Plan {
    Plan::new().learns_from("y", Kind::Number).writes(Column::new("p", Kind::Number))
}

impl Estimator for MeanOfLabel {
    type Transformer = Guess;

    fn name(&self) -> &str {
        "mean"
    }

    fn plan(&self) -> Plan {
        plan()
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Guess>, StepError> {
        Ok(Fitting::passes(|data| {
            let labels = column(data, "y");
            let mean = labels.iter().sum::<f64>() / labels.len() as f64;
            if mean.is_finite() { Ok(Guess(mean)) } else { Err("a label is infinite".into()) }
        }))
    }
}

impl Transformer for Guess {
    fn name(&self) -> &str {
        "mean"
    }

    fn plan(&self) -> Plan {
        plan()
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        (0..rows.len()).for_each(|_| output.column(0).push(self.0));
        Ok(())
    }
}

fn days(labels: [f64; 6]) -> Data {
    Data::from_columns([("day", numbers(0..6)), ("y", numbers(labels))]).unwrap()
}

#[test]
fn each_fold_has_its_own_model_and_one_class_is_no_failure() {
    let data = days([0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
    let folds = MeanOfLabel.into_chain().cross_validate(&data, &Split::by_time("day"), 2).unwrap();
    let found = folds.iter().map(|fold| {
        let report = Evaluator::new("y", "p").binary(&fold.scored).unwrap();
        (fold.model.last().0, report.rows, report.auc)
    });
    assert_eq!(found.collect::<Vec<_>>(), [(0.0, 2, Some(0.5)), (0.25, 2, None)]);
}

#[rstest]
#[case(TransformerScope::TESTING, true)]
#[case(TransformerScope::TRAINING | TransformerScope::SCORING, false)]
fn test_rows_go_through_the_testing_scope(#[case] scope: TransformerScope, #[case] runs: bool) {
    let folds = MeanOfLabel.with_scope(scope).cross_validate(&days([1.0; 6]), &Split::random(), 2);
    assert_eq!(folds.unwrap()[0].scored.shape().names().any(|name| name == "p"), runs);
}

#[test]
fn a_failure_names_its_fold() {
    let data = days([0.0, 0.0, f64::INFINITY, 0.0, 0.0, 0.0]);
    let error =
        MeanOfLabel.into_chain().cross_validate(&data, &Split::by_time("day"), 2).unwrap_err();
    assert_eq!(error.to_string(), "fitting failed on fold 2");
    assert_eq!(error.source().unwrap().to_string(), "step `mean` failed");
}
