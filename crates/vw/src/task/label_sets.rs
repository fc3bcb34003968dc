//! Models that give an example any number of classes.

use std::marker::PhantomData;

use mlkit_learner::prediction::{ActionProbs, Multilabels, Scalars};
use mlkit_learner::problem::{LabelProbabilities, LabelSet, LikelyLabels};
use mlkit_learner::{Outcome, Problem, Tally, Totals};

use super::lists::{write_actions, write_list};
use super::{Admitted, Dialect, Made, amend, unsuitable};
use crate::report::{General, Log, end_line, write_whole};
use crate::{Answer, Label, Settings, Task};

/// A problem whose labels are sets of classes.
pub(super) trait OverSets: Problem<Label = Vec<u32>> + Send + Sync {
    fn answer(prediction: &Self::Prediction, with_probabilities: bool) -> Answer;
}

impl OverSets for LabelSet {
    fn answer(prediction: &Multilabels, _: bool) -> Answer {
        Answer::Multilabels(prediction.0.clone())
    }
}

impl OverSets for LabelProbabilities {
    fn answer(prediction: &Scalars, _: bool) -> Answer {
        Answer::Scalars(prediction.scores.clone())
    }
}

impl OverSets for LikelyLabels {
    fn answer(ActionProbs(classes): &ActionProbs, with_probabilities: bool) -> Answer {
        match with_probabilities {
            true => Answer::ActionProbs(classes.clone()),
            false => Answer::Multilabels(classes.iter().map(|each| each.action).collect()),
        }
    }
}

pub(super) struct LabelSets<P> {
    task: Task,
    /// The classes that were missed or wrong, in the examples that were learned from and in those
    /// held out.
    mismatches: [Tally; 2],
    problem: PhantomData<P>,
}

impl<P> LabelSets<P> {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { task: settings.task, mismatches: Default::default(), problem: PhantomData }
    }
}

impl<P: OverSets> Dialect for LabelSets<P> {
    type Problem = P;

    fn admit(&mut self, label: &Label, _: &mut Log<'_>) -> Admitted<Self> {
        let (Label::Classes(classes), Some(count)) = (label, self.task.classes()) else {
            return unsuitable();
        };
        match classes.last() {
            Some(&last) if last >= count => {
                Err(format!("the class {last} is not from 0 to {}", count - 1))
            }
            _ => Ok(Some(classes.to_vec())),
        }
    }

    /// With a probability for each class, Vowpal Wabbit's loss is that of predicting no class.
    fn account(&mut self, outcome: &Outcome<'_, P>, totals: &mut Totals) -> f64 {
        let Some(label) = outcome.label else { return 0.0 };
        let wrong = P::loss(label, outcome.prediction, None).unwrap_or_default();
        if matches!(self.task, Task::Multilabel { probabilities: true, .. }) {
            amend(outcome, totals, label.len() as f32 - wrong);
        }
        let tally = &mut self.mismatches[usize::from(outcome.held_out)];
        tally.loss += f64::from(wrong);
        tally.labelled_importance += 1.0;
        0.0
    }

    fn write(&self, Made { prediction, tag, .. }: Made<'_, P::Prediction>, out: &mut Vec<u8>) {
        match self.answer(prediction) {
            Answer::ActionProbs(classes) => write_actions(classes, out),
            Answer::Scalars(probabilities) => {
                write_list((0..).zip(probabilities), b' ', out, |(class, probability), out| {
                    write_whole(class, out);
                    out.push(b':');
                    General(probability).write(out);
                });
                end_line(tag, out);
                out.push(b' ');
            }
            Answer::Multilabels(classes) => {
                write_list(classes, b',', out, write_whole);
                out.push(b' ');
            }
            _ => {}
        }
        end_line(tag, out);
    }

    fn answer(&self, prediction: &P::Prediction) -> Answer {
        P::answer(prediction, matches!(self.task, Task::LabelTree { probabilities: true, .. }))
    }

    fn summary(&self, validates: bool) -> Vec<String> {
        let loss = self.mismatches[usize::from(validates)].average_loss();
        loss.iter().map(|loss| format!("hamming loss = {loss:.6}")).collect()
    }
}
