//! Fetches the next example's rows while the current one is worked on.
//!
//! A burst of prefetches fills the processor's queue of misses and stalls it, so the sweeps ask
//! for a few at a time.

use std::ops::Range;

use super::table::Layout;
use crate::vector::prefetch;

const CELLS_PER_LINE: usize = 64 / size_of::<f32>();

/// The indices whose rows have yet to be fetched.
pub(super) struct Lookahead<'a>(pub(super) &'a [u32]);

impl Lookahead<'_> {
    /// Fetches the first cell of the next `N` rows, if as many are left.
    #[inline(always)]
    pub(super) fn fetch<const N: usize>(&mut self, layout: &Layout, cells: &[f32]) {
        if let Some((indices, rest)) = self.0.split_first_chunk::<N>() {
            for &index in indices {
                prefetch(cells, layout.row(index));
            }
            self.0 = rest;
        }
    }

    /// Fetches the first cell of every row that is left.
    #[inline(always)]
    pub(super) fn fetch_rest(&mut self, layout: &Layout, cells: &[f32]) {
        for &index in std::mem::take(&mut self.0) {
            prefetch(cells, layout.row(index));
        }
    }

    /// Fetches `span` of the next row, if there is one.
    #[inline(always)]
    pub(super) fn fetch_span(&mut self, layout: &Layout, cells: &[f32], span: Range<usize>) {
        if let Some(&index) = self.0.split_off_first() {
            let row = layout.row(index);
            let mut at = (row + span.start) / CELLS_PER_LINE * CELLS_PER_LINE;
            while at < row + span.end {
                prefetch(cells, at);
                at += CELLS_PER_LINE;
            }
        }
    }
}
