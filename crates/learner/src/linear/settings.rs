//! The settings of the linear learner.

use serde::{Deserialize, Serialize};

use crate::expand::Recipe;
use crate::{Crosses, Error, Link, Loss, Result};

/// The index that Vowpal Wabbit gives its constant feature.
pub const INTERCEPT_INDEX: u32 = 11_650_396;

/// The three refinements of a gradient step, in any combination. By default all are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UpdateRule {
    /// Each weight has its own rate, which falls as its squared gradients add up (AdaGrad).
    pub adaptive: bool,
    /// Each weight's rate follows the largest value of its feature, so that units do not matter.
    pub normalized: bool,
    /// An importance of 2 equals seeing the example twice, and no step overshoots its label.
    pub invariant: bool,
}

impl UpdateRule {
    /// Plain stochastic gradient descent.
    #[doc(alias = "sgd")]
    pub const PLAIN: Self = Self { adaptive: false, normalized: false, invariant: false };

    pub(super) fn has_accumulators(self) -> bool {
        self.adaptive || self.normalized
    }
}

impl Default for UpdateRule {
    fn default() -> Self {
        Self { adaptive: true, normalized: true, invariant: true }
    }
}

/// The range to which scores are clipped, both to predict and to learn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Clip {
    /// The range of the labels so far. It starts as 0 alone, or as ±50 under the logistic and
    /// Poisson losses.
    #[default]
    Labels,
    /// A range that never changes.
    #[doc(alias = "min_prediction", alias = "max_prediction")]
    Fixed {
        /// The lowest score.
        min: f32,
        /// The highest score.
        max: f32,
    },
    /// No clipping.
    Off,
}

/// What the weights are before any learning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum InitialWeights {
    /// Zero, which costs no time and no memory until a weight is used.
    #[default]
    Zero,
    /// All the same.
    #[doc(alias = "initial_weight")]
    Constant(f32),
    /// Drawn evenly from -0.5 to 0.5.
    #[doc(alias = "random_weights")]
    Random {
        /// The seed of the [`Random`](crate::Random) stream.
        seed: u64,
    },
}

/// How a [`Linear`](crate::Linear) learner is laid out and how it learns. The defaults are Vowpal
/// Wabbit's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinearSettings {
    /// All the sub-problems share `2^bits` weights; see [`bits_for`](Self::bits_for). From 1 to
    /// 32. Default: 18.
    pub bits: u32,
    /// Default: squared.
    pub loss: Loss,
    /// Default: identity.
    pub link: Link,
    /// Default: to the range of the labels.
    pub clip: Clip,
    /// Default: adaptive, normalised and invariant. See also [`with_rule`](Self::with_rule).
    pub rule: UpdateRule,
    /// Not negative. Default: 0.5.
    pub learning_rate: f32,
    /// The power by which rates fall, with the squared gradients if the rule is adaptive and with
    /// the importance seen if not. Not negative. Default: 0.5.
    pub power_t: f32,
    /// Starts as if this much importance had been seen, which softens the first steps. Not
    /// negative. Default: 0.
    pub initial_t: f32,
    /// Multiplies the learning rate after each pass. Not negative. Default: 1.
    pub decay_learning_rate: f32,
    /// The L1 penalty of each example. Not negative. Default: 0.
    pub l1: f32,
    /// The L2 penalty of each example. Not negative. Default: 0.
    pub l2: f32,
    /// The index of a feature of value 1 that is added to every example, if any. Default:
    /// [`INTERCEPT_INDEX`].
    #[doc(alias = "noconstant")]
    pub intercept: Option<u32>,
    /// The intercept's first weight, if it is not to be that of the others. Default: none.
    #[doc(alias = "constant")]
    pub initial_intercept: Option<f32>,
    /// Default: zero.
    pub initial_weights: InitialWeights,
    /// Default: none.
    pub crosses: Crosses,
    /// Namespaces whose features appear only in crosses. Default: none.
    #[doc(alias = "ignore_linear")]
    pub crossed_only: Vec<u8>,
    /// The most features to which crosses may bring one example. Default: 2^26.
    pub max_features: usize,
}

impl LinearSettings {
    /// The defaults that suit `rule`: unless it is both adaptive and normalised the learning rate
    /// is 10, and if it is neither `initial_t` is 1.
    pub fn with_rule(rule: UpdateRule) -> Self {
        Self {
            bits: 18,
            loss: Loss::default(),
            link: Link::default(),
            clip: Clip::default(),
            rule,
            learning_rate: if rule.adaptive && rule.normalized { 0.5 } else { 10.0 },
            power_t: 0.5,
            initial_t: if rule.has_accumulators() { 0.0 } else { 1.0 },
            decay_learning_rate: 1.0,
            l1: 0.0,
            l2: 0.0,
            intercept: Some(INTERCEPT_INDEX),
            initial_intercept: None,
            initial_weights: InitialWeights::default(),
            crosses: Crosses::default(),
            crossed_only: Vec::new(),
            max_features: 1 << 26,
        }
    }

    /// The fewest bits with which each index below `indices` has a weight of its own in each of
    /// `sub_problems`.
    ///
    /// ```
    /// assert_eq!(mlkit_learner::LinearSettings::bits_for(1000, 3), 12);
    /// ```
    pub fn bits_for(indices: usize, sub_problems: usize) -> u32 {
        let bits = |count: usize| usize::BITS - count.saturating_sub(1).leading_zeros();
        (bits(indices) + bits(sub_problems)).max(1)
    }

    pub(crate) fn recipe(&self) -> Recipe<'_> {
        let Self { intercept, ref crosses, ref crossed_only, max_features, .. } = *self;
        Recipe { intercept, crosses, crossed_only, max_features }
    }

    pub(crate) fn check(&self) -> Result<()> {
        Error::check_setting((1..=32).contains(&self.bits), "bits", self.bits, "from 1 to 32")?;
        for (name, value) in [
            ("learning_rate", self.learning_rate),
            ("power_t", self.power_t),
            ("initial_t", self.initial_t),
            ("decay_learning_rate", self.decay_learning_rate),
            ("l1", self.l1),
            ("l2", self.l2),
        ] {
            let valid = (0.0..=f32::MAX).contains(&value);
            Error::check_setting(valid, name, value, "finite and not negative")?;
        }
        if let Clip::Fixed { min, max } = self.clip {
            let valid = min.is_finite() && max.is_finite() && min <= max;
            let found = format_args!("from {min} to {max}");
            Error::check_setting(valid, "clip", found, "a finite range, from low to high")?;
        }
        if let InitialWeights::Constant(weight) = self.initial_weights {
            Error::check_setting(weight.is_finite(), "initial_weights", weight, "finite")?;
        }
        if let Some(weight) = self.initial_intercept {
            Error::check_setting(weight.is_finite(), "initial_intercept", weight, "finite")?;
        }
        self.loss.check()?;
        self.crosses.check()
    }
}

impl Default for LinearSettings {
    fn default() -> Self {
        Self::with_rule(UpdateRule::default())
    }
}
