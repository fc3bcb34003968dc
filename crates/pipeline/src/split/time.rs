//! Where one period ends and the next begins.

use itertools::Itertools;

use super::histogram::{Bucket, Histogram};
use super::keys::Keys;
use super::parts::{Assignment, Goal, held_back};
use crate::Result;

/// More distinct times than this take another scan, which looks closer where the periods meet.
const MOST_BUCKETS: usize = 1 << 16;

pub(super) fn assign(keys: &Keys, goal: Goal) -> Result<Assignment> {
    let periods = goal.test_sets().saturating_add(1);
    let limit = MOST_BUCKETS.max(periods.saturating_mul(4));
    let histogram = Histogram::count(keys, limit, |_| true)?;
    goal.require(periods, histogram.buckets.len(), &format!("times in `{}`", keys.column))?;

    let rows = histogram.rows();
    let targets = match goal {
        Goal::Share(share) => vec![rows - held_back(rows, share)],
        // The first period takes the odd rows, as in scikit-learn.
        Goal::Folds(count) => {
            (1..=count as u64).rev().map(|later| rows - later * (rows / periods as u64)).collect()
        }
    };
    let buckets = sharpen(keys, histogram, &targets, limit)?;
    let cuts = nearest_cuts(&buckets, &targets);
    let parts = (0..buckets.len()).map(|bucket| cuts.partition_point(|&cut| cut <= bucket));
    Ok(Assignment::fixed(goal, &buckets, &parts.collect_vec()))
}

/// Narrows the buckets until each target, a count of rows, falls between two or within a single time.
fn sharpen(keys: &Keys, mut last: Histogram, targets: &[u64], limit: usize) -> Result<Vec<Bucket>> {
    let mut buckets = last.buckets.clone();
    while !last.is_exact() {
        let edges = edges(&buckets);
        let within = targets.iter().filter_map(|target| edges.binary_search(target).err());
        let open = within.map(|next| buckets[next - 1].start).collect_vec();
        if open.is_empty() {
            break;
        }
        let mask = last.mask;
        last = Histogram::count(keys, limit, |key| open.binary_search(&(key & mask)).is_ok())?;
        buckets.retain(|bucket| open.binary_search(&bucket.start).is_err());
        buckets.extend(&last.buckets);
        buckets.sort_unstable();
    }
    Ok(buckets)
}

/// For each target, the first bucket of the period that starts there. No period is left empty.
fn nearest_cuts(buckets: &[Bucket], targets: &[u64]) -> Vec<usize> {
    let (edges, mut cut) = (edges(buckets), 0);
    let place = |(index, &target): (usize, &u64)| {
        let after = edges.partition_point(|&edge| edge < target).min(buckets.len());
        let before_is_nearer = target - edges[after - 1] < edges[after].abs_diff(target);
        let latest = buckets.len() - (targets.len() - index);
        cut = (after - usize::from(before_is_nearer)).clamp(cut + 1, latest);
        cut
    };
    targets.iter().enumerate().map(place).collect()
}

/// How many rows come before each bucket, and then how many there are in all.
fn edges(buckets: &[Bucket]) -> Vec<u64> {
    let ends = buckets.iter().scan(0, |rows, bucket| {
        *rows += bucket.rows;
        Some(*rows)
    });
    [0].into_iter().chain(ends).collect()
}
