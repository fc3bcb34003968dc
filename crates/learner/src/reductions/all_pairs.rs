//! Actions that each have features and a cost, by telling which of each two is cheaper.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::label_dependent::{cost_range, timeless};
use super::rank;
use crate::prediction::{ActionScores, Scalar, compare};
use crate::problem::{ActionCosts, Regression};
use crate::{Base, BaseMut, Example, FeatureBuffer, MultiExample, Reduction, Result};

/// No cross names it.
const SUBTRACTED_NAMESPACE: u8 = 127;

/// Pairs that matter less than this are passed over.
const NEGLIGIBLE: f32 = 1e-6;

/// Ranks an event's actions, cheapest first, and learns from the difference of each two.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[doc(alias = "wap_ldf")]
pub struct WeightedAllPairs;

#[derive(Default)]
struct Buffers {
    order: Vec<usize>,
    /// Each action's cost, with each step up divided among the actions that are cheaper.
    values: Vec<f32>,
    /// The terms of each action, negated.
    negated: FeatureBuffer,
}

impl Reduction for WeightedAllPairs {
    const NAME: &'static str = "weighted_all_pairs";

    type Problem = ActionCosts;
    type BaseProblem = Regression;

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        event: &MultiExample<'_>,
        out: &mut ActionScores,
    ) -> Result<()> {
        rank(base, event, 0, &mut out.0)
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        event: &MultiExample<'_>,
        costs: &Vec<f32>,
        out: &mut ActionScores,
    ) -> Result<()> {
        cost_range(event, costs)?;
        self.predict(&mut base.reading(), event, out)?;
        let (mut buffers, overrides) = (base.scratch.take::<Buffers>(), timeless(event));
        let Buffers { order, values, negated } = &mut *buffers;
        order.clear();
        order.extend(0..costs.len());
        order.sort_unstable_by(|&left, &right| compare(costs[left], costs[right]));
        values.clear();
        values.resize(costs.len(), 0.0);
        for (cheaper, (&below, &action)) in (1_u32..).zip(order.iter().tuple_windows()) {
            values[action] = values[below] + (costs[action] - costs[below]) / cheaper as f32;
        }
        negated.clear();
        for action in event.actions.iter() {
            negated.start_run(SUBTRACTED_NAMESPACE);
            base.reading().expand(&event.with_action(&action).features, -1.0, negated)?;
            negated.end_line();
        }

        for (first, action) in event.actions.iter().enumerate() {
            let own = event.with_action(&action).with_overrides(&overrides);
            for (second, other) in negated.lines().iter().enumerate().skip(first + 1) {
                let gap = (values[first] - values[second]).abs();
                if gap >= NEGLIGIBLE {
                    let difference =
                        Example { importance: own.importance * gap, ..own.extended_by(&other) };
                    let label = if costs[first] < costs[second] { -1.0 } else { 1.0 };
                    base.learn(&difference, &label, 0, &mut Scalar::default())?;
                }
            }
        }
        base.scratch.put(buffers);
        Ok(())
    }
}
