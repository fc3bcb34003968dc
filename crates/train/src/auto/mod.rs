//! Builds a chain from the data, chooses its settings, and measures it.
//!
//! A first scan counts the labels and draws a sample ([`survey`]). The sample tells what each
//! column is ([`roles`]) and so which steps to use ([`recipe`]). Part of it is held back
//! ([`holdout`]), settings are chosen on the rest ([`search`]), and [`run`] puts it all together.

mod census;
mod holdout;
mod label;
mod learning;
mod load;
mod order;
mod recipe;
mod repeats;
mod roles;
mod run;
mod sampler;
mod search;
mod survey;
mod trainer;

pub use self::census::Census;
pub(crate) use self::recipe::{FEATURES, LABEL};
pub use self::trainer::{ColumnType, Holdout, Progress, Task, Trainer};

use arrow_array::{RecordBatch, UInt32Array};
use arrow_select::take::take_record_batch;
use mlkit_pipeline::{Accept, Data, Rows, with_rows};

use crate::Result;

/// Calls `read` with one column of a batch.
pub(crate) fn with_column<T>(
    batch: &RecordBatch,
    name: &str,
    accept: Accept,
    read: impl FnOnce(&Rows<'_>) -> T,
) -> Result<T> {
    let column = batch.schema_ref().index_of(name).and_then(|index| batch.project(&[index]));
    Ok(with_rows(&column.map_err(mlkit_pipeline::Error::from)?, accept, read)?)
}

/// Up to `count` rows from all over a batch.
pub(crate) fn spread_rows(batch: &RecordBatch, count: usize) -> Result<RecordBatch> {
    let picks = fastrand::Rng::with_seed(0).choose_multiple(0..batch.num_rows() as u32, count);
    Ok(take_record_batch(batch, &UInt32Array::from(picks)).map_err(mlkit_pipeline::Error::from)?)
}

/// The rows of `batch`, read with as many threads as `like`.
fn in_memory(batch: &RecordBatch, like: &Data) -> Data {
    Data::from(batch.clone()).with_threads(like.threads())
}
