//! Models that pick one of several classes.

use std::marker::PhantomData;

use mlkit_learner::problem::{ClassProbabilities, ClassScores, Classification};
use mlkit_learner::{Outcome, Problem, Tally, Totals};

use super::class_names::ClassNames;
use super::lists::write_list;
use super::{Admitted, Dialect, Made, amend, unsuitable};
use crate::report::{General, Log, end_line};
use crate::{Answer, ClassOutput, Label, Settings, Task};

/// A problem whose prediction has a class, and perhaps something for each class.
pub(super) trait PerClass: Problem<Label = u32> + Send + Sync {
    /// The class, each one's score, and each one's score or probability.
    fn parts(prediction: &Self::Prediction) -> (u32, &[f32], &[f32]);
}

impl PerClass for Classification {
    fn parts(prediction: &Self::Prediction) -> (u32, &[f32], &[f32]) {
        (prediction.0, &[], &[])
    }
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
    names: ClassNames,
    output: ClassOutput,
    /// Whether the current example is the one whose label showed that classes run from 0. Its
    /// class was predicted, and is reported, as counted from 1.
    has_just_shifted: bool,
    /// The log losses of the examples that were learned from, and of those held out.
    log_losses: [Tally; 2],
    /// Vowpal Wabbit counts an unlabelled example with scores as a mistake. This is the loss that
    /// has been added so, and the account that has it.
    surcharge: (f64, Tally),
    problem: PhantomData<P>,
}

impl<P: PerClass> Classes<P> {
    pub(super) fn new(settings: &Settings, may_guess: bool) -> Self {
        let output = if let Task::OneAgainstAll { output, .. } = settings.task {
            output
        } else {
            ClassOutput::Class
        };
        let (has_just_shifted, log_losses, surcharge, problem) = Default::default();
        Self {
            names: ClassNames::new(settings, may_guess),
            output,
            has_just_shifted,
            log_losses,
            surcharge,
            problem,
        }
    }

    fn shown(&self, prediction: &P::Prediction) -> u32 {
        P::parts(prediction).0 + u32::from(self.has_just_shifted)
    }

    fn write_each(&self, values: &[f32], out: &mut Vec<u8>) {
        write_list((0..).zip(values), b' ', out, |(class, &value), out| {
            self.names.write(class, out);
            out.push(b':');
            General(value).write(out);
        });
    }
}

impl<P: PerClass> Dialect for Classes<P> {
    type Problem = P;

    #[inline]
    fn start_example(&mut self, _: &[u32]) {
        self.has_just_shifted = false;
    }

    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Admitted<Self> {
        let &Label::Class(class) = label else { return unsuitable() };
        self.has_just_shifted = self.names.meet(class, log) && self.output == ClassOutput::Class;
        self.names.read(class).map(Some)
    }

    fn account(&mut self, outcome: &Outcome<'_, P>, totals: &mut Totals) -> f64 {
        let ((class, _, values), importance) =
            (P::parts(outcome.prediction), f64::from(outcome.importance));
        if self.has_just_shifted && class == 0 {
            amend(outcome, totals, 1.0);
        }
        if self.output != ClassOutput::Class {
            let charge = if outcome.label.is_none() { importance } else { 0.0 };
            totals.seen.loss += charge;
            self.surcharge = (self.surcharge.0 + charge, totals.seen);
        }
        if let Some(&label) = outcome.label.filter(|_| self.output == ClassOutput::Probabilities) {
            let tally = &mut self.log_losses[usize::from(outcome.held_out)];
            tally.loss -=
                f64::from(values[label as usize].max(f32::MIN_POSITIVE).ln()) * importance;
            tally.labelled_importance += importance;
        }
        0.0
    }

    fn write(&self, made: Made<'_, P::Prediction>, out: &mut Vec<u8>) {
        if self.output == ClassOutput::Class {
            self.names.write(self.shown(made.prediction), out);
        } else {
            self.write_each(P::parts(made.prediction).2, out);
        }
        end_line(made.tag, out);
    }

    fn write_raw(&self, made: Made<'_, P::Prediction>, out: &mut Vec<u8>) {
        let scores @ [_, ..] = P::parts(made.prediction).1 else { return self.write(made, out) };
        out.push(b' ');
        self.write_each(scores, out);
        end_line(made.tag, out);
    }

    fn score(&self, prediction: &P::Prediction, sub: usize) -> Option<f32> {
        P::parts(prediction).1.get(sub).copied()
    }

    fn answer(&self, prediction: &P::Prediction) -> Answer {
        let (class, _, values) = P::parts(prediction);
        match self.output {
            ClassOutput::Class => Answer::Multiclass(class + self.names.first()),
            ClassOutput::Scores => Answer::Scalars(values.to_vec()),
            ClassOutput::Probabilities => Answer::MulticlassProbs(values.to_vec()),
        }
    }

    fn cell(&self, prediction: &P::Prediction) -> String {
        let ((class, _, values), shown) =
            (P::parts(prediction), self.shown(prediction) + self.names.first());
        if self.output == ClassOutput::Probabilities {
            return format!("{shown}({:2.0}%)", 100.0 * values[class as usize]);
        }
        shown.to_string()
    }

    fn summary(&self, validates: bool) -> Vec<String> {
        let mark = if validates { " h" } else { "" };
        let loss = self.log_losses[usize::from(validates)].average_loss();
        let (charge, seen) = self.surcharge;
        let own = Tally { loss: seen.loss - charge, ..seen }
            .average_loss()
            .filter(|_| charge > 0.0 && !validates);
        let log_loss = loss.map(|loss| format!("average multiclass log loss = {loss:.6}{mark}"));
        log_loss
            .into_iter()
            .chain(own.map(|loss| format!("loss of the labelled examples alone = {loss:.6}")))
            .collect()
    }

    fn settle(&self, task: &mut Task) {
        self.names.settle(task);
    }
}
