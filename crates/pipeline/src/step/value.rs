//! The values that steps read and write.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, UInt32Type};

use crate::Kind;

/// One cell of one row.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Value<'a> {
    /// An empty cell, in a column of any kind.
    #[default]
    Missing,
    /// A number that is not NaN.
    Number(f64),
    /// Some text.
    Text(&'a str),
    /// An index into a column's labels.
    Key(u32),
    /// A dense vector.
    Vector(&'a [f32]),
    /// A sparse vector.
    Features(Features<'a>),
}

impl<'a> Value<'a> {
    /// The kind of column that holds this value, unless it is missing.
    pub fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Missing => return None,
            Self::Number(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::Key(_) => Kind::Key,
            Self::Vector(_) => Kind::Vector,
            Self::Features(_) => Kind::Features,
        })
    }

    /// The number, if it is one.
    #[inline]
    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The text, if it is some.
    #[inline]
    pub fn text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The key, if it is one.
    #[inline]
    pub fn key(self) -> Option<u32> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    /// The dense vector, if it is one.
    #[inline]
    pub fn vector(self) -> Option<&'a [f32]> {
        if let Self::Vector(vector) = self { Some(vector) } else { None }
    }

    /// Calls `read` with the value as the name of a category, so that the number 7 and the text `7`
    /// are the same.
    #[inline(always)]
    pub fn with_category<T>(self, read: impl FnOnce(Option<&str>) -> T) -> T {
        let (mut digits, spelled);
        read(match self {
            Self::Text(text) => Some(text),
            Self::Key(key) => {
                digits = itoa::Buffer::new();
                Some(digits.format(key))
            }
            Self::Number(number) if number == number as i32 as f64 => {
                digits = itoa::Buffer::new();
                Some(digits.format(number as i32))
            }
            Self::Number(number) => {
                spelled = number.to_string();
                Some(&spelled)
            }
            Self::Missing | Self::Vector(_) | Self::Features(_) => None,
        })
    }
}

impl From<f64> for Value<'_> {
    #[inline]
    fn from(number: f64) -> Self {
        if number.is_nan() { Self::Missing } else { Self::Number(number) }
    }
}

impl From<i32> for Value<'_> {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// One row of a features column. Both slices have the same length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features<'a> {
    /// Where each value lies. They need not be sorted, and one may come twice.
    pub indices: &'a [u32],
    /// The values.
    pub values: &'a [f32],
}

impl Features<'_> {
    /// Each index with its value.
    pub fn iter(&self) -> impl Iterator<Item = (u32, f32)> {
        self.indices.iter().copied().zip(self.values.iter().copied())
    }
}

/// The rows of a features column, in compressed sparse row form.
#[derive(Clone, Copy, Debug)]
pub struct FeatureRows<'a> {
    /// Where each row starts in the other two slices, and where the last one ends.
    pub offsets: &'a [i32],
    /// The indices of all rows.
    pub indices: &'a [u32],
    /// The values of all rows.
    pub values: &'a [f32],
}

impl<'a> FeatureRows<'a> {
    /// Borrows the buffers of an Arrow array, if it is a features column.
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        let rows = array.as_list_opt::<i32>()?;
        let [indices, values] = rows.values().as_struct_opt()?.columns() else { return None };
        Some(Self {
            offsets: rows.value_offsets(),
            indices: indices.as_primitive_opt::<UInt32Type>()?.values(),
            values: values.as_primitive_opt::<Float32Type>()?.values(),
        })
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> Features<'a> {
        let range = self.offsets[row] as usize..self.offsets[row + 1] as usize;
        Features { indices: &self.indices[range.clone()], values: &self.values[range] }
    }

    /// How many features the rows have in all.
    pub fn feature_count(&self) -> usize {
        (self.offsets[self.offsets.len() - 1] - self.offsets[0]) as usize
    }

    /// Every row, in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Features<'a>> + Clone {
        (0..self.offsets.len() - 1).map(move |row| self.row(row))
    }
}
