//! Turns a score into the answer.

use serde::{Deserialize, Serialize};

use crate::vector::*;

/// The function through which a clipped score becomes the prediction. It plays no part in learning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// The score itself.
    #[default]
    Identity,
    /// `1 / (1 + e^-score)`: the probability of the positive class.
    Logistic,
    /// The logistic function, stretched to lie between -1 and 1.
    #[doc(alias = "glf1")]
    SignedLogistic,
    /// `e^score`: the expected count.
    Poisson,
}

impl Link {
    /// Replaces each score by the prediction that it stands for.
    pub fn apply(self, scores: &mut [f32]) {
        let (chunks, rest) = scores.as_chunks_mut();
        let mut last = [0.0; LANES];
        last[..rest.len()].copy_from_slice(rest);
        dispatch!(Level::new(), simd => for chunk in chunks.iter_mut().chain([&mut last]) {
            self.of(load(simd, chunk)).store_array(chunk);
        });
        rest.copy_from_slice(&last[..rest.len()]);
    }

    /// The prediction that one score stands for.
    #[inline]
    pub fn value(self, score: f32) -> f32 {
        let mut scores = [score];
        if self != Self::Identity {
            self.apply(&mut scores);
        }
        scores[0]
    }

    #[inline(always)]
    pub(crate) fn of<S: Simd>(self, score: Vector<S>) -> Vector<S> {
        match self {
            Self::Identity => score,
            Self::Logistic => (exp(-score) + 1.0).recip(),
            Self::SignedLogistic => (exp(-score) + 1.0).recip().mul_sub(2.0, 1.0),
            Self::Poisson => exp(score),
        }
    }
}
