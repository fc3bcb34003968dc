//! Measures for a predicted number.

use serde::{Deserialize, Serialize};

use super::tally::{Tally, ratio};
use crate::Result;

/// Accumulates the measures of a model that predicts a number, in constant memory.
///
/// ```
/// use mlkit_pipeline::metrics::RegressionMetrics;
///
/// let mut metrics = RegressionMetrics::new();
/// metrics.add(10.0, 11.0)?;
/// metrics.add(14.0, 13.0)?;
/// let report = metrics.report();
/// assert_eq!((report.r2, report.rmse), (Some(0.75), Some(1.0)));
/// # Ok::<(), mlkit_pipeline::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RegressionMetrics {
    tally: Tally,
    labels: Spread,
    squared_errors: f64,
    absolute_errors: f64,
}

/// The measures of a model that predicts a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RegressionReport {
    /// How many rows were added, whatever their weight.
    pub rows: u64,
    /// The share of the labels' variance that the model explains. It needs labels that differ.
    #[doc(alias = "RSquared")]
    pub r2: Option<f64>,
    /// The root of the mean squared error.
    pub rmse: Option<f64>,
    /// The mean absolute error.
    pub mae: Option<f64>,
}

impl RegressionMetrics {
    /// An accumulator with no rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a row.
    ///
    /// # Errors
    ///
    /// If either number is not finite. The row is then left out.
    #[inline]
    pub fn add(&mut self, label: f64, prediction: f64) -> Result<()> {
        self.add_weighted(label, prediction, 1.0)
    }

    /// Adds a row that counts `weight` times.
    ///
    /// # Errors
    ///
    /// If a number is not finite, or the weight is negative.
    #[inline]
    pub fn add_weighted(&mut self, label: f64, prediction: f64, weight: f64) -> Result<()> {
        self.tally.check_finite("label", label)?;
        self.tally.check_finite("prediction", prediction)?;
        self.tally.add(weight)?;
        let error = (prediction - label).abs();
        self.squared_errors += weight * error * error;
        self.absolute_errors += weight * error;
        self.labels.merge(Spread { weight, origin: label, ..Spread::default() });
        Ok(())
    }

    /// Adds the rows of another accumulator.
    pub fn merge(&mut self, other: &Self) {
        self.tally.merge(other.tally);
        self.labels.merge(other.labels);
        self.squared_errors += other.squared_errors;
        self.absolute_errors += other.absolute_errors;
    }

    /// The measures.
    pub fn report(self) -> RegressionReport {
        RegressionReport {
            rows: self.tally.rows,
            r2: ratio(self.squared_errors, self.labels.squares).map(|left| 1.0 - left),
            rmse: self.tally.mean(self.squared_errors).map(f64::sqrt),
            mae: self.tally.mean(self.absolute_errors),
        }
    }
}

/// Squared distances from a running mean, which do not cancel as a sum of plain squares would.
#[derive(Clone, Copy, Debug, Default)]
struct Spread {
    weight: f64,
    /// The first value. The mean is kept as a distance from it, so that huge values lose no digits.
    origin: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    #[inline]
    fn merge(&mut self, other: Self) {
        if self.weight == 0.0 {
            *self = other;
            return;
        }
        let gap = (other.origin - self.origin) + (other.mean - self.mean);
        let step = gap * (other.weight / (self.weight + other.weight));
        self.squares += other.squares + gap * step * self.weight;
        self.mean += step;
        self.weight += other.weight;
    }
}
