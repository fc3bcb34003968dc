//! The measures of a model whose rows may have several classes.

use crate::step::{LIKELY, first_highest};

/// Sums of the rows' weights. The key after the last class stands for one that the model lacks.
#[derive(Clone, Debug, Default)]
pub(super) struct MultilabelMetrics {
    rows: f64,
    /// Of the rows that have their likeliest class.
    hits: f64,
    /// Of the classes that were said to be there, and of those that were so rightly.
    said: f64,
    right: f64,
    loss: f64,
    /// Of the rows that have each class.
    classes: Vec<f64>,
}

impl MultilabelMetrics {
    pub(super) fn new(classes: usize) -> Self {
        Self { classes: vec![0.0; classes + 1], ..Self::default() }
    }

    /// `keys` are sorted.
    pub(super) fn add(&mut self, keys: &[u32], probabilities: &[f32], weight: f64) {
        let has = |key: usize| f64::from(keys.binary_search(&(key as u32)).is_ok()) * weight;
        self.add_rows(weight, has, probabilities);
        keys.iter().for_each(|&key| self.classes[key as usize] += weight);
    }

    /// What always giving `probabilities` would have scored on the same rows.
    pub(super) fn of_constant(&self, probabilities: &[f32]) -> Self {
        let mut constant = Self { classes: self.classes.clone(), ..Self::default() };
        constant.add_rows(self.rows, |key| self.classes[key], probabilities);
        constant
    }

    /// Adds rows with one prediction. `having` gives the weight of those that have a class.
    fn add_rows(&mut self, weight: f64, having: impl Fn(usize) -> f64, probabilities: &[f32]) {
        let surprise = |probability: f32| -f64::from(probability.max(f32::EPSILON)).ln();
        self.rows += weight;
        self.hits += having(first_highest(probabilities));
        for (key, &probability) in probabilities.iter().enumerate() {
            let with = having(key);
            self.loss +=
                with * surprise(probability) + (weight - with) * surprise(1.0 - probability);
            if probability >= LIKELY {
                (self.said, self.right) = (self.said + weight, self.right + with);
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.hits += other.hits;
        self.said += other.said;
        self.right += other.right;
        self.loss += other.loss;
        self.classes.iter_mut().zip(&other.classes).for_each(|(sum, weight)| *sum += weight);
    }

    pub(super) fn report(&self) -> Vec<(&'static str, Option<f64>)> {
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let there: f64 = self.classes.iter().sum();
        vec![
            ("accuracy", share(self.hits, self.rows)),
            ("micro_f1", share(2.0 * self.right, self.said + there)),
            ("log_loss", share(self.loss, self.rows * (self.classes.len() - 1) as f64)),
        ]
    }
}
