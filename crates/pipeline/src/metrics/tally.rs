//! The counting and checking that all accumulators share.

use crate::{Error, Result};

/// How many rows were added, and what they weigh.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) rows: u64,
    pub(super) weight: f64,
}

impl Tally {
    #[inline]
    pub(super) fn add(&mut self, weight: f64) -> Result<()> {
        if !(0.0..f64::INFINITY).contains(&weight) {
            return Err(self.refuse("weight", weight, "a finite number, 0 or more"));
        }
        self.merge(Self { rows: 1, weight });
        Ok(())
    }

    #[inline]
    pub(super) fn merge(&mut self, other: Self) {
        self.rows += other.rows;
        self.weight += other.weight;
    }

    #[inline]
    pub(super) fn check_finite(&self, what: &str, value: f64) -> Result<()> {
        if value.is_finite() { Ok(()) } else { Err(self.refuse(what, value, "a finite number")) }
    }

    /// The error for a value of the next row.
    #[cold]
    pub(super) fn refuse(&self, what: &str, found: impl ToString, wanted: &str) -> Error {
        Error::BadValue {
            row: self.rows + 1,
            what: format!("the {what}"),
            found: found.to_string(),
            wanted: wanted.to_owned(),
        }
    }

    /// The weighted mean that goes with a weighted sum.
    pub(super) fn mean(&self, sum: f64) -> Option<f64> {
        ratio(sum, self.weight)
    }
}

/// A sum of log losses, which scores that are no probabilities leave undefined.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LogLoss {
    sum: f64,
    undefined: bool,
}

impl LogLoss {
    /// Adds the probability that was given to the true class. Clipping keeps the loss finite.
    #[inline]
    pub(super) fn add(&mut self, probability: f64, weight: f64) {
        self.sum -= weight * probability.clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln();
    }

    #[inline]
    pub(super) fn notice(&mut self, score: f64) {
        self.undefined |= !(0.0..=1.0).contains(&score);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.undefined |= other.undefined;
    }

    pub(super) fn mean(self, tally: Tally) -> Option<f64> {
        tally.mean(self.sum).filter(|_| !self.undefined)
    }
}

/// A quotient, if it is a finite number.
pub(super) fn ratio(part: f64, whole: f64) -> Option<f64> {
    Some(part / whole).filter(|ratio| ratio.is_finite() && whole.is_finite())
}
