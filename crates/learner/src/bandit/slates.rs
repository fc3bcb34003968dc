//! Slots that each have actions of their own, and one cost between them.

use serde::{Deserialize, Serialize};

use super::Feedback;
use crate::prediction::DecisionProbs;
use crate::problem::Decisions;
use crate::{Base, BaseMut, Error, Learner, Loss, Outcome, Reduction, Report, Result, SlotExample};

/// Picks an action for each slot from that slot's own, on a
/// [`ConditionalBandit`](super::ConditionalBandit).
///
/// Labels and predictions count a slot's actions from 0, among those that it allows. Every slot's
/// label has the cost of the whole slate.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Slates;

fn count_within_slots(example: &SlotExample<'_>, out: &mut DecisionProbs) {
    for (slot, distribution) in out.0.iter_mut().enumerate() {
        let own = example.allowed_in(slot);
        for each in distribution.0.iter_mut().filter(|_| !own.is_empty()) {
            each.action = own.partition_point(|pair| pair[1] < each.action) as u32;
        }
    }
}

impl Reduction for Slates {
    const NAME: &'static str = "slates";

    type Problem = Decisions;
    type BaseProblem = Decisions;

    fn predict(
        &self,
        base: &mut Base<'_, Decisions>,
        example: &SlotExample<'_>,
        out: &mut DecisionProbs,
    ) -> Result<()> {
        base.predict(example, 0, out)?;
        count_within_slots(example, out);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Decisions>,
        example: &SlotExample<'_>,
        outcomes: &Vec<Option<Feedback>>,
        out: &mut DecisionProbs,
    ) -> Result<()> {
        let mut in_event = base.scratch.take::<Vec<Option<Feedback>>>();
        (*in_event).clone_from(outcomes);
        for (slot, logged) in in_event.iter_mut().enumerate() {
            let (Some(logged), own @ [_, ..]) = (logged, example.allowed_in(slot)) else {
                continue;
            };
            let missing = Error::Action { found: logged.action, actions: own.len() };
            logged.action = own.get(logged.action as usize).ok_or(missing)?[1];
        }
        base.learn(example, &in_event, 0, out)?;
        count_within_slots(example, out);
        base.scratch.put(in_event);
        Ok(())
    }

    /// The pseudo-inverse estimate, which assumes that the slots' costs add up.
    fn finish_example(
        &self,
        _: Option<&dyn Learner<Problem = Decisions>>,
        _: Option<Loss>,
        outcome: &Outcome<'_, Decisions>,
        report: &mut Report<'_, Decisions>,
    ) -> Result<()> {
        report.record(outcome, |outcomes| {
            let slots = outcomes.iter().zip(&outcome.prediction.0);
            let gains = slots.filter_map(|(logged, ours)| {
                Some(ours.0.first()?.value / logged.as_ref()?.probability - 1.0)
            });
            let cost = outcomes.iter().flatten().next().map_or(0.0, |logged| logged.cost);
            Ok(cost * (1.0 + gains.sum::<f32>()))
        })
    }
}
