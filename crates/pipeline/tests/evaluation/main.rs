//! Metrics, splits and cross-validation.

mod accumulators;
mod cross_validation;
mod evaluator;
mod recorded;
mod splits;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, Float64Array};
use mlkit_pipeline::Data;

fn numbers(values: impl IntoIterator<Item: Into<f64>>) -> ArrayRef {
    Arc::new(Float64Array::from_iter_values(values.into_iter().map(Into::into)))
}

fn column(data: &Data, name: &str) -> Vec<f64> {
    data.collect().unwrap()[name].as_primitive::<Float64Type>().values().to_vec()
}
