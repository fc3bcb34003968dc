//! Models that pick one of several classes.

use std::marker::PhantomData;

use mlkit_learner::problem::{ClassProbabilities, ClassScores};
use mlkit_learner::{Outcome, Problem, Tally, Totals};

use super::Dialect;
use crate::report::{General, Log};
use crate::{ClassOutput, Indexing, Label, Task};

/// A problem whose prediction has a class, and something for each class.
pub(super) trait PerClass: Problem<Label = u32> {
    /// The class, each one's score, and each one's score or probability.
    fn parts(prediction: &Self::Prediction) -> (u32, &[f32], &[f32]);
}

impl PerClass for ClassScores {
    fn parts(prediction: &Self::Prediction) -> (u32, &[f32], &[f32]) {
        (prediction.class, &prediction.scores, &prediction.scores)
    }
}

impl PerClass for ClassProbabilities {
    fn parts(prediction: &Self::Prediction) -> (u32, &[f32], &[f32]) {
        (prediction.class, &prediction.scores, &prediction.probabilities)
    }
}

pub(super) struct Classes<P> {
    classes: u32,
    indexing: Option<Indexing>,
    output: ClassOutput,
    may_guess: bool,
    /// Whether the current example is the one whose label showed that classes run from 0. Its
    /// class was predicted, and is reported, as counted from 1.
    has_just_shifted: bool,
    /// The log losses of the examples that were learned from, and of those held out.
    log_losses: [Tally; 2],
    problem: PhantomData<P>,
}

impl<P: PerClass> Classes<P> {
    pub(super) fn new(
        classes: u32,
        indexing: Option<Indexing>,
        output: ClassOutput,
        may_guess: bool,
    ) -> Self {
        let (has_just_shifted, log_losses, problem) = Default::default();
        Self { classes, indexing, output, may_guess, has_just_shifted, log_losses, problem }
    }

    fn first(&self) -> u32 {
        self.indexing.unwrap_or(Indexing::One) as u32
    }

    fn shown(&self, prediction: &P::Prediction) -> u32 {
        P::parts(prediction).0 + self.first() + u32::from(self.has_just_shifted)
    }

    fn write_each(&self, values: &[f32], out: &mut Vec<u8>) {
        for (class, &value) in (self.first()..).zip(values) {
            if class > self.first() {
                out.push(b' ');
            }
            out.extend_from_slice(itoa::Buffer::new().format(class).as_bytes());
            out.push(b':');
            General(value).write(out);
        }
    }
}

impl<P: PerClass> Dialect for Classes<P> {
    type Problem = P;

    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Result<u32, String> {
        let &Label::Class(class) = label else { return Err("the label is not a class".into()) };
        if self.indexing.is_none() && self.may_guess && class == 0 {
            log.warn(
                "classes are counted from 0 from here on; --indexing 0 says so from the start",
            );
            self.indexing = Some(Indexing::Zero);
            self.has_just_shifted = self.output == ClassOutput::Class;
        } else if self.indexing.is_none() && class == self.classes {
            self.indexing = Some(Indexing::One);
        }
        let (first, last) = (self.first(), self.classes - 1 + self.first());
        class.checked_sub(first).filter(|_| class <= last).ok_or_else(|| {
            format!("the class {class} is not from {first} to {last}; check --oaa and --indexing")
        })
    }

    fn account(&mut self, outcome: &Outcome<'_, P>, totals: &mut Totals) -> f64 {
        let ((class, _, values), importance) =
            (P::parts(outcome.prediction), f64::from(outcome.importance));
        if self.has_just_shifted && class == 0 {
            if outcome.held_out { &mut totals.held_out } else { &mut totals.seen }.loss +=
                importance;
        }
        if let Some(&label) = outcome.label.filter(|_| self.output == ClassOutput::Probabilities) {
            let tally = &mut self.log_losses[usize::from(outcome.held_out)];
            tally.loss -=
                f64::from(values[label as usize].max(f32::MIN_POSITIVE).ln()) * importance;
            tally.labelled_importance += importance;
        }
        0.0
    }

    #[inline]
    fn start_example(&mut self) {
        self.has_just_shifted = false;
    }

    fn write_prediction(&self, prediction: &P::Prediction, out: &mut Vec<u8>) {
        if self.output == ClassOutput::Class {
            out.extend_from_slice(itoa::Buffer::new().format(self.shown(prediction)).as_bytes());
        } else {
            self.write_each(P::parts(prediction).2, out);
        }
    }

    fn write_raw(&self, prediction: &P::Prediction, out: &mut Vec<u8>) {
        out.push(b' ');
        self.write_each(P::parts(prediction).1, out);
    }

    fn score(&self, prediction: &P::Prediction, sub: usize) -> f32 {
        P::parts(prediction).1[sub]
    }

    fn label_cell(&self, label: &u32) -> String {
        (label + self.first()).to_string()
    }

    fn prediction_cell(&self, prediction: &P::Prediction) -> String {
        let ((class, _, values), shown) = (P::parts(prediction), self.shown(prediction));
        if self.output == ClassOutput::Probabilities {
            return format!("{shown}({:2.0}%)", 100.0 * values[class as usize]);
        }
        shown.to_string()
    }

    fn summary(&self, validates: bool) -> Vec<String> {
        let mark = if validates { " h" } else { "" };
        let loss = self.log_losses[usize::from(validates)].average_loss();
        loss.iter().map(|loss| format!("average multiclass log loss = {loss:.6}{mark}")).collect()
    }

    fn settle(&self, task: &mut Task) {
        if let Task::OneAgainstAll { indexing, .. } = task {
            *indexing = self.indexing;
        }
    }
}
