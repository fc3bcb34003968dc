//! What differs between kinds of model: the labels that they accept, and how their results look.
//!
//! A new kind is a [`Task`] variant, a file here, and an arm of [`start`].

mod classes;
mod numbers;

use classes::Classes;
use mlkit_learner::problem::{ClassProbabilities, ClassScores};
use mlkit_learner::{Outcome, Problem, Totals};
use numbers::Numbers;

use crate::report::Log;
use crate::run::{Trainer, Worker};
use crate::{ClassOutput, Input, Job, Label, Result, Task};

pub(crate) type LabelOf<D> = <<D as Dialect>::Problem as Problem>::Label;
pub(crate) type PredictionOf<D> = <<D as Dialect>::Problem as Problem>::Prediction;

/// Stands between the files and a learner of one problem.
pub(crate) trait Dialect: 'static {
    type Problem: Problem;

    /// Runs before each example.
    fn start_example(&mut self) {}

    /// The label as the learner takes it, or a sentence on why it does not.
    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Result<LabelOf<Self>, String>;

    /// Notes a labelled example that `totals` include. Gives what it adds to the sum of labels.
    fn account(&mut self, outcome: &Outcome<'_, Self::Problem>, totals: &mut Totals) -> f64;

    /// Writes the prediction, as `-p` has it.
    fn write_prediction(&self, prediction: &PredictionOf<Self>, out: &mut Vec<u8>);

    /// Writes the scores behind the prediction, as `-r` has them.
    fn write_raw(&self, prediction: &PredictionOf<Self>, out: &mut Vec<u8>);

    /// The score of a sub-problem, for an audit.
    fn score(&self, prediction: &PredictionOf<Self>, sub: usize) -> f32;

    /// The label's cell in the progress table.
    fn label_cell(&self, label: &LabelOf<Self>) -> String;

    /// The prediction's cell in the progress table.
    fn prediction_cell(&self, prediction: &PredictionOf<Self>) -> String;

    /// Its own lines of the closing summary.
    fn summary(&self, validates: bool) -> Vec<String>;

    /// Writes what the data has settled into the task that is to be saved.
    fn settle(&self, _task: &mut Task) {}
}

/// Sets a job to work, in the dialect of its task.
pub(crate) fn start(job: Job, input: &Input) -> Result<Box<dyn Worker>> {
    fn boxed<D: Dialect>(dialect: D, job: Job, input: &Input) -> Result<Box<dyn Worker>> {
        Ok(Box::new(Trainer::new(dialect, job, input)?))
    }
    match job.settings.task {
        Task::Regression | Task::Binary => boxed(Numbers::new(&job.settings), job, input),
        Task::OneAgainstAll { classes, indexing, output } => {
            let may_guess = !job.test_only;
            if output == ClassOutput::Probabilities {
                let dialect =
                    Classes::<ClassProbabilities>::new(classes, indexing, output, may_guess);
                return boxed(dialect, job, input);
            }
            boxed(Classes::<ClassScores>::new(classes, indexing, output, may_guess), job, input)
        }
    }
}
