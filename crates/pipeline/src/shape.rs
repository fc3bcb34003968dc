//! What columns hold, as far as steps care, and how that is spelled in an Arrow schema.

use std::fmt;
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The key under which a field's metadata keeps its [`Detail`].
const DETAIL_KEY: &str = "mlkit";

/// The sort of value that a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Any Arrow number, read and written as `f64`. NaN is a missing value.
    Number,
    /// Any Arrow string. Booleans, dates and times are read as their text.
    Text,
    /// An index into [`Detail::labels`], as `u32`.
    Key,
    /// A fixed count of numbers, written as `f32`.
    Vector,
    /// A sparse vector: offsets, `u32` indices and `f32` values.
    Features,
    /// Anything else. It passes through a chain, but no step reads it.
    Other,
}

impl Kind {
    /// The kind of an Arrow column.
    pub fn of(field: &Field) -> Self {
        match field.data_type() {
            DataType::UInt32 if field.metadata().contains_key(DETAIL_KEY) => Self::Key,
            other => Self::of_type(other),
        }
    }

    fn of_type(data_type: &DataType) -> Self {
        match data_type {
            DataType::Dictionary(_, values) => Self::of_type(values),
            DataType::FixedSizeList(item, _) if item.data_type().is_numeric() => Self::Vector,
            DataType::List(item) if item.data_type() == feature_item().data_type() => {
                Self::Features
            }
            DataType::Null => Self::Number,
            other if other.is_numeric() => Self::Number,
            DataType::Boolean => Self::Text,
            other if other.is_string() || other.is_temporal() => Self::Text,
            _ => Self::Other,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "numbers",
            Self::Text => "text",
            Self::Key => "keys",
            Self::Vector => "vectors",
            Self::Features => "features",
            Self::Other => "values that no step reads",
        })
    }
}

/// A column's name and kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// The name by which steps find the column.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// What only fitting reveals; empty before that.
    #[serde(default, skip_serializing_if = "Detail::is_empty")]
    pub detail: Detail,
}

/// The size of a key, vector or features column, and what its positions stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    /// The count of keys, the length of a vector, or one more than the highest feature index.
    pub size: usize,
    /// The text of each key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The columns that consecutive runs of features came from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

/// A run of features that came from one column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The column's name.
    pub column: String,
    /// The length of the run.
    pub size: usize,
    /// How its features relate, which a learner may make use of.
    pub layout: Layout,
}

/// How the features of a [`Part`] relate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// A row has any of them, with any values.
    Free,
    /// A row has one of them.
    OneOf,
    /// A row has one of them, and each lies within the one at this position, if any.
    Nested(Vec<Option<u32>>),
}

impl Detail {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Column {
    /// A column with no detail.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, detail: Detail::default() }
    }

    /// A column of vectors or features of a known size.
    pub fn sized(name: impl Into<String>, kind: Kind, size: usize) -> Self {
        Self { detail: Detail { size, ..Detail::default() }, ..Self::new(name, kind) }
    }

    /// A column of keys that stand for `labels`.
    pub fn keys(name: impl Into<String>, labels: Vec<String>) -> Self {
        let detail = Detail { size: labels.len(), labels, parts: Vec::new() };
        Self { detail, ..Self::new(name, Kind::Key) }
    }

    /// A column of features made of `parts`, end to end.
    pub fn features(name: impl Into<String>, parts: Vec<Part>) -> Self {
        let size = parts.iter().map(|part| part.size).sum();
        Self {
            detail: Detail { size, labels: Vec::new(), parts },
            ..Self::new(name, Kind::Features)
        }
    }

    /// The Arrow field of this column when a step or loader writes it.
    pub fn to_field(&self) -> Field {
        let data_type = match self.kind {
            Kind::Number => DataType::Float64,
            Kind::Text => DataType::Utf8,
            Kind::Key => DataType::UInt32,
            Kind::Vector => DataType::FixedSizeList(vector_item(), self.detail.size as i32),
            Kind::Features => DataType::List(feature_item()),
            Kind::Other => DataType::Null,
        };
        let mut field = Field::new(&self.name, data_type, true);
        if matches!(self.kind, Kind::Key | Kind::Features) {
            let detail = serde_json::to_string(&self.detail).expect("a detail is plain data");
            field.metadata_mut().insert(DETAIL_KEY.to_owned(), detail);
        }
        field
    }
}

impl From<&Field> for Column {
    fn from(field: &Field) -> Self {
        let stored =
            field.metadata().get(DETAIL_KEY).and_then(|json| serde_json::from_str(json).ok());
        let (name, kind) = (field.name().clone(), Kind::of(field));
        match field.data_type() {
            DataType::FixedSizeList(_, size) => Self::sized(name, kind, *size as usize),
            _ => Self { name, kind, detail: stored.unwrap_or_default() },
        }
    }
}

pub(crate) fn vector_item() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Float32, true))
}

pub(crate) fn feature_fields() -> Fields {
    let index = Field::new("index", DataType::UInt32, false);
    Fields::from(vec![index, Field::new("value", DataType::Float32, false)])
}

pub(crate) fn feature_item() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Struct(feature_fields()), false))
}

/// The columns of some data, which are known before any row is read.
#[doc(alias = "SchemaShape")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape(Vec<Column>);

impl Shape {
    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.0
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|column| column.name.as_str())
    }

    /// The position of a column.
    ///
    /// # Errors
    ///
    /// If there is none of that name; the error says that it was `needed_by` someone.
    pub fn index_of(&self, name: &str, needed_by: &str) -> Result<usize> {
        let position = self.names().position(|other| other == name);
        position.ok_or_else(|| Error::missing_column(needed_by, name, self.names()))
    }

    /// The Arrow schema of these columns when a step or loader writes them.
    pub fn to_schema(&self) -> Schema {
        Schema::new(self.0.iter().map(Column::to_field).collect::<Fields>())
    }
}

impl From<&Schema> for Shape {
    fn from(schema: &Schema) -> Self {
        schema.fields().iter().map(|field| Column::from(field.as_ref())).collect()
    }
}

impl FromIterator<Column> for Shape {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        Self(columns.into_iter().collect())
    }
}
