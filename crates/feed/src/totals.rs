//! Counts and a checksum over batches.

use crc32fast::Hasher;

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
    /// The size of those arrays.
    pub bytes: u64,
}

impl Totals {
    /// The totals of one batch.
    pub fn of(batch: &Batch) -> Self {
        let (mut hasher, mut bytes) = (Hasher::new(), 0);
        for (_, array) in batch.named_arrays() {
            let array = array.as_standard_layout();
            let cells = array.as_slice().expect("the layout is standard");
            hasher.update(bytemuck::cast_slice(cells));
            bytes += size_of_val(cells) as u64;
        }
        Self {
            batches: 1,
            pairs: batch.id.len() as u64,
            tokens: batch.tokens as u64,
            cells: batch.cells() as u64,
            crc32: hasher.finalize(),
            bytes,
        }
    }

    /// Adds the totals of the batches that follow.
    pub fn add(&mut self, next: Self) {
        let mut hasher = Hasher::new_with_initial(self.crc32);
        hasher.combine(&Hasher::new_with_initial_len(next.crc32, next.bytes));
        self.crc32 = hasher.finalize();
        self.batches += next.batches;
        self.pairs += next.pairs;
        self.tokens += next.tokens;
        self.cells += next.cells;
        self.bytes += next.bytes;
    }

    /// The share of the cells that is padding.
    pub fn padding(&self) -> f64 {
        (self.cells - self.tokens) as f64 / self.cells.max(1) as f64
    }
}
