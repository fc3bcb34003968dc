//! Decodes the columns of a Parquet file.

use std::io::{BufReader, Read};
use std::iter;
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use bytes::Bytes;
use itertools::Itertools;
use mlkit_files::parallel_map;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::Error;
use super::input::Part;
use super::typed::{Decoded, batch_rows};

/// A Parquet file and its metadata.
pub(super) struct Footer {
    stored: Stored,
    metadata: ArrowReaderMetadata,
}

impl Footer {
    pub(super) fn read(part: &Part) -> Result<Self, Error> {
        let size = part.size().map_err(|source| part.failed(source))?;
        let stored = Stored { part: part.clone(), size };
        let metadata = ArrowReaderMetadata::load(&stored, ArrowReaderOptions::new())
            .map_err(|source| stored.damaged(source))?;
        Ok(Self { stored, metadata })
    }

    pub(super) fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    /// Reads the columns at `places`, in that order.
    ///
    /// Threads share out the columns, not the row groups, which can be of any size.
    pub(super) fn decode(
        &self,
        places: &[usize],
        threads: NonZeroUsize,
    ) -> Result<impl Iterator<Item = Result<Decoded, Error>> + use<>, Error> {
        let sorted: Vec<_> = places.iter().copied().sorted().collect();
        let order: Vec<_> = places.iter().map(|at| sorted.partition_point(|it| it < at)).collect();
        let lanes = threads.get().min(places.len()).max(1);
        let lane = |lane| {
            let batches = self.batches(sorted.iter().copied().skip(lane).step_by(lanes))?;
            Ok(parallel_map(batches, usize::from(lanes > 1), |batch| batch))
        };
        let mut readers = (0..lanes).map(lane).collect::<Result<Vec<_>, Error>>()?;
        let (stored, mut next_row) = (self.stored.clone(), 1);
        Ok(iter::from_fn(move || {
            let parts: Vec<_> = match readers.iter_mut().filter_map(Iterator::next).try_collect() {
                Ok(parts) => parts,
                Err(source) => return Some(Err(stored.damaged(source))),
            };
            let (first_row, rows) = (next_row, RecordBatch::num_rows(parts.first()?));
            if parts.len() < lanes || parts.iter().any(|part| part.num_rows() != rows) {
                let source = ParquetError::General("the columns differ in length".to_owned());
                return Some(Err(stored.damaged(source)));
            }
            next_row += rows as u64;
            let column = |&at: &usize| Arc::clone(parts[at % lanes].column(at / lanes));
            Some(Ok(Decoded { first_row, rows, columns: order.iter().map(column).collect() }))
        }))
    }

    fn batches(
        &self,
        columns: impl Iterator<Item = usize>,
    ) -> Result<ParquetRecordBatchReader, Error> {
        let (stored, metadata) = (self.stored.clone(), self.metadata.clone());
        ParquetRecordBatchReaderBuilder::new_with_metadata(stored, metadata)
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), columns))
            .with_batch_size(batch_rows(self.metadata.schema()))
            .build()
            .map_err(|source| self.stored.damaged(source))
    }
}

/// The bytes of a file, pipe or buffer, for the decoder to pick from.
#[derive(Clone)]
struct Stored {
    part: Part,
    size: u64,
}

impl Stored {
    fn damaged(&self, source: impl std::error::Error + Send + Sync + 'static) -> Error {
        Error::Parquet { file: self.part.name.to_string(), source: Box::new(source) }
    }
}

impl Length for Stored {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Stored {
    type T = BufReader<Box<dyn Read + Send>>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.part.read_from(start)?))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.size {
            return Err(ParquetError::EOF(format!("{length} bytes are wanted at byte {start}")));
        }
        let mut bytes = vec![0; length];
        self.part.read_from(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
