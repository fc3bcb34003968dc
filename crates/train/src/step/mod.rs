//! The learner as a pipeline step, for chains of your own.
//!
//! [`OnlineTrainer`] and [`BatchTrainer`] read a features column and a label: keys to classify, and
//! numbers to regress. Both give a [`Predictor`], which writes [`PREDICTION`] and, for classes,
//! [`PROBABILITIES`].
//!
//! ```
//! use mlkit_pipeline::prelude::*;
//! use mlkit_pipeline::steps::{IndexToLabel, LabelToIndex, TextFeatures};
//! use mlkit_pipeline::table::{Input, Table};
//! use mlkit_train::step::{OnlineTrainer, PREDICTION};
//!
//! let reviews = Input::bytes("reviews", "text,mood\na fine film,good\na dull film,bad\n");
//! let model = Table::new()
//!     .append(LabelToIndex::new("mood", "mood"))
//!     .append(TextFeatures::new("text", "features"))
//!     .append(OnlineTrainer::classify("features", "mood").passes(5))
//!     .append(IndexToLabel::new(PREDICTION, PREDICTION))
//!     .fit(&reviews)?;
//!
//! let mut mapper = model.chain.row_mapper([PREDICTION])?;
//! assert_eq!(mapper.map(&["so dull".into()])?.map(|row| row.get(0)), Some("bad".into()));
//! # Ok::<(), mlkit_pipeline::Error>(())
//! ```

mod batch;
mod classes;
mod incremental;
mod labelled;
mod online;
mod predictor;
mod stack;

use mlkit_learner::batch::Objective;
use mlkit_pipeline::steps::Scaling;
use mlkit_pipeline::{Column, Kind, Plan, Registry};
use serde::{Deserialize, Serialize};

pub use self::batch::BatchTrainer;
pub(crate) use self::batch::terms_of;
pub use self::incremental::{Incremental, Matrix};
pub(crate) use self::labelled::{Labelled, Which, checked_weight, mean_weight};
pub(crate) use self::online::Online;
pub use self::online::OnlineTrainer;
pub use self::predictor::Predictor;
pub(crate) use self::predictor::first_highest;
pub(crate) use self::stack::{Scorer, Stack};
use crate::Task;

/// The column to which a [`Predictor`] writes its number, or the key of its class.
pub const PREDICTION: &str = "prediction";

/// The column to which a [`Predictor`] writes the probability of each class, as a vector.
pub const PROBABILITIES: &str = "probabilities";

/// From this probability on, a row that may have several classes is said to have one.
pub(crate) const LIKELY: f32 = 0.5;

/// The built-in steps of the pipeline, and those of this crate.
pub fn registry() -> Registry {
    let registry = Registry::default().with_loader(predictor::NAME, Predictor::from_bytes);
    crate::pairs::register(crate::prepare::register(registry))
}

/// The columns that a trainer reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub(crate) task: Task,
    pub(crate) features: String,
    pub(crate) label: String,
    pub(crate) weight: Option<String>,
}

impl Columns {
    fn new(task: Task, features: impl Into<String>, label: impl Into<String>) -> Self {
        Self { task, features: features.into(), label: label.into(), weight: None }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        [&self.features, &self.label].into_iter().chain(&self.weight).map(String::as_str)
    }

    /// The plan of a trainer, or given the names of the classes, of its predictor.
    fn plan(&self, classes: &[String]) -> Plan {
        let plan = Plan::new().reads([&self.features], Kind::Features);
        let plan = match self.task {
            Task::Regression => plan
                .learns_from(&self.label, Kind::Number)
                .writes(Column::new(PREDICTION, Kind::Number)),
            task => plan
                .learns_from(
                    &self.label,
                    if task == Task::Multilabel { Kind::Features } else { Kind::Key },
                )
                .writes(Column::keys(PREDICTION, classes.to_vec()))
                .writes(Column::sized(PROBABILITIES, Kind::Vector, classes.len())),
        };
        self.weight.iter().fold(plan, |plan, weight| plan.learns_from(weight, Kind::Number))
    }
}

/// What the learner's scores stand for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    /// One score, which is the standardised label.
    Number(Scaling),
    /// The log-odds of the second of two classes, or else a score for each class.
    Classes(Vec<String>),
    /// The log-odds of each class, of which a row may have several.
    Labels(Vec<String>),
}

impl Target {
    pub(crate) fn classes(&self) -> &[String] {
        if let Self::Classes(classes) | Self::Labels(classes) = self { classes } else { &[] }
    }

    pub(crate) fn is_multilabel(&self) -> bool {
        matches!(self, Self::Labels(_))
    }

    /// Of [`Labels`](Self::Labels), this tells only the count of scores: each has a logistic loss.
    pub(crate) fn objective(&self) -> Objective {
        match self {
            Self::Number(_) => Objective::Squared,
            Self::Classes(classes) if classes.len() == 2 => Objective::Logistic,
            Self::Classes(classes) | Self::Labels(classes) => {
                Objective::Softmax { classes: classes.len() as u32 }
            }
        }
    }
}
