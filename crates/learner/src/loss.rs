//! The losses: the labels that each takes, its value, its gradient and its step.

use serde::{Deserialize, Serialize};

use crate::vector::*;
use crate::{Error, Result};

/// Below this change of score, the closed forms of a step cancel, and the plain step is as good.
const TINY_CHANGE: f32 = 1e-6;

/// Past this margin the logistic loss rounds to zero, and the example is left alone: `ln 2^24`.
const SETTLED_MARGIN: f32 = 24.0 * std::f32::consts::LN_2;

/// The largest exponent whose power can still be squared.
const MAX_EXPONENT: f32 = 44.0;

/// What the linear learner minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Loss {
    /// The squared error, whose best prediction is the mean.
    #[default]
    Squared,
    /// The squared error, with plain steps even under an importance-invariant rule.
    Classic,
    /// The log loss of two classes. A label is 1 for one, and -1 or 0 for the other.
    Logistic,
    /// The log loss of a probability `(label + 1) / 2`, for reductions whose labels are costs.
    SoftLogistic,
    /// The loss of a support vector machine. Labels are as for [`Logistic`](Self::Logistic).
    Hinge,
    /// The pinball loss, whose best prediction is a quantile.
    Quantile {
        /// The quantile, from 0 to 1.
        tau: f32,
    },
    /// The squared error, weighted by its side.
    Expectile {
        /// The weight, between 0 and 1, of predicting too much. Too little has `1 - q`.
        q: f32,
    },
    /// The deviance of a count, whose logarithm the score is. Labels are not negative.
    Poisson,
}

impl Loss {
    /// The loss of a score, before any link, against a label as [`read_label`](Self::read_label)
    /// gives it.
    pub fn value(self, score: f32, label: f32) -> f32 {
        let error = label - score;
        let log_loss = |margin: f32| (-margin).max(0.0) + (1.0 + (-margin.abs()).exp()).ln();
        match self {
            Self::Squared | Self::Classic => error * error,
            Self::Logistic => log_loss(label * score),
            Self::SoftLogistic => log_loss(score) + (1.0 - label) / 2.0 * score,
            Self::Hinge => (1.0 - label * score).max(0.0),
            Self::Quantile { tau } => error * if error > 0.0 { tau } else { tau - 1.0 },
            Self::Expectile { q } => error * error * if error < 0.0 { q } else { 1.0 - q },
            Self::Poisson => {
                let score = score.clamp(-MAX_EXPONENT, MAX_EXPONENT);
                2.0 * (label * ((label + 1e-6).ln() - score) - (label - score.exp()))
            }
        }
    }

    /// The label as this loss reads it: the two-class losses read 0 as -1.
    ///
    /// # Errors
    ///
    /// If the label is not finite, or is not one that this loss takes.
    #[inline]
    pub fn read_label(self, label: f32) -> Result<f32> {
        let (lowest, expected) = match self {
            Self::Logistic | Self::Hinge => return Self::read_sign(label),
            Self::Poisson => (0.0, "a finite count that is not negative"),
            _ => (f32::MIN, "finite"),
        };
        if (lowest..=f32::MAX).contains(&label) {
            return Ok(label);
        }
        Err(Error::Label { found: label, expected })
    }

    /// The label of one of two classes as 1 or -1.
    ///
    /// # Errors
    ///
    /// If it is not 1, -1 or 0.
    #[inline]
    pub fn read_sign(label: f32) -> Result<f32> {
        // Free of branches on the class, which is as good as random.
        let sign = (label - 0.5).signum();
        if label.abs() == 1.0 || label == 0.0 {
            return Ok(sign);
        }
        Err(Error::Label { found: label, expected: "1 for one class, and -1 or 0 for the other" })
    }

    /// The derivative by the score, against a label as [`read_label`](Self::read_label) gives it.
    pub fn slope(self, score: f32, label: f32) -> f32 {
        dispatch!(Level::new(), simd => self.gradient(splat(simd, score), splat(simd, label))[0])
    }

    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Quantile { tau } => {
                Error::check_setting((0.0..=1.0).contains(&tau), "tau", tau, "from 0 to 1")
            }
            Self::Expectile { q } => {
                Error::check_setting(q > 0.0 && q < 1.0, "q", q, "between 0 and 1")
            }
            _ => Ok(()),
        }
    }

    /// The derivative by the score; zero where there is nothing to learn.
    #[inline(always)]
    pub(crate) fn gradient<S: Simd>(self, score: Vector<S>, label: Vector<S>) -> Vector<S> {
        let simd = score.simd;
        let excess = score - label;
        match self {
            Self::Squared | Self::Classic => excess * 2.0,
            Self::Logistic => {
                let margin = label * score;
                keep(margin.simd_lt(SETTLED_MARGIN), -label / (exp(margin) + 1.0))
            }
            Self::SoftLogistic => {
                let positive = label.mul_add(0.5, 0.5);
                let gradient =
                    (-positive + 1.0) / (exp(-score) + 1.0) - positive / (exp(score) + 1.0);
                keep((label * score).simd_lt(SETTLED_MARGIN) | label.abs().simd_ne(1.0), gradient)
            }
            Self::Hinge => keep((label * score).simd_lt(1.0), -label),
            Self::Quantile { tau } => {
                let slope = excess.simd_lt(0.0).select(splat(simd, -tau), splat(simd, 1.0 - tau));
                keep(excess.simd_ne(0.0), slope)
            }
            Self::Expectile { q } => excess * 2.0 * side_weight(excess, q),
            Self::Poisson => exp(hold_exponent(score)) - label,
        }
    }

    /// The step that following the gradient continuously for `time` would make, so that an
    /// importance of 2 equals seeing the example twice. A step of 1 moves the score by `reach`.
    #[inline(always)]
    pub(crate) fn invariant_step<S: Simd>(
        self,
        score: Vector<S>,
        label: Vector<S>,
        gradient: Vector<S>,
        reach: Vector<S>,
        time: f32,
    ) -> Vector<S> {
        let plain = gradient * -time;
        let change = reach * time;
        let error = label - score;
        let (change, moved) = match self {
            Self::Classic => return plain,
            Self::Squared => (change, squared_move(error, change)),
            Self::Expectile { q } => {
                let change = change * side_weight(-error, q);
                (change, squared_move(error, change))
            }
            Self::Logistic => (change, label * logistic_move(label * score, change)),
            Self::SoftLogistic => {
                let positive = label.mul_add(0.5, 0.5);
                let (up, down) = (logistic_move(score, change), logistic_move(-score, change));
                (change, positive * up + (positive - 1.0) * down)
            }
            // Both are linear up to the label, and stop there.
            Self::Hinge | Self::Quantile { .. } => {
                return (plain * reach).abs().simd_lt(error.abs()).select(plain, error / reach);
            }
            Self::Poisson => {
                let moved = poisson_move(hold_exponent(score), label, change);
                return change.simd_gt(0.0).select(moved / reach, plain);
            }
        };
        change.simd_lt(TINY_CHANGE).select(plain, moved / reach)
    }
}

#[inline(always)]
fn side_weight<S: Simd>(excess: Vector<S>, q: f32) -> Vector<S> {
    excess.simd_gt(0.0).select(splat(excess.simd, q), splat(excess.simd, 1.0 - q))
}

#[inline(always)]
fn hold_exponent<S: Simd>(score: Vector<S>) -> Vector<S> {
    score.max(-MAX_EXPONENT).min(MAX_EXPONENT)
}

#[inline(always)]
fn squared_move<S: Simd>(error: Vector<S>, change: Vector<S>) -> Vector<S> {
    error * (-exp(change * -2.0) + 1.0)
}

/// How far the margin moves: to `x - W(e^x)`, where `W` is Lambert's function.
///
/// `W` is one round of Fritsch's iteration from the guess that Vowpal Wabbit starts at, since its
/// error shows in the results. The round is rearranged so that `x` and `W`, which are large and
/// close, are never subtracted, and single precision is enough.
#[inline(always)]
fn logistic_move<S: Simd>(margin: Vector<S>, change: Vector<S>) -> Vector<S> {
    let x = (change + margin + exp(margin)).min(1e37);
    let large = x.simd_ge(1.0);
    let (large_guess, small_ln_guess) = (x.max(1.0).mul_add(0.86, 0.01), x.mul_sub(0.8, 0.65));
    let guess = large.select(large_guess, exp(small_ln_guess));
    let ln_guess = large.select(ln(large_guess), small_ln_guess);

    let successor = guess + 1.0;
    let residual = (x - ln_guess - guess) / successor;
    let denominator = (successor * residual.mul_add(2.0 / 3.0, 1.0) - residual) * 2.0;
    ln_guess - margin - residual * (guess * residual / denominator - 1.0)
}

#[inline(always)]
fn poisson_move<S: Simd>(score: Vector<S>, label: Vector<S>, change: Vector<S>) -> Vector<S> {
    let exponent = label * change;
    let growth = label.simd_gt(0.0).select(exp_m1(exponent) / label, change);
    let moved = exponent - ln_1p((exp(score) * growth).min(f32::MAX));
    exponent.simd_gt(MAX_EXPONENT).select(ln(label) - score, moved)
}
