//! Reads a few columns of every row, and the others of only a thinning share of the blocks.

use std::num::NonZeroU64;

use arrow_array::RecordBatch;
use mlkit_files::parallel_map;

use super::scan::Job;
use super::{Input, TableLoader};
use crate::{Result, Scan};

/// One batch of a [skim](TableLoader::skim).
#[derive(Clone, Debug)]
pub struct Skimmed {
    /// The rows.
    pub batch: RecordBatch,
    /// If every column was read, of how many batches that is true of one. It is a power of two.
    pub one_in: Option<u64>,
}

impl TableLoader {
    /// Reads the columns `always` of every row, in one scan that also gives an evenly spread sample
    /// of whole rows, and spends no time on the rest, whose other cells may come out missing.
    ///
    /// The first `lines` of a file are all whole. Then every second block is until twice as many,
    /// every fourth until four times as many, and so on.
    ///
    /// # Errors
    ///
    /// As for [`load`](crate::Loader::load). A later fault is an item of the iterator.
    pub fn skim(
        &self,
        input: &Input,
        always: Vec<String>,
        lines: NonZeroU64,
    ) -> Result<impl Iterator<Item = Result<Skimmed>> + use<>> {
        let (source, threads) = (self.source(input)?, self.settings.threads);
        let jobs =
            source.jobs(&Scan { columns: (0..source.schema.fields().len()).collect(), threads })?;
        let skim = move |job: Result<Job>| {
            let job = job?;
            let stride =
                job.first_line().map_or(1, |line| line.div_ceil(lines.get()).next_power_of_two());
            let is_whole = (job.number as u64).is_multiple_of(stride);
            let batch =
                job.batch(&|column| is_whole || always.iter().any(|name| name == column))?;
            Ok(Skimmed { batch, one_in: is_whole.then_some(stride) })
        };
        Ok(parallel_map(jobs, if threads.get() > 1 { threads.get() } else { 0 }, skim))
    }
}
