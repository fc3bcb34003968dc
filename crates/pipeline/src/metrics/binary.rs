//! Measures for two classes.

use serde::{Deserialize, Serialize};

use super::ranking::{DEFAULT_SCORE_LIMIT, Level, Ranking};
use super::tally::{LogLoss, Tally, ratio};
use crate::Result;

/// Accumulates the measures of a model that tells two classes apart.
///
/// All measures are exact up to [`DEFAULT_SCORE_LIMIT`] distinct scores. Past that, scores are
/// rounded just enough to fit, and [`BinaryReport::auc_error`] bounds what that did to the AUC.
#[doc(alias = "BinaryClassificationMetrics")]
#[derive(Clone, Debug)]
pub struct BinaryMetrics {
    tally: Tally,
    log_loss: LogLoss,
    ranking: Ranking,
}

/// The measures of a model that tells two classes apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BinaryReport {
    /// How many rows were added, whatever their weight.
    pub rows: u64,
    /// The area under the ROC curve, where a tie counts half. It needs both classes.
    pub auc: Option<f64>,
    /// The average precision. It needs a positive row.
    pub pr_auc: Option<f64>,
    /// The share of rows that were predicted right.
    pub accuracy: Option<f64>,
    /// The mean of -ln(probability of the true class). It needs all scores to lie from 0 to 1.
    pub log_loss: Option<f64>,
    /// The share of predicted positives that are positive.
    pub precision: Option<f64>,
    /// The share of positives that were predicted so.
    pub recall: Option<f64>,
    /// The harmonic mean of precision and recall.
    pub f1: Option<f64>,
    /// How the rows fell.
    pub confusion: BinaryConfusion,
    /// The most by which `auc` can be off: 0 within the limit on scores, and past it half the share
    /// of positive-negative pairs that tie. For scores that are spread smoothly, it is under 1e-6.
    pub auc_error: f64,
}

/// The weight of the rows with each outcome. Without weights, these are counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BinaryConfusion {
    /// Positive, and predicted so.
    pub true_positives: f64,
    /// Negative, but predicted positive.
    pub false_positives: f64,
    /// Positive, but predicted negative.
    pub false_negatives: f64,
    /// Negative, and predicted so.
    pub true_negatives: f64,
}

impl Default for BinaryMetrics {
    fn default() -> Self {
        Self::with_score_limit(DEFAULT_SCORE_LIMIT)
    }
}

impl BinaryMetrics {
    /// An accumulator with no rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// An accumulator that ranks up to `limit` distinct scores exactly, in 36 bytes for each. A limit
    /// under 8,192 is raised to that.
    pub fn with_score_limit(limit: usize) -> Self {
        Self { tally: Tally::default(), log_loss: LogLoss::default(), ranking: Ranking::new(limit) }
    }

    /// Adds a row. `score` is the probability of the positive class, or anything that grows with it.
    ///
    /// # Errors
    ///
    /// If the score is not finite. The row is then left out.
    #[inline]
    pub fn add(&mut self, positive: bool, score: f64) -> Result<()> {
        self.add_weighted(positive, score, 1.0)
    }

    /// Adds a row that counts `weight` times.
    ///
    /// # Errors
    ///
    /// If the score or the weight is not finite, or the weight is negative.
    #[inline]
    pub fn add_weighted(&mut self, positive: bool, score: f64, weight: f64) -> Result<()> {
        self.tally.check_finite("prediction", score)?;
        self.tally.add(weight)?;
        if weight > 0.0 {
            self.log_loss.notice(score);
            self.log_loss.add(if positive { score } else { 1.0 - score }, weight);
            let (positive, negative) = if positive { (weight, 0.0) } else { (0.0, weight) };
            self.ranking.add(Level { score, positive, negative });
        }
        Ok(())
    }

    /// Adds the rows of another accumulator.
    pub fn merge(&mut self, other: &Self) {
        self.tally.merge(other.tally);
        self.log_loss.merge(other.log_loss);
        self.ranking.merge(&other.ranking);
    }

    /// The measures, where a score above one half predicts the positive class.
    pub fn report(self) -> BinaryReport {
        self.report_at(0.5)
    }

    /// The measures, where a score above `threshold` predicts the positive class.
    pub fn report_at(mut self, threshold: f64) -> BinaryReport {
        let levels = self.ranking.levels();
        let (curves, confusion) = (Curves::of(levels), BinaryConfusion::of(levels, threshold));
        let BinaryConfusion { true_positives: hits, false_positives, false_negatives, .. } =
            confusion;
        let (right, wrong) = (hits + confusion.true_negatives, false_positives + false_negatives);
        let pairs = curves.positives * curves.negatives;
        let in_doubt = if self.ranking.is_exact() { 0.0 } else { curves.tied_pairs / 2.0 };
        BinaryReport {
            rows: self.tally.rows,
            auc: ratio(curves.ordered_pairs + curves.tied_pairs / 2.0, pairs)
                .map(|auc| auc.min(1.0)),
            pr_auc: ratio(curves.precisions, curves.positives),
            accuracy: ratio(right, right + wrong),
            log_loss: self.log_loss.mean(self.tally),
            precision: ratio(hits, hits + false_positives),
            recall: ratio(hits, hits + false_negatives),
            f1: ratio(2.0 * hits, 2.0 * hits + wrong),
            confusion,
            auc_error: ratio(in_doubt, pairs).unwrap_or(0.0),
        }
    }
}

impl BinaryConfusion {
    fn of(levels: &[Level], threshold: f64) -> Self {
        let weigh = |levels: &[Level]| {
            levels.iter().fold((0.0, 0.0), |sum, at| (sum.0 + at.positive, sum.1 + at.negative))
        };
        let (above, below) = levels.split_at(levels.partition_point(|at| at.score > threshold));
        let (true_positives, false_positives) = weigh(above);
        let (false_negatives, true_negatives) = weigh(below);
        Self { true_positives, false_positives, false_negatives, true_negatives }
    }
}

/// The sums behind the ROC and precision-recall curves. A pair is a positive row and a negative one.
#[derive(Default)]
struct Curves {
    positives: f64,
    negatives: f64,
    ordered_pairs: f64,
    tied_pairs: f64,
    /// The precision at each positive row's score, summed.
    precisions: f64,
}

impl Curves {
    fn of(levels: &[Level]) -> Self {
        let mut sums = Self::default();
        for level in levels {
            sums.ordered_pairs += sums.positives * level.negative;
            sums.tied_pairs += level.positive * level.negative;
            sums.positives += level.positive;
            sums.negatives += level.negative;
            sums.precisions +=
                level.positive * (sums.positives / (sums.positives + sums.negatives));
        }
        sums
    }
}
