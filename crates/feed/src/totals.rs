//! Counts and a checksum over batches.

use crate::Batch;

/// Counts and a checksum over batches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The batches.
    pub batches: u64,
    /// Their pairs, or their sequences if there is one side.
    pub pairs: u64,
    /// The tokens of both sides.
    pub tokens: u64,
    /// The cells of both sides, padding included.
    pub cells: u64,
    /// The CRC-32 of all [named arrays](Batch::named_arrays) in turn, as they lie in memory.
    pub crc32: u32,
}

impl Totals {
    /// Counts the next batch.
    pub fn add(&mut self, batch: &Batch) {
        self.batches += 1;
        self.pairs += batch.id.len() as u64;
        self.tokens += batch.tokens as u64;
        self.cells += batch.cells() as u64;
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc32);
        for (_, array) in batch.named_arrays() {
            let cells = array.as_standard_layout();
            hasher.update(bytemuck::cast_slice(cells.as_slice().expect("the layout is standard")));
        }
        self.crc32 = hasher.finalize();
    }

    /// The share of the cells that is padding.
    pub fn padding(&self) -> f64 {
        (self.cells - self.tokens) as f64 / self.cells.max(1) as f64
    }
}
