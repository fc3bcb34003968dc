//! What a step reads and writes, stated before it sees any data.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Column, Kind};

/// The kinds of column that a step can read in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Accept {
    /// One kind.
    Only(Kind),
    /// Text, numbers or keys, to be read with [`Value::with_category`](crate::Value::with_category).
    Category,
    /// Numbers, vectors or features.
    Numeric,
    /// Any kind but [`Kind::Other`].
    Any,
}

impl Accept {
    /// Whether a column of `kind` will do.
    pub fn allows(self, kind: Kind) -> bool {
        match self {
            Self::Only(only) => kind == only,
            Self::Category => matches!(kind, Kind::Text | Kind::Number | Kind::Key),
            Self::Numeric => matches!(kind, Kind::Number | Kind::Vector | Kind::Features),
            Self::Any => kind != Kind::Other,
        }
    }
}

impl From<Kind> for Accept {
    fn from(kind: Kind) -> Self {
        Self::Only(kind)
    }
}

impl fmt::Display for Accept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Only(kind) => kind.fmt(f),
            Self::Category => f.write_str("text, numbers or keys"),
            Self::Numeric => f.write_str("numbers, vectors or features"),
            Self::Any => f.write_str("text, numbers, keys, vectors or features"),
        }
    }
}

/// A change to which names the columns go by. No value is touched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Naming {
    Select(Vec<String>),
    Drop(Vec<String>),
    Copy { from: String, to: String },
}

/// The columns that a step reads and writes. A written column hides an earlier one of its name.
///
/// From plans alone, a chain checks names and kinds, finds the steps that can share a scan, and
/// skips the work that no wanted column depends on.
///
/// ```
/// use mlkit_pipeline::{Column, Kind, Plan};
///
/// let plan = Plan::new().reads(["price", "area"], Kind::Number).writes(Column::new("rate", Kind::Number));
/// assert!(plan.inputs().eq(["price", "area"]));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Plan {
    pub(crate) reads: Vec<(String, Accept)>,
    pub(crate) labels: Vec<(String, Accept)>,
    pub(crate) writes: Vec<Column>,
    pub(crate) column_wise: bool,
    pub(crate) filters: bool,
    pub(crate) naming: Option<Naming>,
}

impl Plan {
    /// A plan that reads and writes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// A plan that replaces each of some number columns, independently of the others.
    pub fn in_place(columns: impl IntoIterator<Item: Into<String>>) -> Self {
        let plan = Self::new().reads(columns, Kind::Number);
        let writes = plan.inputs().map(|name| Column::new(name, Kind::Number)).collect();
        Self { writes, column_wise: true, ..plan }
    }

    /// Adds columns that the step reads.
    pub fn reads(
        mut self,
        columns: impl IntoIterator<Item: Into<String>>,
        accept: impl Into<Accept>,
    ) -> Self {
        let accept = accept.into();
        self.reads.extend(columns.into_iter().map(|name| (name.into(), accept)));
        self
    }

    /// Adds a column that only fitting reads, such as a label or a row weight. Fitting finds it after
    /// those of [`reads`](Self::reads).
    ///
    /// State it in the fitted step's plan too. Steps that merely prepare such columns then drop out
    /// of scoring by themselves.
    pub fn learns_from(mut self, column: impl Into<String>, accept: impl Into<Accept>) -> Self {
        self.labels.push((column.into(), accept.into()));
        self
    }

    /// Adds a column that the step writes.
    pub fn writes(mut self, column: Column) -> Self {
        self.writes.push(column);
        self
    }

    /// Says that the step may [drop rows](crate::Output::drop_row).
    pub fn filters(self) -> Self {
        Self { filters: true, ..self }
    }

    /// The names of the columns that the step reads.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.reads.iter().map(|(name, _)| name.as_str())
    }

    /// The columns that the step writes.
    pub fn outputs(&self) -> &[Column] {
        &self.writes
    }

    /// The positions among the reads that the `write`th written column depends on.
    pub(crate) fn sources_of(&self, write: usize) -> std::ops::Range<usize> {
        if self.column_wise { write..write + 1 } else { 0..self.reads.len() }
    }
}
