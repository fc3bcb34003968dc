//! Keeps a uniform sample of rows, of bounded size, without knowing how many will come.
//!
//! Each row has a draw, of which `n` or more comes once in 2^`n`. Whenever the rows that are kept
//! grow too many, the draw that it takes to be kept goes up by one.

use arrow_array::{Array, BooleanArray, RecordBatch};
use arrow_schema::{ArrowError, SchemaRef};
use arrow_select::concat::concat_batches;
use arrow_select::filter::filter_record_batch;
use itertools::Itertools;

pub(super) const MOST_BYTES: usize = 64 << 20;
/// So many rows are kept, however large they are.
pub(super) const FEWEST_ROWS: usize = 200;

pub(super) struct Sampler {
    /// A row with no draw is never kept.
    kept: Vec<(RecordBatch, Vec<Option<u8>>)>,
    least_draw: u8,
    most_rows: usize,
    rows: usize,
    bytes: usize,
}

impl Sampler {
    pub(super) fn new(most_rows: usize) -> Self {
        Self { kept: Vec::new(), least_draw: 0, most_rows, rows: 0, bytes: 0 }
    }

    /// Offers rows that were already picked as `one_in` so many, which is a power of two.
    pub(super) fn add(
        &mut self,
        batch: &RecordBatch,
        mut draws: Vec<Option<u8>>,
        one_in: u64,
    ) -> Result<(), ArrowError> {
        let luck = one_in.ilog2() as u8;
        draws.iter_mut().flatten().for_each(|draw| *draw += luck);
        self.keep(batch, &draws)?;
        while self.least_draw < luck
            || self.rows > self.most_rows
            || (self.bytes > MOST_BYTES && self.rows > FEWEST_ROWS)
        {
            (self.least_draw, self.rows, self.bytes) = (self.least_draw + 1, 0, 0);
            std::mem::take(&mut self.kept)
                .into_iter()
                .try_for_each(|(batch, draws)| self.keep(&batch, &draws))?;
        }
        Ok(())
    }

    pub(super) fn finish(self, schema: &SchemaRef) -> Result<RecordBatch, ArrowError> {
        concat_batches(schema, self.kept.iter().map(|(batch, _)| batch))
    }

    fn keep(&mut self, batch: &RecordBatch, draws: &[Option<u8>]) -> Result<(), ArrowError> {
        let is_kept = |draw: &Option<u8>| *draw >= Some(self.least_draw);
        let batch = filter_record_batch(
            batch,
            &BooleanArray::from(draws.iter().map(is_kept).collect_vec()),
        )?;
        if batch.num_rows() > 0 {
            self.rows += batch.num_rows();
            for column in batch.columns() {
                self.bytes += column.to_data().get_slice_memory_size()?;
            }
            self.kept.push((batch, draws.iter().copied().filter(is_kept).collect()));
        }
        Ok(())
    }
}
