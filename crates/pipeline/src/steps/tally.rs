//! Counts the rows in which each value occurs, in bounded memory.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

#[derive(Clone, Copy, Debug)]
struct Count {
    rows: u64,
    last_row: u64,
}

/// Exact until it holds twice the values that are wanted. Then it forgets the rarer half.
#[derive(Clone, Debug)]
pub(super) struct Tally<K> {
    counts: IndexMap<K, Count, RandomState>,
    wanted: usize,
    row: u64,
}

impl<K: Hash + Ord> Tally<K> {
    pub(super) fn new(wanted: usize) -> Self {
        Self { counts: IndexMap::default(), wanted, row: 0 }
    }

    /// Counts a value, unless this row has had it already.
    #[inline]
    pub(super) fn add<Q: Hash + Eq + ToOwned<Owned = K> + ?Sized>(&mut self, value: &Q)
    where
        K: Borrow<Q>,
    {
        match self.counts.get_mut(value) {
            Some(count) => {
                count.rows += u64::from(count.last_row != self.row);
                count.last_row = self.row;
            }
            None => {
                self.counts.insert(value.to_owned(), Count { rows: 1, last_row: self.row });
            }
        }
    }

    #[inline]
    pub(super) fn end_row(&mut self) {
        self.row += 1;
        if self.counts.len() / 2 > self.wanted {
            // Among equally rare values, the recent ones have had the least chance to come again.
            self.counts.sort_by(|_, a, _, b| (b.rows, b.last_row).cmp(&(a.rows, a.last_row)));
            self.counts.truncate(self.wanted);
        }
    }

    pub(super) fn rows(&self) -> u64 {
        self.row
    }

    /// The wanted values that were in `min_rows` or more, with their counts, commonest first.
    pub(super) fn commonest(self, min_rows: u64) -> Vec<(K, u64)> {
        let counts = self.counts.into_iter().map(|(value, count)| (value, count.rows));
        let mut counts: Vec<_> = counts.filter(|&(_, rows)| rows >= min_rows).collect();
        counts.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        counts.truncate(self.wanted);
        counts
    }
}
