//! Reads a cache in a random order, holding one window of it at a time.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use arrow_select::interleave::interleave;
use fastrand::Rng;
use itertools::Itertools;

use super::cache::{PIECE_ROWS, Store};
use super::{Cache, Scan, Source, Task, Tasks, new_batch, task};
use crate::{Column, ColumnWriter, FeatureRows, Kind, Result};

const WINDOW_BYTES: usize = 32 << 20;
const TASK_ROWS: usize = 1024;

pub(super) struct Shuffled {
    pub(super) cache: Cache,
    pub(super) seed: u64,
}

impl Source for Shuffled {
    fn schema(&self) -> SchemaRef {
        self.cache.schema()
    }

    fn scan(&self, scan: &Scan) -> Result<Tasks> {
        let store = self.cache.store(scan.threads)?;
        let (schema, columns) =
            (Arc::new(self.schema().project(&scan.columns)?), scan.columns.clone());
        let mut rng = Rng::with_seed(self.seed);
        let windows = deal(&store, &mut rng);
        let mut mix = move |fragments: Vec<_>| {
            Ok(Window::new(&schema, store.fetch(fragments.into_iter(), &columns)?, &mut rng)
                .tasks())
        };
        // A lone window knows its count of tasks, which spares small data its threads.
        match <[_; 1]>::try_from(windows) {
            Ok([fragments]) => Ok(Box::new(mix(fragments)?.map(Ok))),
            Err(windows) => Ok(Box::new(windows.into_iter().map(mix).flatten_ok())),
        }
    }
}

/// Deals the pieces to windows like cards, so that each window gets its share of every stretch.
/// A window is given as its fragments.
fn deal(store: &Store, rng: &mut Rng) -> Vec<Vec<usize>> {
    // Rounded, so that the order does not hang on a few bytes of padding.
    let piece_bytes =
        (store.bytes / store.rows.max(1) * PIECE_ROWS).max(PIECE_ROWS * 64).next_power_of_two();
    let count = store.pieces.len().div_ceil(WINDOW_BYTES.div_ceil(piece_bytes));
    let mut windows = vec![Vec::new(); count];
    for piece in 0..store.pieces.len() {
        if piece % count == 0 {
            rng.shuffle(&mut windows);
        }
        windows[piece % count].extend(store.pieces[piece].clone());
    }
    windows
}

struct Window {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    /// Every row, as its batch and its place there.
    order: Vec<(usize, usize)>,
}

impl Window {
    fn new(schema: &SchemaRef, batches: Vec<RecordBatch>, rng: &mut Rng) -> Self {
        let rows_of = |(index, batch): (usize, &RecordBatch)| {
            (0..batch.num_rows()).map(move |row| (index, row))
        };
        let mut order: Vec<_> = batches.iter().enumerate().flat_map(rows_of).collect();
        rng.shuffle(&mut order);
        Self { schema: Arc::clone(schema), batches, order }
    }

    fn tasks(self) -> impl Iterator<Item = Task> {
        let window = Arc::new(self);
        (0..window.order.len()).step_by(TASK_ROWS).map(move |start| {
            let window = Arc::clone(&window);
            task(move || {
                window.gather(&window.order[start..window.order.len().min(start + TASK_ROWS)])
            })
        })
    }

    fn gather(&self, rows: &[(usize, usize)]) -> Result<RecordBatch> {
        let gather_column = |index: usize| {
            let arrays: Vec<_> =
                self.batches.iter().map(|batch| batch.column(index).as_ref()).collect();
            match Kind::of(self.schema.field(index)) {
                Kind::Features => gather_features(&arrays, rows),
                _ => Ok(interleave(&arrays, rows)?),
            }
        };
        let columns = (0..self.schema.fields().len()).map(gather_column).try_collect()?;
        new_batch(Arc::clone(&self.schema), columns, rows.len())
    }
}

/// Copies whole rows, where Arrow's kernel would work out a place for every feature.
fn gather_features(arrays: &[&dyn Array], rows: &[(usize, usize)]) -> Result<ArrayRef> {
    let sources: Vec<_> = arrays.iter().filter_map(|array| FeatureRows::of(*array)).collect();
    let picked: Vec<_> = rows.iter().map(|&(source, row)| sources[source].row(row)).collect();
    let mut writer = ColumnWriter::new(&Column::new("", Kind::Features));
    writer.reserve_features(picked.iter().map(|row| row.indices.len()).sum());
    for row in picked {
        writer.extend_features(row, 0);
        writer.end_features();
    }
    writer.finish()
}
