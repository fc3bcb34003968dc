//! A step's output: buffers that become Arrow arrays, or that a single row reuses.

use std::any::Any;
use std::mem::take;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, FixedSizeListArray, Float32Array, Float64Array, ListArray, StringArray, StructArray,
    UInt32Array, new_null_array,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};

use super::rows::Cells;
use super::{FeatureRows, Features, Value};
use crate::shape::{feature_fields, feature_item, vector_item};
use crate::{Column, Kind, Result, StepError};

/// Where a step puts one value for each row in each column that it writes.
#[derive(Debug)]
pub struct Output {
    pub(crate) columns: Vec<ColumnWriter>,
    pub(crate) dropped: Vec<usize>,
    scratch: Option<Box<dyn Any + Send>>,
}

impl Output {
    pub(crate) fn new<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Self {
        Self {
            columns: columns.into_iter().map(ColumnWriter::new).collect(),
            dropped: Vec::new(),
            scratch: None,
        }
    }

    /// One of the columns, numbered in the order of the step's [`Plan`](crate::Plan).
    #[inline]
    pub fn column(&mut self, column: usize) -> &mut ColumnWriter {
        &mut self.columns[column]
    }

    /// All the columns, and working memory that the step gets back with the next single row.
    pub fn with_scratch<T: Any + Default + Send>(&mut self) -> (&mut [ColumnWriter], &mut T) {
        self.scratch.take_if(|scratch| !scratch.is::<T>());
        let scratch = self.scratch.get_or_insert_with(|| Box::new(T::default()));
        (&mut self.columns, scratch.downcast_mut().expect("the type was just checked"))
    }

    /// Leaves a row out. The step's plan must [say that it filters](crate::Plan::filters).
    pub fn drop_row(&mut self, row: usize) {
        self.dropped.push(row);
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.columns.iter_mut().for_each(ColumnWriter::clear);
        self.dropped.clear();
    }

    /// Checks that a step did what its plan said.
    #[inline]
    pub(crate) fn check(&self, rows: usize, filters: bool) -> Result<(), StepError> {
        if self.dropped.iter().any(|&row| !filters || row >= rows) {
            return Err(
                "it dropped a row that is not there, or its plan does not say that it filters"
                    .into(),
            );
        }
        match self.columns.iter().position(|column| !column.holds(rows)) {
            Some(index) => {
                let kind = self.columns[index].kind;
                Err(format!("it must write {kind} to its column {index}, one value for each row")
                    .into())
            }
            None => Ok(()),
        }
    }
}

/// The values of one column, row by row.
#[derive(Debug)]
pub struct ColumnWriter {
    kind: Kind,
    size: usize,
    numbers: Vec<f64>,
    text: String,
    /// Keys, or the indices of features.
    indices: Vec<u32>,
    /// The items of vectors, or the values of features.
    values: Vec<f32>,
    /// Zero, and then where each row's text or features end.
    offsets: Vec<i32>,
    missing: Vec<usize>,
}

impl ColumnWriter {
    pub(crate) fn new(column: &Column) -> Self {
        Self {
            kind: column.kind,
            size: column.detail.size,
            numbers: Vec::new(),
            text: String::new(),
            indices: Vec::new(),
            values: Vec::new(),
            offsets: vec![0],
            missing: Vec::new(),
        }
    }

    /// Writes the value of the next row.
    #[inline(always)]
    pub fn push<'a>(&mut self, value: impl Into<Value<'a>>) {
        match value.into() {
            Value::Missing => self.push_missing(),
            Value::Number(number) => self.numbers.push(number),
            Value::Key(key) => self.indices.push(key),
            Value::Vector(items) => self.values.extend_from_slice(items),
            Value::Text(text) => {
                self.text.push_str(text);
                self.offsets.push(self.text.len() as i32);
            }
            Value::Features(features) => {
                self.extend_features(features, 0);
                self.end_features();
            }
        }
    }

    /// Writes the numbers of the next rows. NaN is a missing value.
    #[inline]
    pub fn extend_numbers(&mut self, numbers: impl IntoIterator<Item = f64>) {
        self.numbers.extend(numbers);
    }

    /// Adds a feature to the row that [`end_features`](Self::end_features) will close.
    #[inline(always)]
    pub fn push_feature(&mut self, index: u32, value: f32) {
        self.indices.push(index);
        self.values.push(value);
    }

    /// Adds features to the open row, with `shift` added to each index.
    #[inline]
    pub fn extend_features(&mut self, features: Features<'_>, shift: u32) {
        self.indices.extend(features.indices.iter().map(|index| index.wrapping_add(shift)));
        self.values.extend_from_slice(features.values);
    }

    /// Closes a row of features.
    #[inline]
    pub fn end_features(&mut self) {
        self.offsets.push(self.indices.len() as i32);
    }

    /// Writes `rows` rows of `width` features of value 1, and gives their indices to be filled in,
    /// row by row.
    #[inline]
    pub fn extend_ones(&mut self, rows: usize, width: usize) -> &mut [u32] {
        let start = self.indices.len();
        self.offsets.extend((1..=rows).map(|row| (start + row * width) as i32));
        self.values.resize(start + rows * width, 1.0);
        self.indices.resize(start + rows * width, 0);
        &mut self.indices[start..]
    }

    /// Adds to the open row those of some features whose values are neither 0 nor NaN.
    #[inline(always)]
    pub fn extend_nonzero(&mut self, first_index: u32, values: &[f32]) {
        let start = self.indices.len();
        self.indices.resize(start + values.len(), 0);
        self.values.resize(start + values.len(), 0.0);
        // Gaps fall at random, so this has no branch to guess wrong.
        let (indices, kept, mut count) = (&mut self.indices[start..], &mut self.values[start..], 0);
        for (index, &value) in (first_index..).zip(values) {
            (indices[count], kept[count]) = (index, value);
            count += usize::from(value.abs() > 0.0);
        }
        self.indices.truncate(start + count);
        self.values.truncate(start + count);
    }

    /// Makes room for this many more features.
    pub fn reserve_features(&mut self, count: usize) {
        self.indices.reserve(count);
        self.values.reserve(count);
    }

    /// Makes room for this many more vectors.
    pub fn reserve_vectors(&mut self, count: usize) {
        self.values.reserve(count * self.size);
    }

    #[inline]
    fn push_missing(&mut self) {
        match self.kind {
            // The commonest gap is kept cheap: NaN marks it until `finish`.
            Kind::Number => return self.numbers.push(f64::NAN),
            Kind::Features => return self.end_features(),
            _ => self.missing.push(self.rows()),
        }
        match self.kind {
            Kind::Key => self.indices.push(0),
            Kind::Vector => self.values.resize(self.values.len() + self.size, 0.0),
            _ => self.offsets.push(self.text.len() as i32),
        }
    }

    #[inline]
    fn rows(&self) -> usize {
        match self.kind {
            Kind::Number => self.numbers.len(),
            Kind::Key => self.indices.len(),
            Kind::Vector => self.values.len() / self.size.max(1),
            Kind::Text | Kind::Features | Kind::Other => self.offsets.len() - 1,
        }
    }

    #[inline]
    fn holds(&self, rows: usize) -> bool {
        let end = self.offsets[self.offsets.len() - 1] as usize;
        match self.kind {
            Kind::Vector => self.values.len() == rows * self.size,
            Kind::Text => self.rows() == rows && end == self.text.len(),
            Kind::Features => {
                self.rows() == rows && end == self.indices.len() && end == self.values.len()
            }
            _ => self.rows() == rows,
        }
    }

    #[inline]
    fn clear(&mut self) {
        self.numbers.clear();
        self.text.clear();
        self.indices.clear();
        self.values.clear();
        self.offsets.truncate(1);
        self.missing.clear();
    }

    /// Empties the writer, and makes `value` its only row, of whatever kind that is.
    #[inline]
    pub(crate) fn set(&mut self, value: Value<'_>) {
        self.clear();
        self.kind = value.kind().unwrap_or(self.kind);
        self.push(value);
    }

    /// The content of a writer that holds one row.
    #[inline]
    pub(crate) fn first_row(&self) -> Cells<'_> {
        Cells::Constant(match self.kind {
            _ if !self.missing.is_empty() => Value::Missing,
            Kind::Number => return Cells::Numbers(&self.numbers),
            Kind::Text => Value::Text(&self.text),
            Kind::Key => Value::Key(self.indices[0]),
            Kind::Vector => Value::Vector(&self.values),
            Kind::Features => {
                let Self { offsets, indices, values, .. } = self;
                return Cells::Features(FeatureRows { offsets, indices, values });
            }
            Kind::Other => Value::Missing,
        })
    }

    pub(crate) fn finish(mut self) -> Result<ArrayRef> {
        let rows = self.rows();
        if i32::try_from(self.text.len().max(self.indices.len())).is_err() {
            return Err(
                ArrowError::OffsetOverflowError(self.text.len().max(self.indices.len())).into()
            );
        }
        let nulls = self.nulls(rows);
        let offsets = OffsetBuffer::new(take(&mut self.offsets).into());
        Ok(match self.kind {
            Kind::Number => Arc::new(Float64Array::new(self.numbers.into(), nulls)),
            Kind::Text => {
                Arc::new(StringArray::try_new(offsets, self.text.into_bytes().into(), nulls)?)
            }
            Kind::Key => Arc::new(UInt32Array::new(self.indices.into(), nulls)),
            Kind::Vector => {
                let items = Arc::new(Float32Array::from(self.values));
                Arc::new(FixedSizeListArray::try_new(
                    vector_item(),
                    self.size as i32,
                    items,
                    nulls,
                )?)
            }
            Kind::Features => {
                // Caches count on an array being no larger than its values.
                self.indices.shrink_to_fit();
                self.values.shrink_to_fit();
                let (indices, values) =
                    (UInt32Array::from(self.indices), Float32Array::from(self.values));
                let items = StructArray::try_new(
                    feature_fields(),
                    vec![Arc::new(indices), Arc::new(values)],
                    None,
                )?;
                Arc::new(ListArray::try_new(feature_item(), offsets, Arc::new(items), None)?)
            }
            Kind::Other => new_null_array(&DataType::Null, rows),
        })
    }

    fn nulls(&self, rows: usize) -> Option<NullBuffer> {
        let valid = match self.kind {
            Kind::Number => BooleanBuffer::collect_bool(rows, |row| !self.numbers[row].is_nan()),
            _ if self.missing.is_empty() => return None,
            _ => all_but(&self.missing, rows),
        };
        Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0)
    }
}

/// A mask of `rows` in which only the `excluded` ones are false.
pub(crate) fn all_but(excluded: &[usize], rows: usize) -> BooleanBuffer {
    let mut mask = vec![true; rows];
    excluded.iter().for_each(|&row| mask[row] = false);
    mask.into()
}
