//! A step's input: the same view of a batch and of a single row.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, UInt32Type};
use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, Float32Array, Float64Array, StringArray, UInt32Array,
    make_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::DataType;

use super::{Accept, FeatureRows, Output, Value};
use crate::shape::vector_item;
use crate::{Kind, Result};

/// The rows that a step is given. Columns are numbered in the order of its [`Plan`](crate::Plan).
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    len: usize,
    layout: Layout<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Layout<'a> {
    Batch(&'a [Cells<'a>]),
    Single { earlier: &'a [Output], places: &'a [Option<Place>] },
}

/// Where a value of a single row lies: in which step's output, and in which column of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) output: usize,
    pub(crate) column: usize,
}

impl Place {
    #[inline]
    pub(crate) fn cells(self, outputs: &[Output]) -> Cells<'_> {
        outputs[self.output].columns[self.column].first_row()
    }
}

impl<'a> Rows<'a> {
    pub(crate) fn batch(len: usize, columns: &'a [Cells<'a>]) -> Self {
        Self { len, layout: Layout::Batch(columns) }
    }

    pub(crate) fn single(earlier: &'a [Output], places: &'a [Option<Place>]) -> Self {
        Self { len: 1, layout: Layout::Single { earlier, places } }
    }

    /// How many rows there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many columns there are.
    pub fn width(&self) -> usize {
        match self.layout {
            Layout::Batch(columns) => columns.len(),
            Layout::Single { places, .. } => places.len(),
        }
    }

    /// One cell.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> Value<'a> {
        match self.layout {
            Layout::Batch(columns) => columns[column].get(row),
            Layout::Single { .. } => self.cells(column).get(row),
        }
    }

    /// The cells of one column, from the first row to the last.
    #[inline]
    pub fn column(
        &self,
        column: usize,
    ) -> impl ExactSizeIterator<Item = Value<'a>> + Clone + use<'a> {
        let cells = self.cells(column);
        (0..self.len).map(move |row| cells.get(row))
    }

    /// Calls `visit` with each row and its cell of one column. This is the quickest way through one.
    #[inline(always)]
    pub fn for_each(&self, column: usize, mut visit: impl FnMut(usize, Value<'a>)) {
        match self.cells(column) {
            Cells::Numbers(numbers) => {
                numbers.iter().enumerate().for_each(|(row, &number)| visit(row, number.into()))
            }
            Cells::Texts(texts) if texts.null_count() == 0 => {
                (0..self.len).for_each(|row| visit(row, Value::Text(texts.value(row))))
            }
            cells => (0..self.len).for_each(|row| visit(row, cells.get(row))),
        }
    }

    /// A whole column at once, if it holds numbers. NaN is a missing value.
    #[inline]
    pub fn numbers(&self, column: usize) -> Option<&'a [f64]> {
        match self.cells(column) {
            Cells::Numbers(numbers) => Some(numbers),
            Cells::Constant(Value::Missing) if self.len == 1 => Some(&[f64::NAN]),
            _ => None,
        }
    }

    /// A whole column at once, if it holds features.
    #[inline]
    pub fn features(&self, column: usize) -> Option<FeatureRows<'a>> {
        if let Cells::Features(rows) = self.cells(column) { Some(rows) } else { None }
    }

    #[inline]
    fn cells(&self, column: usize) -> Cells<'a> {
        match self.layout {
            Layout::Batch(columns) => columns[column],
            Layout::Single { earlier, places } => {
                places[column].map_or(Cells::MISSING, |place| place.cells(earlier))
            }
        }
    }
}

/// One column of [`Rows`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cells<'a> {
    Constant(Value<'a>),
    /// NaN is a missing value.
    Numbers(&'a [f64]),
    Texts(&'a StringArray),
    Keys(&'a UInt32Array),
    Vectors(&'a FixedSizeListArray, &'a [f32]),
    Features(FeatureRows<'a>),
}

impl<'a> Cells<'a> {
    pub(crate) const MISSING: Self = Self::Constant(Value::Missing);

    /// Views an array that [`readable`] gave.
    pub(crate) fn of(array: &'a dyn Array) -> Self {
        match array.data_type() {
            DataType::Float64 => Self::Numbers(array.as_primitive::<Float64Type>().values()),
            DataType::Utf8 => Self::Texts(array.as_string()),
            DataType::UInt32 => Self::Keys(array.as_primitive::<UInt32Type>()),
            DataType::FixedSizeList(..) => {
                let vectors = array.as_fixed_size_list();
                Self::Vectors(vectors, vectors.values().as_primitive::<Float32Type>().values())
            }
            _ => FeatureRows::of(array).map_or(Self::MISSING, Self::Features),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Value<'a> {
        match *self {
            Self::Constant(value) => value,
            Self::Numbers(numbers) => numbers[row].into(),
            Self::Texts(array) if array.is_valid(row) => Value::Text(array.value(row)),
            Self::Keys(array) if array.is_valid(row) => Value::Key(array.value(row)),
            Self::Vectors(array, values) if array.is_valid(row) => {
                let size = array.value_length() as usize;
                Value::Vector(&values[row * size..][..size])
            }
            Self::Features(rows) => Value::Features(rows.row(row)),
            _ => Value::Missing,
        }
    }
}

/// Casts an array to the one Arrow type in which steps read its kind. Most are in it already.
pub(crate) fn readable(array: &ArrayRef, kind: Kind, accept: Accept) -> Result<ArrayRef> {
    let target = match (kind, array.data_type()) {
        // Going through `f64` would merge long ids.
        (Kind::Number, source) if accept == Accept::Category && is_integer(source) => {
            DataType::Utf8
        }
        (Kind::Number, _) => DataType::Float64,
        (Kind::Text, &DataType::Timestamp(unit, Some(_))) => {
            // Naming the zone's offset would need a database of zones, so the time is read in UTC.
            let in_utc = array.to_data().into_builder().data_type(DataType::Timestamp(unit, None));
            return readable(&make_array(in_utc.build()?), kind, accept);
        }
        (Kind::Text, _) => DataType::Utf8,
        (Kind::Vector, &DataType::FixedSizeList(_, size)) => {
            DataType::FixedSizeList(vector_item(), size)
        }
        _ => return Ok(Arc::clone(array)),
    };
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    let array = if array.data_type() == &target {
        Arc::clone(array)
    } else {
        cast_with_options(array, &target, &strict)?
    };
    Ok(with_nan_for_nulls(array))
}

fn is_integer(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_integer(values),
        DataType::Decimal128(_, scale) | DataType::Decimal256(_, scale) => *scale == 0,
        other => other.is_integer(),
    }
}

/// Numbers and vectors are read as plain slices, where only NaN can say that one is missing.
fn with_nan_for_nulls(array: ArrayRef) -> ArrayRef {
    if let Some(vectors) =
        array.as_fixed_size_list_opt().filter(|vectors| vectors.values().null_count() > 0)
    {
        let items = vectors.values().as_primitive::<Float32Type>().iter();
        let items =
            Arc::new(Float32Array::from_iter_values(items.map(|item| item.unwrap_or(f32::NAN))));
        return Arc::new(FixedSizeListArray::new(
            vector_item(),
            vectors.value_length(),
            items,
            vectors.nulls().cloned(),
        ));
    }
    let Some((numbers, nulls)) = array.as_primitive_opt::<Float64Type>().zip(array.nulls()) else {
        return array;
    };
    let (values, gaps) = (numbers.values(), !nulls.inner());
    if gaps.set_indices().all(|row| values[row].is_nan()) {
        return array;
    }
    let mut values = values.to_vec();
    gaps.set_indices().for_each(|row| values[row] = f64::NAN);
    Arc::new(Float64Array::from(values))
}

/// Calls `read` with a step's view of some arrays. An absent one is all missing.
pub(crate) fn view<T>(
    len: usize,
    arrays: &[Option<ArrayRef>],
    read: impl FnOnce(&Rows<'_>) -> T,
) -> T {
    let cells: Vec<_> =
        arrays.iter().map(|array| array.as_deref().map_or(Cells::MISSING, Cells::of)).collect();
    read(&Rows::batch(len, &cells))
}

/// Calls `read` with the view that a step has of a batch, whatever its Arrow types.
///
/// # Errors
///
/// If a value cannot be cast to the type in which its kind is read.
pub fn with_rows<T>(
    batch: &arrow_array::RecordBatch,
    accept: Accept,
    read: impl FnOnce(&Rows<'_>) -> T,
) -> Result<T> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    let arrays = columns.map(|(field, array)| readable(array, Kind::of(field), accept).map(Some));
    Ok(view(batch.num_rows(), &arrays.collect::<Result<Vec<_>>>()?, read))
}
