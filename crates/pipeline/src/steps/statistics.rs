//! Summaries of number columns that take bounded memory. They pass over infinities.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::{Fitting, StepError};

/// The count, mean, spread and range of some numbers.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
    range: Option<(f64, f64)>,
}

impl Moments {
    /// Takes in a number, by Welford's method, which large offsets do not upset.
    #[inline]
    pub fn add(&mut self, number: f64) {
        let distance = number - self.mean;
        self.count += 1.0;
        self.mean += distance / self.count;
        self.squares += distance * (number - self.mean);
        let (low, high) = self.range.unwrap_or((number, number));
        self.range = Some((low.min(number), high.max(number)));
    }

    /// Takes in all the numbers of `other`.
    pub fn merge(&mut self, other: &Self) {
        let Some((other_low, other_high)) = other.range else { return };
        let (distance, share) = (other.mean - self.mean, other.count / (self.count + other.count));
        self.squares += other.squares + distance * distance * self.count * share;
        self.mean += distance * share;
        self.count += other.count;
        let (low, high) = self.range.unwrap_or((other_low, other_high));
        self.range = Some((low.min(other_low), high.max(other_high)));
    }

    /// The mean, or 0 of no numbers.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard deviation of the population, or 0 of no numbers.
    pub fn deviation(&self) -> f64 {
        (self.squares / self.count.max(1.0)).sqrt()
    }

    /// The least and the greatest number.
    pub fn range(&self) -> Option<(f64, f64)> {
        self.range
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(numbers: I) -> Self {
        let mut moments = Self::default();
        numbers.into_iter().for_each(|number| moments.add(number));
        moments
    }
}

/// All of a column's numbers or, past a limit, a uniform sample of them.
#[derive(Clone, Debug)]
pub(super) struct Reservoir {
    numbers: Vec<f64>,
    limit: usize,
    seen: u64,
    rng: Rng,
}

impl Reservoir {
    /// One of `columns` reservoirs, which share 64 MiB.
    pub(super) fn one_of(columns: usize) -> Self {
        let limit = ((1 << 23) / columns.max(1)).clamp(1 << 10, 1 << 18);
        Self { numbers: Vec::new(), limit, seen: 0, rng: Rng::with_seed(0) }
    }

    pub(super) fn add(&mut self, number: f64) {
        self.seen += 1;
        if self.numbers.len() < self.limit {
            self.numbers.push(number);
        } else if let Some(kept) = self.numbers.get_mut(self.rng.u64(..self.seen) as usize) {
            *kept = number;
        }
    }

    pub(super) fn sorted(mut self) -> Vec<f64> {
        self.numbers.sort_unstable_by(f64::total_cmp);
        self.numbers
    }
}

/// Fits a step from one summary for each of its columns.
pub(super) fn summarise<'a, S: 'a, T: 'a>(
    summaries: Vec<S>,
    add: impl Fn(&mut S, f64) + 'a,
    finish: impl FnOnce(Vec<S>) -> Result<T, StepError> + 'a,
) -> Fitting<'a, T> {
    Fitting::scan(
        summaries,
        move |summaries, rows| {
            for (column, summary) in summaries.iter_mut().enumerate() {
                let numbers = rows.column(column).filter_map(|value| value.number());
                numbers.filter(|number| number.is_finite()).for_each(|number| add(summary, number));
            }
            Ok(())
        },
        finish,
    )
}
