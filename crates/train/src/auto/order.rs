//! Tells whether rows are in random order, by whether neighbours have more alike labels than others.

use mlkit_pipeline::Value;
use mlkit_pipeline::steps::Moments;
use xxhash_rust::xxh3::xxh3_64;

const STRETCH_ROWS: u32 = 256;

#[derive(Debug, Default)]
pub(super) struct Order {
    labels: Moments,
    /// The mean label of each whole stretch of rows.
    stretches: Moments,
    sum: f64,
    rows: u32,
}

impl Order {
    #[inline]
    pub(super) fn add(&mut self, label: Value<'_>) {
        // Any number will do for a class, if each has its own.
        let Some(number) = label
            .number()
            .or_else(|| label.text().map(|class| f64::from(xxh3_64(class.as_bytes()) as u16)))
        else {
            return;
        };
        self.labels.add(number);
        (self.sum, self.rows) = (self.sum + number, self.rows + 1);
        if self.rows == STRETCH_ROWS {
            self.stretches.add(self.sum / f64::from(STRETCH_ROWS));
            (self.sum, self.rows) = (0.0, 0);
        }
    }

    /// In random order, the means of stretches vary as much as chance has them: neither more, as
    /// when rows are sorted or grouped, nor less, as when classes take turns.
    pub(super) fn seems_random(&self) -> bool {
        let by_chance = self.labels.deviation() / f64::from(STRETCH_ROWS).sqrt();
        (0.95..1.05).contains(&(self.stretches.deviation() / by_chance))
    }
}
