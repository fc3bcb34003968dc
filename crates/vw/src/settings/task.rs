//! What a model predicts.

use mlkit_learner::Pick;
use serde::{Deserialize, Serialize};

use super::{Bandit, BanditForm};
use crate::LabelFormat;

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
    /// The probability of 1, against -1.
    Probability,
    /// One of several classes.
    #[doc(alias = "oaa")]
    OneAgainstAll {
        /// How many there are.
        classes: u32,
        /// The first one's number. With none, it is 1 unless a 0 comes before the last class does.
        indexing: Option<Indexing>,
        /// What is said of each example.
        output: ClassOutput,
    },
    /// One of several classes, counted from 1, by matches between them.
    #[doc(alias = "ect")]
    Tournament {
        /// How many there are.
        classes: u32,
        /// How many matches the winner may lose.
        errors: u32,
    },
    /// The cheapest of several classes.
    #[doc(alias = "csoaa")]
    CostSensitive {
        /// How many there are.
        classes: u32,
        /// As for [`OneAgainstAll`](Self::OneAgainstAll).
        indexing: Option<Indexing>,
    },
    /// The cheapest of an event's lines.
    #[doc(alias = "csoaa_ldf", alias = "wap_ldf")]
    Lines {
        /// How they are learned.
        method: LineMethod,
        /// What is said of each event. Scores come as a ranking.
        output: ClassOutput,
    },
    /// The highest-scoring of an event's lines.
    Top {
        /// How many of them.
        count: u32,
    },
    /// Any number of classes, counted from 0.
    #[doc(alias = "multilabel_oaa")]
    Multilabel {
        /// How many there are.
        classes: u32,
        /// Whether it gives the probability of each.
        probabilities: bool,
    },
    /// The same, by a tree.
    #[doc(alias = "plt")]
    LabelTree {
        /// How many classes there are.
        classes: u32,
        /// How many children a node has.
        arity: u32,
        /// Which classes it gives.
        pick: Pick,
        /// Whether it gives their probabilities.
        probabilities: bool,
    },
    /// An action, or a distribution over actions.
    Bandit(Bandit),
    /// The action that each line names, with an estimate of its cost as the loss.
    #[doc(alias = "eval")]
    Judge {
        /// How many actions there are.
        actions: u32,
        /// Whether the estimate is doubly robust.
        doubly_robust: bool,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassOutput {
    /// The best class.
    #[default]
    Class,
    /// The score of each class.
    Scores,
    /// The probability of each class.
    Probabilities,
}

/// How lines that each have a cost are learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineMethod {
    /// Each one's cost.
    Regression,
    /// Whether each is the cheapest.
    Classification,
    /// Which of each two is cheaper.
    AllPairs,
}

impl Task {
    /// How this task's labels are written.
    pub fn label_format(self) -> LabelFormat {
        match self {
            Self::Regression | Self::Binary | Self::Probability => LabelFormat::Simple,
            Self::OneAgainstAll { .. } | Self::Tournament { .. } => LabelFormat::Multiclass,
            Self::CostSensitive { .. } => LabelFormat::Costs,
            Self::Lines { .. } => LabelFormat::CostEvents,
            Self::Top { .. } => LabelFormat::SimpleEvents,
            Self::Multilabel { .. } | Self::LabelTree { .. } => LabelFormat::Multilabel,
            Self::Judge { .. } => LabelFormat::Judged,
            Self::Bandit(bandit) => match bandit.form {
                BanditForm::Events => LabelFormat::BanditEvents,
                BanditForm::Fixed(_) => LabelFormat::Bandit,
                BanditForm::OnClasses(_) => LabelFormat::Multiclass,
                BanditForm::OnCosts(_) => LabelFormat::Costs,
                BanditForm::OnLines => LabelFormat::CostEvents,
                BanditForm::Slots { .. } => LabelFormat::Slots,
                BanditForm::Slates => LabelFormat::Slates,
            },
        }
    }

    /// The number of classes or actions, if it is fixed.
    pub fn classes(self) -> Option<u32> {
        match self {
            Self::OneAgainstAll { classes, .. }
            | Self::Tournament { classes, .. }
            | Self::CostSensitive { classes, .. }
            | Self::Multilabel { classes, .. }
            | Self::LabelTree { classes, .. }
            | Self::Judge { actions: classes, .. } => Some(classes),
            Self::Bandit(bandit) => bandit.form.actions(),
            _ => None,
        }
    }

    pub(crate) fn indexing_mut(&mut self) -> Option<&mut Option<Indexing>> {
        match self {
            Self::OneAgainstAll { indexing, .. } | Self::CostSensitive { indexing, .. } => {
                Some(indexing)
            }
            _ => None,
        }
    }

    pub(crate) fn indexing(mut self) -> Option<Indexing> {
        *self.indexing_mut()?
    }

    /// The same without the choices of output that Vowpal Wabbit leaves to each run.
    pub(crate) fn with_plain_output(mut self) -> Self {
        match &mut self {
            Self::Probability => self = Self::Binary,
            Self::OneAgainstAll { output, .. } => *output = ClassOutput::Class,
            Self::Multilabel { probabilities, .. } => *probabilities = false,
            Self::LabelTree { pick, probabilities, .. } => {
                (*pick, *probabilities) = Default::default()
            }
            _ => {}
        }
        self
    }
}
