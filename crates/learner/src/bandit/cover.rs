//! The votes of policies that are each trained to differ from those before it.

use serde::{Deserialize, Serialize};

use super::distribution::{check_epsilon, leaders, raise_floor, reset};
use super::estimator::{guess, guess_and_learn};
use super::{CostEstimator, Estimator, Feedback};
use crate::prediction::{ActionProbs, ActionScores, ActionValue, Scalar, compare};
use crate::problem::{Exploration, Regression};
use crate::reductions::{learn_action, rank};
use crate::{Base, BaseMut, Blend, Error, Layer, MultiExample, Reduction, Result};

/// Online cover. Its first member is a [`CostEstimator`], and each other has a bonus for the
/// actions that the earlier ones neglect. It stands directly on a regression.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cover {
    /// At least 1.
    pub members: u32,
    /// The size of the bonus. Default: 1.
    pub psi: f32,
    /// Each action gets at least its share of this. Default: none, for a share that shrinks.
    pub epsilon: Option<f32>,
    /// Whether an action that no member ranks best is never chosen. Default: `false`.
    #[doc(alias = "nounif")]
    pub members_only: bool,
    /// Whether the first of a member's best actions takes its whole vote. Default: `false`.
    pub first_only: bool,
    policy: CostEstimator,
    #[serde(default)]
    state: Seen,
}

/// The policy's own counts are kept here, where they are known to be state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Seen {
    events: u64,
    policy: Vec<[u64; 2]>,
}

/// The votes so far.
#[derive(Default)]
struct Poll {
    ranking: ActionScores,
    guesses: Vec<Scalar>,
    floor: f32,
    /// The sum of the votes, each raised to the floor.
    total: f32,
}

impl Cover {
    /// A cover whose first member is `policy`.
    pub fn new(members: u32, policy: CostEstimator) -> Self {
        let (epsilon, members_only, first_only, state) = Default::default();
        Self { members, psi: 1.0, epsilon, members_only, first_only, policy, state }
    }

    /// Counts the first member's vote.
    fn open(&self, poll: &mut Poll, votes: &mut Vec<ActionValue>) {
        let actions = poll.ranking.0.len() as f32;
        let shrinking = || (self.state.events as f32 * actions).sqrt().max(actions).recip();
        poll.floor = self.epsilon.map_or_else(shrinking, |epsilon| epsilon / actions);
        reset(votes, poll.ranking.0.len());
        self.count(poll, votes);
        poll.total = poll.floor * actions + ((self.members as f32).recip() - poll.floor);
    }

    fn count(&self, poll: &mut Poll, votes: &mut [ActionValue]) {
        let best = leaders(&poll.ranking.0, self.first_only);
        let share = (self.members as f32).recip() / best.len() as f32;
        for each in best {
            let votes = &mut votes[each.action as usize].value;
            poll.total += (share - (poll.floor - *votes).max(0.0)).max(0.0);
            *votes += share;
        }
    }

    fn close(&self, poll: &Poll, votes: &mut [ActionValue]) {
        raise_floor(votes, poll.floor * votes.len() as f32, !self.members_only);
        let key = |each: &ActionValue| (-each.value, each.action);
        votes.sort_unstable_by(|left, right| compare(key(left), key(right)));
    }

    /// The sub-problems of the members after the first, which has the first two.
    fn others(&self) -> std::ops::RangeInclusive<usize> {
        2..=self.members as usize
    }

    fn with_policy<T>(&mut self, act: impl FnOnce(&mut CostEstimator) -> T) -> T {
        self.policy.swap_state(&mut self.state.policy);
        let result = act(&mut self.policy);
        self.policy.swap_state(&mut self.state.policy);
        result
    }
}

impl Reduction for Cover {
    const NAME: &'static str = "cover";

    type Problem = Exploration;
    type BaseProblem = Regression;

    /// Vowpal Wabbit's count, which decides the collisions.
    fn sub_problems(&self) -> usize {
        let is_plain = self.policy.estimator() == Estimator::InversePropensity;
        (self.members as usize + 1) * if is_plain { 1 } else { 2 }
    }

    fn check(&self, base: &dyn Layer) -> Result<()> {
        Error::check_setting(self.members > 0, "members", self.members, "at least 1")?;
        let estimator = self.policy.estimator();
        let suits = !matches!(estimator, Estimator::Direct | Estimator::Softmax);
        Error::check_setting(suits, "estimator", format_args!("{estimator:?}"), "an unbiased one")?;
        Error::check_size("psi", self.psi)?;
        check_epsilon(self.epsilon.unwrap_or(0.0))?;
        self.policy.check(base)
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        event: &MultiExample<'_>,
        out: &mut ActionProbs,
    ) -> Result<()> {
        let mut poll = base.scratch.take::<Poll>();
        self.policy.predict(base, event, &mut poll.ranking)?;
        self.open(&mut poll, &mut out.0);
        for sub in self.others() {
            rank(base, event, sub, &mut poll.ranking.0)?;
            self.count(&mut poll, &mut out.0);
        }
        self.close(&poll, &mut out.0);
        base.scratch.put(poll);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        event: &MultiExample<'_>,
        logged: &Feedback,
        out: &mut ActionProbs,
    ) -> Result<()> {
        logged.check(event.actions.len())?;
        let mut poll = base.scratch.take::<Poll>();
        match self.policy.estimator() {
            Estimator::WeightedRegression => {
                guess_and_learn(base, event, logged, &mut poll.guesses)?
            }
            Estimator::DoublyRobust => guess(&mut base.reading(), event, &mut poll.guesses)?,
            _ => poll.guesses.clear(),
        }
        self.with_policy(|policy| policy.learn(base, event, logged, &mut poll.ranking))?;
        self.open(&mut poll, &mut out.0);
        for sub in self.others() {
            rank(&mut base.reading(), event, sub, &mut poll.ranking.0)?;
            for &ActionValue { action, value: votes } in &out.0 {
                let guess = poll.guesses.get(action as usize).map_or(0.0, |guess| guess.value);
                let bonus = self.psi * poll.floor
                    / (votes.max(poll.floor).max(f32::MIN_POSITIVE) / poll.total);
                let cost = logged.estimate(action, guess) - bonus;
                learn_action(base, event, action, (cost, event.shared.importance), sub)?;
            }
            self.count(&mut poll, &mut out.0);
        }
        self.close(&poll, &mut out.0);
        self.state.events += 1;
        base.scratch.put(poll);
        Ok(())
    }

    fn blend(&mut self, other: &Self, blend: Blend) {
        self.state.events = blend.count(self.state.events, other.state.events);
        other.clone().with_policy(|other| self.with_policy(|own| own.blend(other, blend)));
    }
}
