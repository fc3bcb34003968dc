//! Lazy, re-readable streams of record batches.
//!
//! A scan yields tasks, not batches. Each layer wraps the tasks of the layer below, so that a block
//! is parsed and transformed on one core while it is in that core's cache.

mod cache;
mod memory;
mod ordered;
mod shuffle;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;
use arrow_select::concat::concat_batches;
use mlkit_files::{ParallelMap, available_threads, parallel_map};

pub use self::cache::{Cache, DEFAULT_CACHE_BUDGET};
pub use self::memory::vectors;
use crate::{Result, Shape};

/// The work that makes one batch. It may run on any thread.
pub type Task = Box<dyn FnOnce() -> Result<RecordBatch> + Send>;

/// The tasks of one scan, in the order of their rows.
pub type Tasks = Box<dyn Iterator<Item = Result<Task>> + Send>;

/// What a reader asks of a [`Source`].
#[derive(Clone, Debug)]
pub struct Scan {
    /// The positions of the wanted columns, each once, in the wanted order. There may be none.
    pub columns: Vec<usize>,
    /// How many threads the reader uses.
    pub threads: NonZeroUsize,
}

/// Where the rows of a [`Data`] come from. Every scan gives the same rows in the same order.
pub trait Source: Send + Sync + 'static {
    /// The columns.
    fn schema(&self) -> SchemaRef;

    /// Starts a scan. The iterator does only what must happen in order, and leaves the rest to its
    /// tasks. Each batch holds just the wanted columns.
    ///
    /// # Errors
    ///
    /// If the rows cannot be reached.
    fn scan(&self, scan: &Scan) -> Result<Tasks>;

    /// Whether its tasks only hand over batches that exist already, and so need no threads.
    fn is_in_memory(&self) -> bool {
        false
    }
}

/// A lazy, re-readable stream of Arrow record batches. Clones share their source.
#[doc(alias = "IDataView")]
#[derive(Clone)]
pub struct Data {
    source: Arc<dyn Source>,
    threads: NonZeroUsize,
}

impl Data {
    /// The rows of `source`, read on all cores.
    pub fn new(source: impl Source) -> Self {
        Self { source: Arc::new(source), threads: available_threads() }
    }

    /// The rows of a `source` that builds on this data, read with as many threads.
    pub fn derive(&self, source: impl Source) -> Self {
        Self { source: Arc::new(source), threads: self.threads }
    }

    /// Sets how many threads read this data and what is made from it. No result depends on it.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// How many threads read this data.
    pub fn threads(&self) -> NonZeroUsize {
        self.threads
    }

    /// The Arrow schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.source.schema()
    }

    /// The names and kinds of the columns.
    pub fn shape(&self) -> Shape {
        Shape::from(self.schema().as_ref())
    }

    /// The source, for another source to build on.
    pub fn source(&self) -> &dyn Source {
        self.source.as_ref()
    }

    /// Reads the rows from the start.
    ///
    /// # Errors
    ///
    /// If the rows cannot be reached. A later fault is the iterator's last item.
    pub fn batches(&self) -> Result<Batches> {
        self.read(&Scan {
            columns: (0..self.schema().fields().len()).collect(),
            threads: self.threads,
        })
    }

    /// Reads all rows into one batch.
    ///
    /// # Errors
    ///
    /// If reading fails.
    pub fn collect(&self) -> Result<RecordBatch> {
        let batches = self.batches()?.collect::<Result<Vec<_>>>()?;
        Ok(concat_batches(&self.schema(), &batches)?)
    }

    /// Counts the rows, making no column that it can do without.
    ///
    /// # Errors
    ///
    /// If reading fails.
    pub fn count(&self) -> Result<usize> {
        let batches = self.read(&Scan { columns: Vec::new(), threads: self.threads })?;
        batches.map(|batch| Ok(batch?.num_rows())).sum()
    }

    pub(crate) fn read(&self, scan: &Scan) -> Result<Batches> {
        let tasks = self.source.scan(scan)?;
        let useful = scan.threads.get().min(tasks.size_hint().1.unwrap_or(usize::MAX));
        let workers = if useful > 1 && !self.source.is_in_memory() { useful } else { 0 };
        Ok(Batches(Some(parallel_map(tasks, workers, |task| task?()))))
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data")
            .field("shape", &self.shape())
            .field("threads", &self.threads)
            .finish()
    }
}

/// One reading of a [`Data`]. It gives no empty batch, and ends after an error.
#[derive(Debug)]
pub struct Batches(Option<ParallelMap<Result<RecordBatch>>>);

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let is_empty = |batch: &Self::Item| batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0);
        let batch = self.0.as_mut()?.find(|batch| !is_empty(batch))?;
        if batch.is_err() {
            self.0 = None;
        }
        Some(batch)
    }
}

/// Boxes the work that makes one batch.
pub fn task(work: impl FnOnce() -> Result<RecordBatch> + Send + 'static) -> Task {
    Box::new(work)
}

/// A batch that keeps its count of rows even when it has no columns.
pub(crate) fn new_batch(
    schema: SchemaRef,
    columns: Vec<ArrayRef>,
    rows: usize,
) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, columns, &options)?)
}
