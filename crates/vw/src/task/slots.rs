//! Models that fill slots: conditional bandits and slates.

use mlkit_learner::prediction::DecisionProbs;
use mlkit_learner::problem::Decisions;

use super::lists::write_actions;
use super::{Admitted, Dialect, Made, unsuitable};
use crate::report::Log;
use crate::{Answer, Label};

pub(super) struct Slots;

impl Dialect for Slots {
    type Problem = Decisions;

    fn admit(&mut self, label: &Label, _: &mut Log<'_>) -> Admitted<Self> {
        let Label::Outcomes(outcomes) = label else { return unsuitable() };
        Ok(Some(outcomes.to_vec()))
    }

    fn write(&self, made: Made<'_, DecisionProbs>, out: &mut Vec<u8>) {
        for slot in &made.prediction.0 {
            write_actions(slot.0.iter().copied(), out);
            out.push(b'\n');
        }
        out.push(b'\n');
    }

    fn answer(&self, prediction: &DecisionProbs) -> Answer {
        Answer::DecisionProbs(prediction.0.iter().map(|slot| slot.0.clone()).collect())
    }
}
