//! What differs between kinds of model: the labels that they accept, and how their results look.
//!
//! A new kind is a [`Task`] variant, a [`Dialect`] here, and an arm of [`start`].

mod bandits;
mod class_names;
mod classes;
mod costs;
mod engine;
mod label_sets;
mod lines;
mod lists;
mod numbers;
mod slots;
mod top;

pub(crate) use bandits::from_zero;
use bandits::{Bandits, Judged};
use classes::Classes;
use costs::Costs;
pub(crate) use engine::{Engine, Refusal};
use label_sets::LabelSets;
use lines::{Lines, SimulatedLines};
use mlkit_learner::problem::*;
use mlkit_learner::{Notes, Outcome, Totals};
use numbers::{Numbers, Probabilities};
use slots::Slots;
use top::TopLines;

use crate::model::Purpose;
use crate::report::Log;
use crate::{Answer, BanditForm, ClassOutput, Label, Result, SavedModel, Settings, Task};

type LabelOf<D> = <<D as Dialect>::Problem as Problem>::Label;
type PredictionOf<D> = <<D as Dialect>::Problem as Problem>::Prediction;

/// A prediction, with what goes with it in the output.
struct Made<'a, Prediction> {
    prediction: &'a Prediction,
    notes: &'a Notes,
    tag: &'a [u8],
}

/// What a dialect makes of a label: the learner's, none if there is nothing to learn from it, or a
/// sentence on why it does not suit.
type Admitted<D> = Result<Option<LabelOf<D>>, String>;

fn unsuitable<T>() -> Result<T, String> {
    Err("the label is of another kind than the model takes".into())
}

/// Stands between the files and a learner of one problem.
trait Dialect: Send + Sync + 'static {
    type Problem: Problem;

    /// Runs before each example, whose shape this is.
    fn start_example(&mut self, _shape: &[u32]) {}

    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Admitted<Self>;

    /// The shape that the latest label gives its example, if not the one that the parser did.
    fn shape(&self) -> Option<&[u32]> {
        None
    }

    /// Notes an example that `totals` include. Gives what it adds to the sum of labels.
    fn account(&mut self, _outcome: &Outcome<'_, Self::Problem>, _totals: &mut Totals) -> f64 {
        0.0
    }

    /// Writes the lines that `-p` has.
    fn write(&self, made: Made<'_, PredictionOf<Self>>, out: &mut Vec<u8>);

    /// Writes the lines that `-r` has: the scores behind the prediction, if it keeps them.
    fn write_raw(&self, made: Made<'_, PredictionOf<Self>>, out: &mut Vec<u8>) {
        self.write(made, out);
    }

    /// The clipped score of a sub-problem, for an audit, if the prediction has it.
    fn score(&self, _prediction: &PredictionOf<Self>, _sub: usize) -> Option<f32> {
        None
    }

    fn answer(&self, prediction: &PredictionOf<Self>) -> Answer;

    /// The prediction's cell in the progress table.
    fn cell(&self, prediction: &PredictionOf<Self>) -> String {
        lists::cell(&self.answer(prediction))
    }

    /// Its own lines of the closing summary.
    fn summary(&self, _validates: bool) -> Vec<String> {
        Vec::new()
    }

    /// Writes what the data has settled into the task that is to be saved.
    fn settle(&self, _task: &mut Task) {}
}

/// Changes the loss that `totals` have for an outcome by so much for each unit of importance.
fn amend<P: Problem>(outcome: &Outcome<'_, P>, totals: &mut Totals, change: f32) {
    let tally = if outcome.held_out { &mut totals.held_out } else { &mut totals.seen };
    tally.loss += f64::from(change) * f64::from(outcome.importance);
}

/// Builds a model, from a saved one if that is given, and sets it to work in its task's dialect.
pub(crate) fn start(
    settings: &Settings,
    saved: Option<&SavedModel>,
    purpose: Purpose,
) -> Result<Box<dyn Engine>> {
    macro_rules! speaking {
        ($dialect:expr) => {
            engine::new($dialect, settings, saved, purpose)
        };
    }
    let learns = purpose == Purpose::Learn;
    match settings.task {
        Task::Regression | Task::Binary => speaking!(Numbers::new(settings)),
        Task::Probability => speaking!(Probabilities(Numbers::new(settings))),
        Task::OneAgainstAll { output: ClassOutput::Probabilities, .. } => {
            speaking!(Classes::<ClassProbabilities>::new(settings, learns))
        }
        Task::OneAgainstAll { .. } => speaking!(Classes::<ClassScores>::new(settings, learns)),
        Task::Tournament { .. } => speaking!(Classes::<Classification>::new(settings, learns)),
        Task::CostSensitive { .. } => speaking!(Costs::new(settings)),
        Task::Lines { output, .. } => speaking!(Lines::new(output)),
        Task::Top { .. } => speaking!(TopLines),
        Task::Multilabel { probabilities: false, .. } => {
            speaking!(LabelSets::<LabelSet>::new(settings))
        }
        Task::Multilabel { .. } => speaking!(LabelSets::<LabelProbabilities>::new(settings)),
        Task::LabelTree { .. } => speaking!(LabelSets::<LikelyLabels>::new(settings)),
        Task::Judge { actions, .. } => speaking!(Judged::new(actions)),
        Task::Bandit(bandit) => match (bandit.form, bandit.exploration) {
            (BanditForm::Events, None) => speaking!(Bandits::<Ranking>::new(bandit)),
            (BanditForm::Events, _) => speaking!(Bandits::<Exploration>::new(bandit)),
            (BanditForm::Fixed(_), None) => speaking!(Bandits::<FixedRanking>::new(bandit)),
            (BanditForm::Fixed(_), _) => speaking!(Bandits::<FixedExploration>::new(bandit)),
            (BanditForm::OnClasses(_), _) => {
                speaking!(Classes::<Classification>::new(settings, learns))
            }
            (BanditForm::OnCosts(_), _) => speaking!(Costs::new(settings)),
            (BanditForm::OnLines, _) => speaking!(SimulatedLines),
            (BanditForm::Slots { .. } | BanditForm::Slates, _) => speaking!(Slots),
        },
    }
}
