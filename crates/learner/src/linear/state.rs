//! What the linear learner remembers besides its table.

use serde::{Deserialize, Serialize};

use super::{Clip, LinearSettings};
use crate::Loss;
use crate::vector::*;

/// The L1 and L2 penalties that are due on every weight. Keeping them as two numbers spares an
/// update from touching the whole table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Penalties {
    /// How far each stored weight is moved towards zero.
    #[doc(alias = "gravity")]
    pub threshold: f64,
    /// The factor by which it is then multiplied.
    #[doc(alias = "contraction")]
    pub shrink: f64,
}

impl Penalties {
    /// Nothing is due.
    pub const NONE: Self = Self { threshold: 0.0, shrink: 1.0 };

    /// The weight that a stored weight stands for.
    pub fn applied_to(self, stored: f32) -> f32 {
        let threshold = self.threshold as f32;
        (stored - stored.max(-threshold).min(threshold)) * self.shrink as f32
    }

    /// The inverse of [`applied_to`](Self::applied_to).
    pub(super) fn stored_for(self, weight: f32) -> f32 {
        let threshold = if weight == 0.0 { 0.0 } else { (self.threshold as f32).copysign(weight) };
        weight / self.shrink as f32 + threshold
    }

    /// Whether stored weights are about to lose their precision.
    pub(super) fn are_overdue(self) -> bool {
        self.shrink < 1e-9 || self.threshold > 1e3
    }
}

/// Moves stored weights towards zero by the L1 threshold.
#[inline(always)]
pub(super) fn truncate<S: Simd>(stored: Vector<S>, threshold: f32) -> Vector<S> {
    if threshold == 0.0 { stored } else { stored - stored.max(-threshold).min(threshold) }
}

/// The sums from which a normalised rule knows the usual size of an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NormSums {
    /// The importance of the examples that were learned from.
    #[doc(alias = "total_weight")]
    pub importance: f64,
    /// Their squared lengths in units of their features' scales, times their importances.
    #[doc(alias = "normalized_sum_norm_x")]
    pub norm: f64,
}

impl NormSums {
    #[inline]
    pub(crate) fn with(self, importance: f32, norm: f32) -> Self {
        let importance = f64::from(importance);
        Self {
            importance: self.importance + importance,
            norm: self.norm + importance * f64::from(norm),
        }
    }
}

/// All that a [`Linear`](crate::Linear) learner has learned besides its slots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinearState {
    /// The importance that has been learned from, by which a rule that is not adaptive slows down.
    pub importance: f64,
    /// The product of the decays of the passes so far.
    pub decay: f32,
    /// The lowest score that is not clipped.
    pub min_score: f32,
    /// The highest score that is not clipped.
    pub max_score: f32,
    /// The penalties that are due.
    pub penalties: Penalties,
    /// The sums of each sub-problem; none in a predict-only learner.
    pub norms: Vec<NormSums>,
}

impl LinearState {
    pub(crate) fn is_valid(&self) -> bool {
        let Penalties { threshold, shrink } = self.penalties;
        let sums = self.norms.iter().flat_map(|sums| [sums.importance, sums.norm]);
        let mut sizes = sums.chain([self.importance, self.decay.into(), threshold, shrink]);
        sizes.all(|size| (0.0..=f64::MAX).contains(&size))
            && shrink > 0.0
            && (self.min_score.is_finite() && self.max_score.is_finite())
            && self.min_score <= self.max_score
    }

    pub(crate) fn new(settings: &LinearSettings, sub_problems: usize) -> Self {
        let (min_score, max_score) = match (settings.clip, settings.loss) {
            (Clip::Fixed { min, max }, _) => (min, max),
            (Clip::Off, _) => (f32::MIN, f32::MAX),
            (Clip::Labels, Loss::Logistic | Loss::SoftLogistic | Loss::Poisson) => (-50.0, 50.0),
            (Clip::Labels, _) => (0.0, 0.0),
        };
        let mut norms = vec![NormSums::default(); sub_problems];
        // As in Vowpal Wabbit, only the first sub-problem has the head start.
        norms[0] = norms[0].with(settings.initial_t, 1.0);
        Self {
            importance: 0.0,
            decay: 1.0,
            min_score,
            max_score,
            penalties: Penalties::NONE,
            norms,
        }
    }
}
