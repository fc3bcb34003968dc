//! Data that is already in memory.

use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeListArray, Float32Array, RecordBatch};
use arrow_schema::SchemaRef;
use ndarray::ArrayView2;

use super::{Data, Scan, Source, Tasks, new_batch, task};
use crate::Result;
use crate::shape::vector_item;

/// Larger batches are cut to this many rows, so that every core gets some.
const TASK_ROWS: usize = 4096;

struct Memory {
    schema: SchemaRef,
    batches: Arc<[RecordBatch]>,
}

impl Source for Memory {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn scan(&self, scan: &Scan) -> Result<Tasks> {
        let (batches, columns) = (Arc::clone(&self.batches), scan.columns.clone());
        Ok(Box::new((0..batches.len()).map(move |index| {
            let batch = batches[index].project(&columns)?;
            Ok(task(|| Ok(batch)))
        })))
    }

    fn is_in_memory(&self) -> bool {
        true
    }
}

impl Data {
    /// The rows of Arrow batches, which are shared and not copied.
    ///
    /// # Errors
    ///
    /// If a batch does not have the types of `schema`.
    pub fn from_batches(
        schema: SchemaRef,
        batches: impl IntoIterator<Item = RecordBatch>,
    ) -> Result<Self> {
        let mut slices = Vec::new();
        for batch in batches {
            let rows = batch.num_rows();
            let batch = if batch.schema_ref() == &schema {
                batch
            } else {
                let by_name =
                    schema.fields().iter().map(|field| batch.schema_ref().index_of(field.name()));
                let columns = by_name
                    .map(|index| Ok(Arc::clone(batch.column(index?))))
                    .collect::<Result<_>>()?;
                new_batch(Arc::clone(&schema), columns, rows)?
            };
            slices.extend(
                (0..rows).step_by(TASK_ROWS).map(|at| batch.slice(at, TASK_ROWS.min(rows - at))),
            );
        }
        Ok(Self::new(Memory { schema, batches: slices.into() }))
    }

    /// A table of named Arrow arrays. [`vectors`] makes one from a matrix.
    ///
    /// # Errors
    ///
    /// If the arrays differ in length, or there are none.
    pub fn from_columns<N: AsRef<str>>(
        columns: impl IntoIterator<Item = (N, ArrayRef)>,
    ) -> Result<Self> {
        let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
        Ok(RecordBatch::try_from_iter_with_nullable(nullable)?.into())
    }
}

impl From<RecordBatch> for Data {
    fn from(batch: RecordBatch) -> Self {
        Self::from_batches(batch.schema(), [batch]).expect("a batch has its own schema")
    }
}

/// A column of vectors, one for each row of `matrix`.
///
/// # Errors
///
/// If the matrix is too wide for Arrow.
pub fn vectors(matrix: ArrayView2<'_, f32>) -> Result<ArrayRef> {
    let values = Arc::new(Float32Array::from_iter_values(matrix.iter().copied()));
    let width = i32::try_from(matrix.ncols()).unwrap_or(-1);
    Ok(Arc::new(FixedSizeListArray::try_new_with_length(
        vector_item(),
        width,
        values,
        None,
        matrix.nrows(),
    )?))
}
