//! Gives each row a part: 0 if it is never tested, or else the number of its test set.

use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
use fastrand::Rng;
use itertools::Itertools;

use super::histogram::Bucket;
use super::keys::Keys;
use super::refuse;
use crate::{Data, Result};

#[derive(Clone, Copy)]
pub(super) enum Goal {
    Share(f64),
    Folds(usize),
}

impl Goal {
    pub(super) fn test_sets(self) -> usize {
        match self {
            Self::Share(_) => 1,
            Self::Folds(count) => count,
        }
    }

    /// Checks that there are enough `things` for no training or test set to be empty.
    pub(super) fn require(self, needed: usize, found: usize, things: &str) -> Result<()> {
        if found >= needed {
            return Ok(());
        }
        Err(refuse(match self {
            Self::Share(_) => format!("that takes {needed} or more {things}, and it has {found}"),
            Self::Folds(count) => {
                format!("{count} folds take {needed} or more {things}, and it has {found}")
            }
        }))
    }
}

/// How many of two or more rows are held back for a share, leaving neither side empty.
pub(super) fn held_back(rows: u64, share: f64) -> u64 {
    ((rows as f64 * share).round() as u64).clamp(1, rows - 1)
}

pub(super) struct Assignment {
    /// How many rows each part has.
    sizes: Vec<u64>,
    /// The lowest key of each stretch of keys, in order.
    starts: Vec<u64>,
    choice: Choice,
}

enum Choice {
    /// The part of each stretch.
    Fixed(Vec<usize>),
    /// For each stretch in turn, how many of its rows each part draws.
    Drawn { quotas: Vec<u64>, seed: u64 },
}

impl Assignment {
    /// Sends each bucket, whole, to the part beside it.
    pub(super) fn fixed(goal: Goal, buckets: &[Bucket], parts: &[usize]) -> Self {
        let mut sizes = vec![0; goal.test_sets() + 1];
        buckets.iter().zip(parts).for_each(|(bucket, &part)| sizes[part] += bucket.rows);
        let starts = buckets.iter().map(|bucket| bucket.start);
        let (starts, parts) = starts.zip(parts).dedup_by(|a, b| a.1 == b.1).unzip();
        Self { sizes, starts, choice: Choice::Fixed(parts) }
    }

    /// Has the parts draw their quotas from each bucket at random.
    pub(super) fn drawn(goal: Goal, buckets: &[Bucket], quotas: Vec<u64>, seed: u64) -> Self {
        let parts = goal.test_sets() + 1;
        let sizes = (0..parts).map(|part| quotas[part..].iter().step_by(parts).sum()).collect();
        let starts = buckets.iter().map(|bucket| bucket.start).collect();
        Self { sizes, starts, choice: Choice::Drawn { quotas, seed } }
    }

    /// The rows of the `wanted` parts, and their count.
    pub(super) fn select(
        self: &Arc<Self>,
        keys: &Keys,
        wanted: impl Fn(usize) -> bool + Copy + Send + Sync + 'static,
    ) -> (Data, u64) {
        let sizes = self.sizes.iter().enumerate();
        let rows = sizes.filter_map(|(part, rows)| wanted(part).then_some(rows)).sum();
        let (assignment, source) = (Arc::clone(self), keys.clone());
        let data = keys.data.filter_in_order(keys.reads.clone(), move || {
            let (mut read, mut dealer) = (source.reader(), Dealer::new(&assignment));
            move |batch: &RecordBatch| {
                let keep = read(batch)?.into_iter().map(|key| dealer.part_of(key).map(wanted));
                let keep = keep.collect::<Option<Vec<_>>>().map(BooleanArray::from);
                keep.ok_or_else(|| refuse("it has changed since its rows were counted".to_owned()))
            }
        });
        (data, rows)
    }
}

/// Follows an assignment through one scan.
struct Dealer {
    assignment: Arc<Assignment>,
    quotas_left: Vec<u64>,
    rng: Rng,
}

impl Dealer {
    fn new(assignment: &Arc<Assignment>) -> Self {
        let (quotas_left, seed) = match &assignment.choice {
            Choice::Fixed(_) => (Vec::new(), 0),
            Choice::Drawn { quotas, seed } => (quotas.clone(), *seed),
        };
        Self { assignment: Arc::clone(assignment), quotas_left, rng: Rng::with_seed(seed) }
    }

    /// The part of the next row, unless that row was not there to be counted.
    fn part_of(&mut self, key: u64) -> Option<usize> {
        let Assignment { sizes, starts, choice } = self.assignment.as_ref();
        let stretch = starts.partition_point(|&start| start <= key).checked_sub(1)?;
        if let Choice::Fixed(parts) = choice {
            return Some(parts[stretch]);
        }
        // Drawing from what is left meets the quotas exactly, and in any order with equal chance.
        let left = &mut self.quotas_left[stretch * sizes.len()..][..sizes.len()];
        let ticket = self.rng.u64(0..=left.iter().sum::<u64>().checked_sub(1)?);
        let mut passed = 0;
        let part = left.iter().position(|quota| {
            passed += quota;
            ticket < passed
        })?;
        left[part] -= 1;
        Some(part)
    }
}
