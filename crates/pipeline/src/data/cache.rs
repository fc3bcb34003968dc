//! Keeps the rows of one reading, in memory up to a budget and on disk past it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{Array, RecordBatch};
use arrow_buffer::Buffer;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{Field, Schema, SchemaRef};
use arrow_select::concat::concat_batches;
use itertools::Itertools;

use super::shuffle::Shuffled;
use super::{Data, Scan, Source, Tasks, new_batch, task};
use crate::{Error, Result};

/// The bytes that a cache keeps in memory unless told otherwise: 128 MiB.
pub const DEFAULT_CACHE_BUDGET: usize = 128 << 20;

/// Rows are fetched in pieces of this many, wherever the source ended its batches.
pub(super) const PIECE_ROWS: usize = 256;
const FRAGMENTS_PER_TASK: usize = 8;

/// The rows of a [`Data`], read once, when they are first wanted.
///
/// Rows past the budget go to an unnamed file in the system's temporary folder.
#[derive(Clone, Debug)]
pub struct Cache {
    data: Data,
    budget: usize,
    store: Arc<Mutex<Option<Arc<Store>>>>,
}

impl Cache {
    /// A cache that keeps up to `budget` bytes of `data` in memory.
    pub fn new(data: &Data, budget: usize) -> Self {
        Self { data: data.clone(), budget, store: Arc::default() }
    }

    /// The rows in their own order.
    pub fn data(&self) -> Data {
        self.data.derive(self.clone())
    }

    /// The rows in an order that depends on `seed`, and not on the budget or the threads.
    ///
    /// Up to about 32 MiB, this is a uniform shuffle. Larger data is mixed in windows of that size,
    /// each drawn evenly from all over the data, so that a sorted file comes out well mixed too.
    pub fn shuffled(&self, seed: u64) -> Data {
        self.data.derive(Shuffled { cache: self.clone(), seed })
    }

    pub(super) fn store(&self, threads: NonZeroUsize) -> Result<Arc<Store>> {
        let mut slot = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let store = match slot.take() {
            Some(store) => store,
            None => Arc::new(Store::fill(&self.data.clone().with_threads(threads), self.budget)?),
        };
        Ok(Arc::clone(slot.insert(store)))
    }
}

impl Source for Cache {
    fn schema(&self) -> SchemaRef {
        self.data.schema()
    }

    fn scan(&self, scan: &Scan) -> Result<Tasks> {
        let store = self.store(scan.threads)?;
        let (schema, columns) =
            (Arc::new(self.schema().project(&scan.columns)?), scan.columns.clone());
        let held: Vec<_> = store.held.iter().map(|batch| batch.project(&columns)).try_collect()?;
        let first_spilled =
            store.fragments.partition_point(|fragment| matches!(fragment, Fragment::Memory(_)));
        let spilled =
            (first_spilled..store.fragments.len()).step_by(FRAGMENTS_PER_TASK).map(move |first| {
                let (store, schema, columns) =
                    (Arc::clone(&store), Arc::clone(&schema), columns.clone());
                let fragments = first..store.fragments.len().min(first + FRAGMENTS_PER_TASK);
                task(move || Ok(concat_batches(&schema, &store.fetch(fragments, &columns)?)?))
            });
        Ok(Box::new(held.into_iter().map(|batch| task(|| Ok(batch))).chain(spilled).map(Ok)))
    }

    fn is_in_memory(&self) -> bool {
        let store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        store.as_ref().is_some_and(|store| store.bytes <= self.budget)
    }
}

/// The part of a piece that came in one batch.
#[derive(Debug)]
enum Fragment {
    Memory(RecordBatch),
    Disk { offset: u64, length: usize },
}

#[derive(Debug, Default)]
pub(super) struct Store {
    /// The first batches, whole. Their fragments share their memory.
    held: Vec<RecordBatch>,
    fragments: Vec<Fragment>,
    /// The fragments of each piece.
    pub(super) pieces: Vec<Range<usize>>,
    spill: Mutex<Option<File>>,
    pub(super) rows: usize,
    /// The size of the values alone, wherever they are.
    pub(super) bytes: usize,
}

impl Store {
    fn fill(data: &Data, budget: usize) -> Result<Self> {
        // Each fragment on disk repeats its schema, so that is kept short.
        let types = data
            .schema()
            .fields()
            .iter()
            .map(|field| Field::new("", field.data_type().clone(), true))
            .collect_vec();
        let bare = Arc::new(Schema::new(types));
        let (mut store, mut encoded) = (Self::default(), Vec::new());
        for batch in data.batches()? {
            let batch = batch?;
            store.bytes += value_bytes(&batch)?;
            if store.bytes <= budget {
                store.add(&batch, |_, rows| Ok(Fragment::Memory(rows)))?;
                store.held.push(batch);
            } else {
                let batch =
                    new_batch(Arc::clone(&bare), batch.columns().to_vec(), batch.num_rows())?;
                store.add(&batch, |store, rows| store.write(&rows, &mut encoded))?;
            }
        }
        Ok(store)
    }

    fn add(
        &mut self,
        batch: &RecordBatch,
        mut keep: impl FnMut(&Self, RecordBatch) -> Result<Fragment>,
    ) -> Result<()> {
        let mut start = 0;
        while start < batch.num_rows() {
            let filled = self.rows % PIECE_ROWS;
            let length = (PIECE_ROWS - filled).min(batch.num_rows() - start);
            let first = self
                .pieces
                .pop_if(|_| filled > 0)
                .map_or(self.fragments.len(), |piece| piece.start);
            self.fragments.push(keep(self, batch.slice(start, length))?);
            self.pieces.push(first..self.fragments.len());
            self.rows += length;
            start += length;
        }
        Ok(())
    }

    /// The rows of some fragments, in that order.
    pub(super) fn fetch(
        &self,
        fragments: impl Iterator<Item = usize>,
        columns: &[usize],
    ) -> Result<Vec<RecordBatch>> {
        let fetch = |fragment| match self.fragments[fragment] {
            Fragment::Memory(ref rows) => Ok(rows.project(columns)?),
            Fragment::Disk { offset, length } => Ok(self.read(offset, length)?.project(columns)?),
        };
        fragments.map(fetch).collect()
    }

    fn write(&self, rows: &RecordBatch, encoded: &mut Vec<u8>) -> Result<Fragment> {
        encoded.clear();
        StreamWriter::try_new(&mut *encoded, rows.schema_ref())?.write(rows)?;
        self.with_spill(|file| {
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(encoded)?;
            Ok(Fragment::Disk { offset, length: encoded.len() })
        })
    }

    fn read(&self, offset: u64, length: usize) -> Result<RecordBatch> {
        let mut encoded = Vec::with_capacity(length);
        self.with_spill(|file| {
            file.seek(SeekFrom::Start(offset))?;
            file.take(length as u64).read_to_end(&mut encoded)
        })?;
        let rows = StreamDecoder::new().decode(&mut Buffer::from_vec(encoded))?;
        rows.ok_or_else(|| Error::Spill { source: io::ErrorKind::UnexpectedEof.into() })
    }

    fn with_spill<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        let mut slot = self.spill.lock().unwrap_or_else(PoisonError::into_inner);
        let file = slot.take().map_or_else(tempfile::tempfile, Ok);
        file.and_then(|file| work(slot.insert(file))).map_err(|source| Error::Spill { source })
    }
}

fn value_bytes(batch: &RecordBatch) -> Result<usize> {
    batch.columns().iter().map(|column| Ok(column.to_data().get_slice_memory_size()?)).sum()
}
