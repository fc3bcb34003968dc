//! Tables whose columns have types, which are brought to the same two kinds as those of text files.

use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, StringArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Schema};
use arrow_select::nullif::nullif;
use itertools::Itertools;

use super::Error;
use super::grid::{Grid, GridBuilder};
use super::number::EXACT_INTEGERS;
use super::survey::Evidence;
use crate::step::rows::readable;
use crate::{Accept, Kind, Result};

/// About how many cells a batch has, counting the columns that are not read.
const BATCH_CELLS: usize = 64 << 10;

pub(super) enum Typed {
    /// At least one batch, all of one schema.
    Arrow(Arc<[RecordBatch]>),
    #[cfg(feature = "parquet")]
    Parquet(super::parquet::Footer),
}

/// Some rows, in the file's own types.
pub(super) struct Decoded {
    pub(super) first_row: u64,
    pub(super) rows: usize,
    pub(super) columns: Vec<ArrayRef>,
}

impl Typed {
    fn schema(&self) -> &Schema {
        match self {
            Self::Arrow(batches) => batches[0].schema_ref(),
            #[cfg(feature = "parquet")]
            Self::Parquet(footer) => footer.schema(),
        }
    }

    /// The columns, but for an unnamed index that pandas has added at the end.
    pub(super) fn names(&self) -> Vec<String> {
        let names = self.schema().fields().iter().map(|field| field.name().trim());
        names.take_while(|name| !name.starts_with("__index_level_")).map(str::to_owned).collect()
    }

    /// What each column is. Only those that might hold very long ids are read for that.
    pub(super) fn survey(&self, threads: NonZeroUsize) -> Result<Vec<Evidence>, Error> {
        let fields = self.schema().fields();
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
                    .map_err(|source| Error::Records(source.into()))?;
                let mut values = floats.as_primitive::<Float64Type>().iter().flatten();
                if values.any(|value| value.abs() >= EXACT_INTEGERS as f64) {
                    found[column] = Evidence::of_kind(Kind::Text);
                }
            }
        }
        Ok(found)
    }

    /// Reads the columns at `places`, in that order.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    pub(super) fn decode(
        &self,
        places: &[usize],
        threads: NonZeroUsize,
    ) -> Result<Box<dyn Iterator<Item = Result<Decoded, Error>> + Send>, Error> {
        match self {
            Self::Arrow(batches) => Ok(Box::new(slices(batches, places).map(Ok))),
            #[cfg(feature = "parquet")]
            Self::Parquet(footer) => Ok(Box::new(footer.decode(places, threads)?)),
        }
    }
}

pub(super) fn batch_rows(schema: &Schema) -> usize {
    (BATCH_CELLS / schema.fields().len().max(1)).clamp(64, 4096)
}

fn slices(batches: &Arc<[RecordBatch]>, places: &[usize]) -> impl Iterator<Item = Decoded> + use<> {
    let (batches, places) = (Arc::clone(batches), places.to_vec());
    let most = batch_rows(batches[0].schema_ref());
    let starts = |(at, batch): (usize, &RecordBatch)| {
        (0..batch.num_rows()).step_by(most).map(move |start| (at, start))
    };
    let starts = batches.iter().enumerate().flat_map(starts).collect_vec();
    starts.into_iter().scan(1, move |next_row, (at, start)| {
        let (first_row, rows) = (*next_row, most.min(batches[at].num_rows() - start));
        *next_row += rows as u64;
        let column = |&place: &usize| batches[at].column(place).slice(start, rows);
        Some(Decoded { first_row, rows, columns: places.iter().map(column).collect() })
    })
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
