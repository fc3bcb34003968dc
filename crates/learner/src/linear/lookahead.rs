//! Fetches the next example's rows while the current one is worked on.
//!
//! A burst of prefetches fills the processor's queue of misses and stalls it, so the sweeps ask
//! for a few at a time.

use std::ops::Range;

use crate::vector::prefetch;

const CELLS_PER_LINE: usize = 64 / size_of::<f32>();

/// The starts of the rows that have yet to be fetched.
#[derive(Default)]
pub(super) struct Lookahead<'a>(pub(super) &'a [usize]);

impl Lookahead<'_> {
    /// Fetches the first cell of the next `N` rows, if as many are left.
    #[inline(always)]
    pub(super) fn fetch<const N: usize, T>(&mut self, cells: &[T]) {
        if let Some((starts, rest)) = self.0.split_first_chunk::<N>() {
            for &start in starts {
                prefetch(cells, start);
            }
            self.0 = rest;
        }
    }

    /// Fetches the first cell of every row that is left.
    #[inline(always)]
    pub(super) fn fetch_rest(&mut self, cells: &[f32]) {
        for &start in std::mem::take(&mut self.0) {
            prefetch(cells, start);
        }
    }

    /// Fetches `span` of the next row, if there is one.
    #[inline(always)]
    pub(super) fn fetch_span(&mut self, cells: &[f32], span: Range<usize>) {
        if let Some(&start) = self.0.split_off_first() {
            let mut at = (start + span.start) / CELLS_PER_LINE * CELLS_PER_LINE;
            while at < start + span.end {
                prefetch(cells, at);
                at += CELLS_PER_LINE;
            }
        }
    }
}
