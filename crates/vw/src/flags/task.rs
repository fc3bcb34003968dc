//! The flags that say what is predicted.

use clap::{Args, value_parser};
use mlkit_learner::Link;

use super::usage;
use crate::{ClassOutput, Indexing, Result, Settings, Task};

#[derive(Args)]
#[command(next_help_heading = "Tasks", rename_all = "snake_case")]
pub(super) struct TaskFlags {
    /// Predict 1 or -1, and count mistakes as the loss
    #[arg(long, conflicts_with = "oaa")]
    binary: bool,
    /// Predict one of K classes, each against all the others
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    oaa: Option<u32>,
    /// The number of the first class [default: 1, unless a 0 comes before a K]
    #[arg(long, value_name = "0|1", value_parser = value_parser!(u8).range(0..=1))]
    indexing: Option<u8>,
    /// Give the probability of each class; use the logistic loss
    #[arg(long)]
    probabilities: bool,
    /// Give the score of each class
    #[arg(long)]
    scores: bool,
}

impl TaskFlags {
    pub(super) fn apply(self, Settings { task, linear, .. }: &mut Settings) -> Result<()> {
        let saved = if let Task::OneAgainstAll { indexing, .. } = *task { indexing } else { None };
        if self.binary {
            *task = Task::Binary;
        } else if let Some(classes) = self.oaa {
            *task = Task::OneAgainstAll { classes, indexing: saved, output: ClassOutput::Class };
        }

        let Task::OneAgainstAll { indexing, output, .. } = task else {
            let is_misplaced = self.probabilities || self.scores || self.indexing.is_some();
            let misplaced = || usage("--probabilities, --scores and --indexing need --oaa");
            return if is_misplaced { Err(misplaced()) } else { Ok(()) };
        };
        let given =
            self.indexing.map(|first| if first == 0 { Indexing::Zero } else { Indexing::One });
        *indexing = given.or(saved);
        if self.probabilities {
            (*output, linear.link) = (ClassOutput::Probabilities, Link::Identity);
        } else if self.scores {
            *output = ClassOutput::Scores;
        }
        Ok(())
    }
}
