//! What a model says about itself.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Quality, Task};

/// What a model was trained on, how, and how good it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The name of the data. It is not saved, so that a model depends on its rows alone.
    #[serde(skip)]
    pub source: String,
    /// The labelled rows, all of which the model learned from.
    pub rows: u64,
    /// The rows that were left out for having no label.
    #[serde(skip)]
    pub unlabelled_rows: u64,
    /// The rows that could not be read, and were skipped as was asked.
    #[serde(skip)]
    pub bad_rows: u64,
    /// The share of rows that repeat another's inputs, if that is more than chance explains. Of large
    /// data, this is the share in a sample.
    pub repeated_share: f64,
    /// The column that is predicted.
    pub label: String,
    /// What sort of label it is.
    pub task: Task,
    /// The classes, in the order of their probabilities. Of two, the second is the positive one.
    pub classes: Vec<ClassCount>,
    /// The mean of a label that is a number.
    pub label_mean: f64,
    /// Every other column, in the order of the table.
    pub columns: Vec<ColumnSummary>,
    /// The pairs of columns that have a joint effect.
    pub pairs: Vec<[String; 2]>,
    /// How the weights were learned.
    pub method: Method,
    /// The seed of the sample, the splits and the shuffles.
    pub seed: u64,
    /// Which rows the quality was measured on, in a few words.
    pub held_back: String,
    /// The quality on rows that had no part in the measured model or its settings, unless there were
    /// too few rows to hold any back.
    pub quality: Option<Quality>,
    /// The columns that all but give the label away by themselves.
    pub leaks: Vec<String>,
}

impl Summary {
    /// The column of row weights, if there was one.
    pub fn weight(&self) -> Option<&str> {
        self.columns
            .iter()
            .find(|column| column.role == Role::Weight)
            .map(|column| column.name.as_str())
    }

    /// The columns that are used, from the one that matters most.
    pub fn by_importance(&self) -> Vec<&ColumnSummary> {
        let mut used: Vec<_> = self.columns.iter().filter(|column| column.role.is_used()).collect();
        used.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        used
    }
}

/// A class, and how many rows have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassCount {
    /// The label, as it is most often spelled.
    pub name: String,
    /// Its rows.
    pub rows: u64,
}

/// How a column is used, and what it does to the score.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// What it was taken for.
    pub role: Role,
    /// The root mean square of its contribution to a row's score, as a share of all columns'.
    pub importance: f64,
    /// Its contribution by its value, if it is among the 50 columns that matter most.
    pub effect: Option<Effect>,
    /// Whether some training rows had no value there. Of large data, this goes by a sample.
    pub has_gaps: bool,
}

impl ColumnSummary {
    pub(crate) fn new(name: String, role: Role) -> Self {
        Self { name, role, importance: 0.0, effect: None, has_gaps: false }
    }
}

/// What a column was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A quantity: scaled, and in nested bins.
    Number,
    /// One of some values.
    Category {
        /// How many there are. Of large data, this is the count in a sample.
        values: usize,
    },
    /// Words and their parts.
    Text,
    /// A trend, and parts of the calendar.
    Date,
    /// Numbers, with some other text as categories.
    Mixed,
    /// How much each row counts.
    Weight,
    /// Nothing that the model uses.
    LeftOut(LeftOut),
}

impl Role {
    /// Whether predictions depend on the column.
    pub fn is_used(self) -> bool {
        !matches!(self, Self::Weight | Self::LeftOut(_))
    }
}

/// Why a column is not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LeftOut {
    /// A setting said so.
    Asked,
    /// It has no values.
    Empty,
    /// It has one value.
    Constant,
    /// Its codes are all different.
    Id,
    /// It counts the rows.
    RowNumber,
    /// Rows are held back by it, so the model must do without.
    Group,
    /// It holds neither numbers nor text.
    Unreadable,
    /// It is a field of shards that holds bytes, such as an image.
    Binary,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "a number",
            Self::Category { .. } => "a category",
            Self::Text => "text",
            Self::Date => "a date",
            Self::Mixed => "a number or other text",
            Self::Weight => "the row's weight",
            Self::LeftOut(LeftOut::Asked) => "ignored",
            Self::LeftOut(LeftOut::Empty) => "empty",
            Self::LeftOut(LeftOut::Constant) => "always the same",
            Self::LeftOut(LeftOut::Id) => "a row id",
            Self::LeftOut(LeftOut::RowNumber) => "a row number",
            Self::LeftOut(LeftOut::Group) => "the group",
            Self::LeftOut(LeftOut::Unreadable) => "neither numbers nor text",
            Self::LeftOut(LeftOut::Binary) => "binary",
        })
    }
}

/// A column's mean contribution to the score, for groups of its values.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// Among over two classes, the one whose score is shown: that which the column moves most.
    pub class: Option<String>,
    /// Ranges of numbers or dates in order, the commonest categories, or the most telling words.
    pub points: Vec<EffectPoint>,
}

/// A group of values in an [`Effect`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EffectPoint {
    /// The category or the word; of a range, its middle value; or `(missing)`.
    pub value: String,
    /// Where a range lies: its middle number, or that date in days since 1970.
    pub position: Option<f64>,
    /// The share of rows in the group.
    pub share: f64,
    /// Their mean contribution, in the label's unit or in log-odds.
    pub contribution: f64,
}

/// How a model's weights were learned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Solved to the optimum of a penalised loss.
    Batch {
        /// The passes that this took.
        passes: u32,
        /// The factor by which held-back rows changed the penalties that the others suggested.
        penalty: f64,
    },
    /// With the online update.
    Online {
        /// The passes over the rows.
        passes: u32,
        /// The rate of the adaptive update.
        learning_rate: f32,
    },
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (how, passes) = match *self {
            Self::Batch { passes, .. } => ("solved", passes),
            Self::Online { passes, .. } => ("learned online", passes),
        };
        write!(f, "{how} in {passes} {}", if passes == 1 { "pass" } else { "passes" })
    }
}
