//! The statistics of a label over data that lies in parts.

use mlkit_pipeline::steps::{LabelCounts, Moments};
use serde::{Deserialize, Serialize};

use super::sampler::{FEWEST_ROWS, MOST_BYTES};
use super::survey::{SEARCH_ROWS, Survey};
use super::{Trainer, load};
use crate::{Files, Result};

/// What a training must know of all the rows when it sees only a sample: how many there are, every
/// class however rare, and the scales of the label and the weights. It holds no row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Census {
    pub(super) rows: u64,
    pub(super) unlabelled_rows: u64,
    /// Counting stops once there are too many values to be classes.
    pub(super) counts: LabelCounts,
    /// Whether some label names several classes.
    pub(super) has_several: bool,
    pub(super) moments: Moments,
    pub(super) weights: Moments,
    pub(super) most_classes: usize,
    pub(super) bytes: u64,
}

impl Census {
    /// Counts the labels of one part, whose rows take about so many `bytes` in memory.
    ///
    /// # Errors
    ///
    /// If the files cannot be read, lack a column that a setting names, or have a bad weight.
    pub fn of(trainer: &Trainer, files: &Files, bytes: u64) -> Result<Self> {
        let (trainer, data) = load::special_columns(trainer, files)?;
        Ok(Self { bytes, ..Survey::unchecked(&trainer, &data, &files.input.name())?.census })
    }

    /// Takes in another part's. Any order and grouping give the same, up to rounding.
    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.unlabelled_rows += other.unlabelled_rows;
        self.bytes += other.bytes;
        self.has_several |= other.has_several;
        self.moments.merge(&other.moments);
        self.weights.merge(&other.weights);
        self.most_classes = self.most_classes.max(other.most_classes);
        if self.counts.spellings().len() <= self.most_classes {
            self.counts.merge(&other.counts);
        }
    }

    /// The rows that have a label.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The share of the rows, from 0 to 1, that the sample should have. With 1, it is all there is
    /// to learn from.
    pub fn sample_share(&self) -> f64 {
        let all_rows = (self.rows + self.unlabelled_rows) as f64;
        let labelled_bytes = self.bytes as f64 * self.rows as f64 / all_rows.max(1.0);
        let by_bytes =
            (MOST_BYTES as f64 / labelled_bytes).max(FEWEST_ROWS as f64 / self.rows as f64);
        let share = (SEARCH_ROWS as f64 / self.rows as f64).min(by_bytes);
        // A sample that chance has made too large would be halved.
        if share >= 1.0 { 1.0 } else { 0.9 * share }
    }
}
