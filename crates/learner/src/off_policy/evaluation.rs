//! The three estimators, over one reading of a log.

use serde::Serialize;

use super::ratio::{Estimate, Ratio, normal_reach};
use crate::bandit::Feedback;
use crate::prediction::ActionProbs;
use crate::{Error, Result};

/// Adds up a log, in constant memory. The [module's example](super) uses one.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    events: u64,
    logged: Ratio,
    inverse_propensity: Ratio,
    self_normalized: Ratio,
    doubly_robust: Ratio,
    /// The lowest and the highest cost.
    costs: Option<(f64, f64)>,
    largest_importance: f64,
    largest_weight: f64,
}

/// What a log says of a policy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimates {
    /// The number of events.
    pub events: u64,
    /// The number of events of the policy's own that would be as informative.
    pub effective_sample_size: f64,
    /// The mean of the policy's probability over the logged one. It is near 1 unless the policy
    /// takes actions that the log hardly has, or the logged probabilities are wrong.
    pub mean_weight: f64,
    /// What the logged choices cost.
    pub logged: Estimate,
    /// The mean of cost times weight. It is unbiased.
    #[doc(alias = "ips")]
    pub inverse_propensity: Estimate,
    /// The same over the mean weight, which is steadier. It is NaN if that is 0.
    #[doc(alias = "snips")]
    pub self_normalized: Estimate,
    /// The guesses, corrected by the weighted error of the logged action's. It is unbiased, and
    /// the steadier the better the guesses.
    #[doc(alias = "dr")]
    pub doubly_robust: Estimate,
}

impl Estimates {
    /// A reason to trust the estimates less than their intervals say, if there is one.
    pub fn doubt(&self) -> Option<&'static str> {
        const FEW_EVENTS: f64 = 30.0;
        const STANDARD_ERRORS: f64 = 4.0;

        let variance = (self.effective_sample_size.recip() - (self.events as f64).recip()).max(0.0);
        if self.effective_sample_size < FEW_EVENTS {
            Some("few events have actions that the policy would take, so the estimates are rough")
        } else if (self.mean_weight - 1.0).abs()
            > STANDARD_ERRORS * self.mean_weight * variance.sqrt() + 0.01
        {
            Some(
                "the mean weight is far from 1: the policy learned from this log, it takes actions \
                 that the log never did, or the logged probabilities are wrong",
            )
        } else {
            None
        }
    }
}

impl Evaluation {
    /// Adds an event that counts `importance` times. `guesses` has a cost for each action, or is
    /// empty for all 0. Neither they nor the `policy` may have learned from this event.
    ///
    /// # Errors
    ///
    /// If the feedback or the importance is not valid, or the guesses are not one for each action.
    pub fn add(
        &mut self,
        logged: &Feedback,
        importance: f32,
        policy: &ActionProbs,
        guesses: &[f32],
    ) -> Result<()> {
        let actions = policy.0.len();
        logged.check(actions)?;
        Error::check_importance(importance)?;
        if !guesses.is_empty() && guesses.len() != actions {
            return Err(Error::Lengths {
                what: "guesses",
                left: guesses.len(),
                of: "actions",
                right: actions,
            });
        }
        let guess =
            |action: u32| guesses.get(action as usize).map_or(0.0, |&guess| f64::from(guess));
        let expected: f64 =
            policy.0.iter().map(|each| f64::from(each.value) * guess(each.action)).sum();
        let weight = f64::from(policy.of(logged.action)) / f64::from(logged.probability);
        let (importance, cost) = (f64::from(importance), f64::from(logged.cost));

        self.events += 1;
        self.logged.add(importance, cost);
        self.inverse_propensity.add(importance, weight * cost);
        self.self_normalized.add(importance * weight, cost);
        self.doubly_robust.add(importance, expected + weight * (cost - guess(logged.action)));
        let (low, high) = self.costs.unwrap_or((cost, cost));
        self.costs = Some((low.min(cost), high.max(cost)));
        self.largest_importance = self.largest_importance.max(importance);
        self.largest_weight = self.largest_weight.max(importance * weight);
        Ok(())
    }

    /// The estimates, with intervals that hold the truth with this probability, such as 0.95.
    ///
    /// # Errors
    ///
    /// If `confidence` is out of range, or there was no event.
    pub fn estimates(&self, confidence: f64) -> Result<Estimates> {
        let valid = (0.5..=0.999_999).contains(&confidence);
        Error::check_setting(valid, "confidence", confidence, "from 0.5 to 0.999999")?;
        let (total, weight) = (self.logged.weight(), self.self_normalized.weight());
        Error::check_setting(
            total > 0.0,
            "events",
            self.events,
            "at least 1, with some importance",
        )?;

        let (z, (low, high)) = (normal_reach(confidence), self.costs.unwrap_or_default());
        let step = self.largest_weight / total;
        Ok(Estimates {
            events: self.events,
            effective_sample_size: self.self_normalized.effective_size(),
            mean_weight: weight / total,
            logged: self.logged.estimate(z, (high - low) * self.largest_importance / total),
            inverse_propensity: self
                .inverse_propensity
                .estimate(z, (high.max(0.0) - low.min(0.0)) * step),
            self_normalized: self
                .self_normalized
                .estimate(z, (high - low) * self.largest_weight / weight),
            doubly_robust: self.doubly_robust.estimate(z, (high - low) * step),
        })
    }
}
