//! The votes of policies that each learn from a resampled stream.

use serde::{Deserialize, Serialize};

use super::distribution::{check_epsilon, leaders, normalize, raise_floor};
use super::{Explorer, Feedback};
use crate::prediction::{ActionScores, ActionValue, compare};
use crate::problem::Ranking;
use crate::{Base, BaseMut, MultiExample, Result};

/// Gives each action the share of its members that rank it best.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bag {
    /// At least 1.
    pub members: u32,
    /// Each action gets at least its share of this. From 0 to 1.
    pub epsilon: f32,
    /// Whether the first member learns from every event exactly once.
    pub greedify: bool,
    /// Whether the first of a member's best actions takes its whole vote.
    pub first_only: bool,
}

#[derive(Default)]
struct Ballot {
    ranking: ActionScores,
    /// Each action's votes, and the sum of its scores.
    counts: Vec<(f32, f32)>,
}

impl Explorer for Bag {
    const KIND: &'static str = "bag";

    fn members(&self) -> usize {
        self.members as usize
    }

    fn check_settings(&self) -> Result<()> {
        check_epsilon(self.epsilon)
    }

    fn explore(
        &self,
        base: &mut Base<'_, Ranking>,
        event: &MultiExample<'_>,
        actions: &mut [ActionValue],
    ) -> Result<()> {
        let mut ballot = base.scratch.take::<Ballot>();
        let Ballot { ranking, counts } = &mut *ballot;
        counts.clear();
        counts.resize(actions.len(), (0.0, 0.0));
        for member in 0..self.members() {
            if member > 0 {
                base.predict(event, member, ranking)?;
            }
            let ranking = if member > 0 { &ranking.0 } else { &*actions };
            let best = leaders(ranking, self.first_only);
            best.iter()
                .for_each(|each| counts[each.action as usize].0 += (best.len() as f32).recip());
            ranking.iter().for_each(|each| counts[each.action as usize].1 += each.value);
        }
        actions.iter_mut().for_each(|each| each.value = counts[each.action as usize].0);
        normalize(actions);
        raise_floor(actions, self.epsilon, true);
        let key = |each: &ActionValue| (-each.value, counts[each.action as usize].1, each.action);
        actions.sort_unstable_by(|left, right| compare(key(left), key(right)));
        base.scratch.put(ballot);
        Ok(())
    }

    fn train(
        &mut self,
        base: &mut BaseMut<'_, Ranking>,
        event: &MultiExample<'_>,
        logged: &Feedback,
    ) -> Result<()> {
        for member in 0..self.members() {
            let times =
                if self.greedify && member == 0 { 1 } else { base.scratch.random.poisson() };
            (0..times)
                .try_for_each(|_| base.update(event, logged, member, &ActionScores::default()))?;
        }
        Ok(())
    }
}
