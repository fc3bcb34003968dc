//! All that makes a model what it is.

use mlkit_learner::{Binary, Linear, LinearSettings, OneAgainstAll, StackSettings};
use serde::{Deserialize, Serialize};

use crate::{LabelFormat, Result, TextSettings};

/// What a model reads, solves and how it learns. A saved model holds all of it.
///
/// The defaults are Vowpal Wabbit's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How text becomes features.
    pub text: TextSettings,
    /// The base learner.
    pub linear: LinearSettings,
    /// What stands on the base learner.
    pub task: Task,
}

/// What a model predicts, and so the reductions that it has and the labels that it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Task {
    /// A number.
    #[default]
    Regression,
    /// 1 or -1.
    Binary,
    /// One of several classes.
    #[doc(alias = "oaa")]
    OneAgainstAll {
        /// How many there are.
        classes: u32,
        /// The first one's number. With none, it is 1 unless a 0 comes before the last class does.
        indexing: Option<Indexing>,
        /// What is said of each example. Each run chooses anew, so it is not saved.
        #[serde(skip)]
        output: ClassOutput,
    },
}

/// The number of the first class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Indexing {
    /// Classes run from 0.
    Zero = 0,
    /// Classes run from 1.
    One = 1,
}

/// What a model of classes says of an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassOutput {
    /// The class that scores highest.
    #[default]
    Class,
    /// The score of each class.
    Scores,
    /// The probability of each class.
    Probabilities,
}

impl Task {
    /// How this task's labels are written.
    pub fn label_format(self) -> LabelFormat {
        match self {
            Self::Regression | Self::Binary => LabelFormat::Simple,
            Self::OneAgainstAll { .. } => LabelFormat::Multiclass,
        }
    }
}

impl Settings {
    /// The learner's layers.
    ///
    /// # Errors
    ///
    /// If a layer has no JSON form.
    pub fn stack(&self) -> Result<StackSettings> {
        let base = StackSettings::new::<Linear>(&self.linear)?;
        Ok(match self.task {
            Task::Regression => base,
            Task::Binary => base.then(&Binary)?,
            Task::OneAgainstAll { classes, output: ClassOutput::Probabilities, .. } => {
                base.then(&OneAgainstAll::new(classes).probabilities())?
            }
            Task::OneAgainstAll { classes, .. } => {
                base.then(&OneAgainstAll::new(classes).scores())?
            }
        })
    }
}
