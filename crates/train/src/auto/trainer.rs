//! The settings of a training, all of which have a default but the label.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use mlkit_pipeline::Data;
use serde::{Deserialize, Serialize};

use super::{Census, load, run};
use crate::{DateOrder, Files, Model, Result};

/// What sort of label is learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// One of some classes.
    Classification,
    /// Any of some classes, which a label names with white space between them. Each class has a
    /// probability of its own.
    Multilabel,
    /// A number.
    Regression,
}

/// How a column is to be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    /// As a quantity.
    Number,
    /// As one of some values that have no order.
    Category,
    /// As words and their parts.
    Text,
    /// As a date, a time of day, or both.
    Date,
    /// Not at all.
    Ignore,
}

/// Which rows a model's quality is measured on.
#[derive(Clone, Debug, Default)]
pub enum Holdout {
    /// Rows drawn at random. Each class gives its share, unless rows repeat: those stay together.
    #[default]
    Random,
    /// All the rows of some values of this column, which is then not learned from.
    ByGroup(String),
    /// The latest rows by this column of numbers or dates.
    ByTime(String),
    /// The rows of other files, which are never learned from.
    Validation(Box<Files>),
}

/// What a training is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The first scan, which has come this far.
    Reading {
        /// The rows so far.
        rows: u64,
    },
    /// Choosing settings on held-back rows.
    Choosing,
    /// Learning the final model.
    Learning {
        /// The rows that it learns from.
        rows: u64,
    },
}

type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

/// Trains a [`Model`] to predict one column of a table from the others.
///
/// The same rows and seed give the same model, from any format and on any number of threads.
#[derive(Clone)]
#[must_use]
pub struct Trainer {
    pub(super) label: String,
    pub(super) task: Option<Task>,
    /// Whether a label names classes with white space between them, be it one or several.
    pub(super) splits_labels: bool,
    pub(super) types: Vec<(String, ColumnType)>,
    pub(super) weight: Option<String>,
    pub(super) holdout: Holdout,
    pub(super) passes: Option<NonZeroU32>,
    pub(super) seed: u64,
    pub(super) date_order: Option<DateOrder>,
    pub(super) census: Option<Arc<Census>>,
    pub(super) on_progress: OnProgress,
}

impl Trainer {
    /// Learns the column `label`. Rows in which it is missing are left out, and counted.
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            task: None,
            splits_labels: false,
            types: Vec::new(),
            weight: None,
            holdout: Holdout::Random,
            passes: None,
            seed: 0,
            date_order: None,
            census: None,
            on_progress: Arc::new(|_| {}),
        }
    }

    /// Sets the task. By default text, two values and a few whole numbers are classes, and a
    /// fastText file in which some line has several labels is [`Task::Multilabel`].
    pub fn task(self, task: Task) -> Self {
        Self { task: Some(task), splits_labels: task == Task::Multilabel, ..self }
    }

    /// Sets how a column is used. By default its values tell.
    pub fn column(mut self, name: impl Into<String>, column_type: ColumnType) -> Self {
        self.types.push((name.into(), column_type));
        self
    }

    /// Has each row count in proportion to a column of numbers. Scoring does not need it.
    pub fn weight(self, column: impl Into<String>) -> Self {
        Self { weight: Some(column.into()), ..self }
    }

    /// Sets the rows that quality is measured on. The default is [`Holdout::Random`].
    pub fn holdout(self, holdout: Holdout) -> Self {
        Self { holdout, ..self }
    }

    /// Makes exactly this many passes with the online update, and searches no settings.
    pub fn passes(self, passes: NonZeroU32) -> Self {
        Self { passes: Some(passes), ..self }
    }

    /// Sets the seed of the sample, the splits and the shuffles. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Says that the rows to fit on are a uniform sample of those that `census` counted. The classes
    /// and scales are then those of all the rows. See [`parts`](crate::parts).
    pub fn with_census(self, census: Census) -> Self {
        Self { census: Some(Arc::new(census)), ..self }
    }

    /// Calls back as the training goes on.
    pub fn on_progress(self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(callback), ..self }
    }

    /// Trains on files. Memory is bounded, whatever their size.
    ///
    /// # Errors
    ///
    /// If the files cannot be read, a column that a setting names is not there, the label has fewer
    /// than two values, or no column is fit to learn from.
    pub fn fit(&self, files: &Files) -> Result<Model> {
        load::fit(self, files)
    }

    /// Trains on any data, such as Arrow batches in memory.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit).
    pub fn fit_data(&self, data: &Data) -> Result<Model> {
        let survey = super::survey::Survey::of(self, data, "the data")?;
        run::fit(self, data, &survey, None)
    }

    /// Every setting that names a column, but for the types, with what that column is.
    pub(super) fn special_columns(&mut self) -> impl Iterator<Item = (&mut String, &'static str)> {
        let split = match &mut self.holdout {
            Holdout::ByGroup(column) => Some((column, "the group")),
            Holdout::ByTime(column) => Some((column, "the time")),
            Holdout::Random | Holdout::Validation(_) => None,
        };
        [(&mut self.label, "the label")]
            .into_iter()
            .chain(self.weight.iter_mut().map(|column| (column, "the weight")))
            .chain(split)
    }
}

impl fmt::Debug for Trainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer")
            .field("label", &self.label)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
