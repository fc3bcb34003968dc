use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// What a [`Solver`](super::Solver) minimises, beside the penalty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// Half the squared error. Labels should have a spread of about 1.
    Squared,
    /// The log loss of one score. A label is 1 for the positive class, and 0 for the other.
    Logistic,
    /// The log loss of a score for each class. A label is the number of a class.
    Softmax {
        /// How many classes there are.
        classes: u32,
    },
}

impl Objective {
    /// How many scores an example gets.
    pub fn outputs(self) -> usize {
        if let Self::Softmax { classes } = self { classes as usize } else { 1 }
    }

    #[inline]
    pub(super) fn check(self, label: f32) -> Result<()> {
        let (valid, expected) = match self {
            Self::Squared => (label.is_finite(), "finite"),
            Self::Logistic => (label == 0.0 || label == 1.0, "0 or 1"),
            Self::Softmax { classes } => {
                (label == (label as u32).min(classes - 1) as f32, "the number of a class")
            }
        };
        valid.then_some(()).ok_or(Error::Label { found: label, expected })
    }

    /// The loss of `scores`, which are replaced by its gradient. `curvature` gets the second
    /// derivative for each.
    ///
    /// # Panics
    ///
    /// If a slice is shorter than [`outputs`](Self::outputs), or `label` is no class.
    #[inline(always)]
    pub fn differentiate(self, label: f32, scores: &mut [f64], curvature: &mut [f64]) -> f64 {
        match self {
            Self::Squared => {
                scores[0] -= f64::from(label);
                curvature[0] = 1.0;
                scores[0] * scores[0] / 2.0
            }
            Self::Logistic => {
                // Single precision is ample for one example, and its `exp` is twice as fast.
                let score = scores[0] as f32;
                let odds = (-score.abs()).exp();
                let likelier = (1.0 + odds).recip();
                let probability = if score > 0.0 { likelier } else { odds * likelier };
                scores[0] = f64::from(probability - label);
                curvature[0] = f64::from(odds * likelier * likelier);
                f64::from(score.max(0.0) - score * label - likelier.ln())
            }
            Self::Softmax { .. } => {
                let top = scores.iter().copied().fold(f64::MIN, f64::max);
                let shortfall = top - scores[label as usize];
                scores.iter_mut().for_each(|score| *score = ((*score - top) as f32).exp().into());
                let sum: f64 = scores.iter().sum();
                for (score, curvature) in scores.iter_mut().zip(curvature) {
                    *score /= sum;
                    *curvature = *score * (1.0 - *score);
                }
                scores[label as usize] -= 1.0;
                shortfall + sum.ln()
            }
        }
    }
}
