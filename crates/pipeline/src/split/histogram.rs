//! Counts the rows of each key in bounded memory, joining neighbouring keys when it must.

use foldhash::HashMap;
use itertools::Itertools;

use super::keys::Keys;
use crate::Result;

/// The rows whose keys lie in one stretch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bucket {
    pub(super) start: u64,
    pub(super) rows: u64,
}

pub(super) struct Histogram {
    /// The buckets that have rows, in the order of their keys.
    pub(super) buckets: Vec<Bucket>,
    /// The bits that the keys of one bucket share.
    pub(super) mask: u64,
}

impl Histogram {
    /// Counts the `wanted` keys in up to `limit` buckets, which are as narrow as that allows.
    pub(super) fn count(keys: &Keys, limit: usize, wanted: impl Fn(u64) -> bool) -> Result<Self> {
        let (mut counts, mut mask) = (HashMap::<u64, u64>::default(), u64::MAX);
        keys.for_each(|key| {
            if wanted(key) {
                *counts.entry(key & mask).or_default() += 1;
            }
            if counts.len() > limit {
                let starts = counts.keys().copied().sorted_unstable().collect_vec();
                while starts.iter().map(|start| start & mask).dedup().count() > limit {
                    mask <<= 1;
                }
                for (start, rows) in counts.drain().collect_vec() {
                    *counts.entry(start & mask).or_default() += rows;
                }
            }
        })?;
        let buckets = counts.into_iter().map(|(start, rows)| Bucket { start, rows });
        Ok(Self { buckets: buckets.sorted_unstable().collect(), mask })
    }

    /// Whether each bucket is a single key.
    pub(super) fn is_exact(&self) -> bool {
        self.mask == u64::MAX
    }

    pub(super) fn rows(&self) -> u64 {
        self.buckets.iter().map(|bucket| bucket.rows).sum()
    }
}
