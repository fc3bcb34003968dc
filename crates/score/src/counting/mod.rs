//! What the metrics count: words and letters become small numbers, and those are matched.
//!
//! Invariant: numbering is exact. Two things get one number only if they are equal.

mod ngrams;
mod numbering;
mod subsequence;
mod words;

use std::ops::Range;

pub(crate) use ngrams::Ngrams;
pub(crate) use numbering::Numbering;
pub(crate) use subsequence::Subsequences;
pub(crate) use words::Words;

/// The buffers of scoring a segment.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) words: Words,
    pub(crate) letters: Sequences,
    pub(crate) numbering: Numbering,
    pub(crate) ngrams: Ngrams,
    pub(crate) subsequences: Subsequences,
    pub(crate) stems: crate::rouge::Stems,
}

/// Texts as runs of symbols, end to end.
#[derive(Default)]
pub(crate) struct Sequences {
    /// Equal words have equal symbols, and none is greater than the length of this.
    pub(crate) symbols: Vec<u32>,
    pub(crate) ends: Vec<usize>,
}

impl Sequences {
    pub(crate) fn clear(&mut self) {
        self.symbols.clear();
        self.ends.clear();
    }

    pub(crate) fn count(&self) -> usize {
        self.ends.len()
    }

    /// One more than the greatest symbol.
    pub(crate) fn alphabet(&self) -> usize {
        self.symbols.len() + 1
    }

    #[inline]
    pub(crate) fn range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &[u32] {
        &self.symbols[self.range(index)]
    }

    /// How many n-grams of an order a sequence has.
    #[inline]
    pub(crate) fn ngrams(&self, index: usize, order: usize) -> u64 {
        (self.range(index).len() + 1).saturating_sub(order) as u64
    }
}

/// The first `len` items of a buffer that never shrinks, with whatever they held before.
#[inline]
fn room<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}

/// As [`room`], set to the default.
#[inline]
fn cleared<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    let items = room(buffer, len);
    items.fill(T::default());
    items
}
