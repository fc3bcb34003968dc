//! Measures for any number of classes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::tally::{LogLoss, Tally, ratio};
use crate::Result;

/// Accumulates the measures of a model that picks one of many classes.
///
/// Classes are numbered from 0. Only the cells of the confusion matrix that occur take memory.
///
/// ```
/// use mlkit_pipeline::metrics::MulticlassMetrics;
///
/// let mut metrics = MulticlassMetrics::new();
/// metrics.add(0, &[0.7, 0.2, 0.1])?;
/// metrics.add(2, &[0.1, 0.5, 0.4])?;
/// let report = metrics.report();
/// assert_eq!((report.accuracy, report.top_k_accuracy(2)), (Some(0.5), Some(1.0)));
/// # Ok::<(), mlkit_pipeline::Error>(())
/// ```
#[doc(alias = "MulticlassClassificationMetrics")]
#[derive(Clone, Debug, Default)]
pub struct MulticlassMetrics {
    tally: Tally,
    log_loss: LogLoss,
    /// The weight of the rows whose true class came first, second and so on.
    ranks: Vec<f64>,
    confusion: BTreeMap<(usize, usize), f64>,
}

/// The measures of a model that picks one of many classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MulticlassReport {
    /// How many rows were added, whatever their weight.
    pub rows: u64,
    /// The share of rows that were predicted right. Of equal scores, the first is the prediction.
    #[doc(alias = "MicroAccuracy")]
    pub accuracy: Option<f64>,
    /// The mean recall of the classes that are some row's truth.
    #[doc(alias = "balanced_accuracy")]
    pub macro_accuracy: Option<f64>,
    /// The mean F1 of the classes that are some row's truth or prediction.
    pub macro_f1: Option<f64>,
    /// The mean of -ln(probability of the true class). It needs all scores to lie from 0 to 1.
    pub log_loss: Option<f64>,
    /// [`top_k_accuracy`](Self::top_k_accuracy) for each k from 1 to the model's count of classes.
    pub top_k: Vec<f64>,
    /// The classes that are some row's truth or prediction, in order.
    pub classes: Vec<ClassReport>,
    /// The cells of the confusion matrix that are not empty, by truth and then by prediction.
    pub confusion: Vec<ConfusionCell>,
}

/// The measures of one class against all others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassReport {
    /// The class's number.
    pub class: usize,
    /// The weight of the rows of this class.
    pub support: f64,
    /// The share of its predictions that were right.
    pub precision: Option<f64>,
    /// The share of its rows that were predicted right.
    pub recall: Option<f64>,
    /// The harmonic mean of precision and recall.
    pub f1: Option<f64>,
}

/// The rows of one class that were predicted to be of one class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfusionCell {
    /// Their class.
    pub truth: usize,
    /// The class that they were given.
    pub predicted: usize,
    /// Their weight. Without weights, this is their count.
    pub weight: f64,
}

impl MulticlassMetrics {
    /// An accumulator with no rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a row of class `truth`, with each class's probability or score.
    ///
    /// A `truth` past the end of `scores` is a class that the model never saw. It counts as wrong
    /// for every k, and as having been given a probability of 0.
    ///
    /// # Errors
    ///
    /// If there are no scores, or one is not finite. The row is then left out.
    pub fn add(&mut self, truth: usize, scores: &[f32]) -> Result<()> {
        self.add_weighted(truth, scores, 1.0)
    }

    /// Adds a row that counts `weight` times.
    ///
    /// # Errors
    ///
    /// If there are no scores, a score or the weight is not finite, or the weight is negative.
    pub fn add_weighted(&mut self, truth: usize, scores: &[f32], weight: f64) -> Result<()> {
        if scores.is_empty() {
            return Err(self.tally.refuse("prediction", "empty", "a score for each class"));
        }
        scores.iter().try_for_each(|&score| self.tally.check_finite("prediction", score.into()))?;
        self.tally.add(weight)?;
        if weight == 0.0 {
            return Ok(());
        }

        let lowest = scores.iter().copied().fold(f32::INFINITY, f32::min);
        let highest = scores.iter().copied().fold(lowest, f32::max);
        let predicted = scores.iter().take_while(|&&score| score < highest).count();
        *self.confusion.entry((truth, predicted)).or_default() += weight;

        self.log_loss.notice(lowest.into());
        self.log_loss.notice(highest.into());
        self.log_loss.add(scores.get(truth).map_or(0.0, |&own| own.into()), weight);

        self.make_room(scores.len());
        if let Some(&own) = scores.get(truth) {
            let ahead = scores[..truth].iter().filter(|&&score| score > own).count()
                + scores[truth + 1..].iter().filter(|&&score| score >= own).count();
            self.ranks[ahead] += weight;
        }
        Ok(())
    }

    /// Adds the rows of another accumulator.
    pub fn merge(&mut self, other: &Self) {
        self.tally.merge(other.tally);
        self.log_loss.merge(other.log_loss);
        self.make_room(other.ranks.len());
        self.ranks.iter_mut().zip(&other.ranks).for_each(|(own, weight)| *own += weight);
        for (&cell, weight) in &other.confusion {
            *self.confusion.entry(cell).or_default() += weight;
        }
    }

    /// The measures.
    pub fn report(self) -> MulticlassReport {
        let cells = self.confusion.into_iter();
        let confusion: Vec<_> = cells
            .map(|((truth, predicted), weight)| ConfusionCell { truth, predicted, weight })
            .collect();
        let classes = class_reports(&confusion);
        let share = |weight| self.tally.mean(weight).map(|share| share.min(1.0));
        let right = confusion.iter().filter(|cell| cell.truth == cell.predicted);
        let top_k = self.ranks.iter().scan(0.0, |within, weight| {
            *within += weight;
            share(*within)
        });
        MulticlassReport {
            rows: self.tally.rows,
            accuracy: share(right.fold(0.0, |sum, cell| sum + cell.weight)),
            macro_accuracy: mean(classes.iter().filter_map(|class| class.recall)),
            macro_f1: mean(classes.iter().filter_map(|class| class.f1)),
            log_loss: self.log_loss.mean(self.tally),
            top_k: top_k.collect(),
            classes,
            confusion,
        }
    }

    fn make_room(&mut self, classes: usize) {
        self.ranks.resize(self.ranks.len().max(classes), 0.0);
    }
}

impl MulticlassReport {
    /// The share of rows whose class is among the `k` with the highest scores, for a `k` of 1 or
    /// more. Of equal scores the last ranks highest here, as in scikit-learn.
    pub fn top_k_accuracy(&self, k: usize) -> Option<f64> {
        self.top_k.iter().take(k).next_back().copied()
    }
}

fn class_reports(confusion: &[ConfusionCell]) -> Vec<ClassReport> {
    #[derive(Default)]
    struct Weights {
        actual: f64,
        predicted: f64,
        right: f64,
    }

    let mut classes = BTreeMap::<usize, Weights>::new();
    for cell in confusion {
        classes.entry(cell.predicted).or_default().predicted += cell.weight;
        let own = classes.entry(cell.truth).or_default();
        own.actual += cell.weight;
        if cell.truth == cell.predicted {
            own.right = cell.weight;
        }
    }
    let report = |(class, Weights { actual, predicted, right })| ClassReport {
        class,
        support: actual,
        precision: ratio(right, predicted),
        recall: ratio(right, actual),
        f1: ratio(2.0 * right, actual + predicted),
    };
    classes.into_iter().map(report).collect()
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio(sum, count)
}
