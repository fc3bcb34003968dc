//! How columns are read as labels and predictions.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int8Array, RecordBatch, StringArray, UInt32Array};
use arrow_schema::{Field, Schema};
use mlkit_pipeline::metrics::Evaluator;
use mlkit_pipeline::steps::LabelToIndex;
use mlkit_pipeline::{Column, Data, Estimator, Transformer, vectors};
use ndarray::array;
use rstest::rstest;

use crate::numbers;

fn keyed(classes: &[&str], keys: [Option<u32>; 2], predictions: ArrayRef) -> Data {
    let label = Column::keys("y", classes.iter().map(ToString::to_string).collect()).to_field();
    let schema = Schema::new(vec![label, Field::new("p", predictions.data_type().clone(), true)]);
    let columns = vec![Arc::new(UInt32Array::from_iter(keys)), predictions];
    RecordBatch::try_new(Arc::new(schema), columns).unwrap().into()
}

fn table(labels: ArrayRef, predictions: ArrayRef) -> Data {
    Data::from_columns([("y", labels), ("p", predictions)]).unwrap()
}

fn pairs() -> ArrayRef {
    vectors(array![[0.75, 0.25], [0.25, 0.75]].view()).unwrap()
}

#[rstest]
#[case::keys_and_vectors(keyed(&["no", "yes"], [Some(0), Some(1)], pairs()))]
#[case::keys_and_numbers(keyed(&["no", "yes"], [Some(0), Some(1)], numbers([0.25, 0.75])))]
#[case::a_class_that_fitting_missed(keyed(&["no"], [Some(0), Some(1)], numbers([0.25, 0.75])))]
#[case::signs(table(Arc::new(Int8Array::from(vec![-1, 1])), pairs()))]
fn two_classes_can_be_spelled_in_several_ways(#[case] data: Data) {
    let report = Evaluator::new("y", "p").binary(&data).unwrap();
    assert_eq!((report.rows, report.auc, report.log_loss), (2, Some(1.0), Some(-0.75_f64.ln())));
}

#[test]
fn a_label_that_fitting_never_saw_is_always_wrong() {
    let pets = |names: [&str; 2]| table(Arc::new(StringArray::from_iter_values(names)), pairs());
    let keys = LabelToIndex::new("y", "y").fit(&pets(["cat", "dog"])).unwrap();
    let data = keys.transform(&pets(["cat", "emu"])).unwrap();
    let report = Evaluator::new("y", "p").multiclass(&data).unwrap();
    assert_eq!((report.rows, report.accuracy, report.top_k), (2, Some(0.5), vec![0.5, 0.5]));
}

#[test]
fn a_model_of_one_class_can_be_measured() {
    let data = keyed(&["no"], [Some(0), Some(1)], vectors(array![[1.0], [1.0]].view()).unwrap());
    let report = Evaluator::new("y", "p").binary(&data).unwrap();
    assert_eq!((report.auc, report.recall), (Some(0.5), Some(0.0)));
}

#[test]
fn one_column_can_play_two_roles() {
    let data = table(numbers([1, 2]), pairs());
    assert_eq!(Evaluator::new("y", "y").with_weight("y").regression(&data).unwrap().r2, Some(1.0));
}

#[rstest]
#[case::third_class(table(numbers([0, 2]), pairs()), "row 2: column `y` is `2`, and must be one of two")]
#[case::no_label(keyed(&["a", "b"], [None, Some(1)], pairs()), "row 1: column `y` is missing")]
#[case::no_prediction(table(numbers([0, 1]), numbers([0.5, f64::NAN])), "row 2: column `p` is missing")]
#[case::wide(table(numbers([0]), vectors(array![[0.5, 0.25, 0.25]].view()).unwrap()), "is a vector of 3")]
#[case::text(table(Arc::new(StringArray::from(vec!["a", "b"])), pairs()), "needs keys in column `y`")]
#[case::absent(Data::from_columns([("Y", numbers([0]))]).unwrap(), "the nearest is `Y`")]
fn unsuitable_columns_are_named(#[case] data: Data, #[case] message: &str) {
    let error = Evaluator::new("y", "p").binary(&data).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}
