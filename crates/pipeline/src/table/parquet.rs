//! Parquet, whose columns are brought to the same two types as those of text files.

use std::io::{BufReader, Read};
use std::iter;
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, StringArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::DataType;
use arrow_select::nullif::nullif;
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
use super::grid::{Grid, GridBuilder};
use super::input::Part;
use super::number::EXACT_INTEGERS;
use super::survey::Evidence;
use crate::step::rows::readable;
use crate::{Accept, Kind, Result};

/// About how many cells a batch has, counting the columns that are not read.
const BATCH_CELLS: usize = 64 << 10;

/// A Parquet file and its metadata.
pub(super) struct Footer {
    stored: Stored,
    metadata: ArrowReaderMetadata,
}

/// Some rows, in the file's own types.
pub(super) struct Decoded {
    pub(super) first_row: u64,
    pub(super) rows: usize,
    pub(super) columns: Vec<ArrayRef>,
}

impl Footer {
    pub(super) fn read(part: &Part) -> Result<Self, Error> {
        let size = part.size().map_err(|source| part.failed(source))?;
        let stored = Stored { part: part.clone(), size };
        let metadata = ArrowReaderMetadata::load(&stored, ArrowReaderOptions::new())
            .map_err(|source| stored.damaged(source))?;
        Ok(Self { stored, metadata })
    }

    /// The columns, but for an unnamed index that pandas has added at the end.
    pub(super) fn names(&self) -> Vec<String> {
        let names = self.metadata.schema().fields().iter().map(|field| field.name().trim());
        names.take_while(|name| !name.starts_with("__index_level_")).map(str::to_owned).collect()
    }

    /// What each column is. Only those that might hold very long ids are read for that.
    pub(super) fn survey(&self, threads: NonZeroUsize) -> Result<Vec<Evidence>, Error> {
        let fields = self.metadata.schema().fields();
        let by_type = |field: &arrow_schema::FieldRef| match Kind::of(field) {
            _ if field.data_type().is_null() => Evidence::default(),
            kind => Evidence::of_kind(kind),
        };
        let mut found: Vec<_> = fields.iter().map(by_type).collect();
        let long: Vec<_> = fields.iter().positions(|it| is_long_integer(it.data_type())).collect();
        if long.is_empty() {
            return Ok(found);
        }
        for decoded in self.decode(&long, threads)? {
            for (array, &column) in decoded?.columns.iter().zip(&long) {
                let floats = readable(array, Kind::Number, Accept::Any)
                    .map_err(|source| self.stored.damaged(source))?;
                let mut values = floats.as_primitive::<Float64Type>().iter().flatten();
                if values.any(|value| value.abs() >= EXACT_INTEGERS as f64) {
                    found[column] = Evidence::of_kind(Kind::Text);
                }
            }
        }
        Ok(found)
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
            .with_batch_size(self.batch_rows())
            .build()
            .map_err(|source| self.stored.damaged(source))
    }

    fn batch_rows(&self) -> usize {
        (BATCH_CELLS / self.metadata.schema().fields().len().max(1)).clamp(64, 4096)
    }
}

fn is_long_integer(data_type: &DataType) -> bool {
    use DataType::{Decimal64, Decimal128, Decimal256, Int64, UInt64};
    matches!(data_type, Int64 | UInt64 | Decimal64(_, 0) | Decimal128(_, 0) | Decimal256(_, 0))
}

/// A decoded column on its way to a loader's kind.
pub(super) enum Converted {
    Ready(ArrayRef),
    /// Text that has yet to be read as numbers.
    Cells(Grid<'static>),
}

pub(super) fn convert(array: &ArrayRef, kind: Kind) -> Result<Converted> {
    let own = Kind::of(&arrow_schema::Field::new("", array.data_type().clone(), true));
    let array = if own == Kind::Number {
        let floats = readable(array, Kind::Number, Accept::Any)?;
        let is_nan = BooleanArray::from_unary(floats.as_primitive::<Float64Type>(), f64::is_nan);
        let source = if kind == Kind::Number { &floats } else { array };
        without(source, &is_nan)?
    } else {
        Arc::clone(array)
    };
    if (own, kind) == (Kind::Number, Kind::Number) {
        return Ok(Converted::Ready(array));
    }
    let texts = match own {
        Kind::Number | Kind::Text => readable(&array, Kind::Text, Accept::Any)?,
        _ => displayed(&array)?,
    };
    let strings = texts.as_string::<i32>();
    if kind == Kind::Text {
        let is_empty = BooleanArray::from_unary(strings, str::is_empty);
        return Ok(Converted::Ready(without(&texts, &is_empty)?));
    }
    let mut grid = GridBuilder::new(strings.values().len());
    strings.iter().for_each(|text| grid.push_row([text.unwrap_or_default()]));
    Ok(Converted::Cells(grid.finish()))
}

fn without(array: &ArrayRef, missing: &BooleanArray) -> Result<ArrayRef> {
    Ok(if missing.true_count() == 0 { Arc::clone(array) } else { nullif(array, missing)? })
}

/// Lists, structs and bytes as text. Older writers store their strings as bytes.
fn displayed(array: &ArrayRef) -> Result<ArrayRef> {
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::new())?;
    let bytes = array.as_binary_opt::<i32>();
    let text = |row| match bytes.map(|bytes| str::from_utf8(bytes.value(row))) {
        Some(Ok(text)) => Ok(text.to_owned()),
        _ => formatter.value(row).try_to_string(),
    };
    let texts = (0..array.len()).map(|row| array.is_valid(row).then(|| text(row)).transpose());
    Ok(Arc::new(texts.collect::<Result<StringArray, _>>()?))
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
