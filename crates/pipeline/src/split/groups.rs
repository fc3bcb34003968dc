//! Which part each group goes to. Keys are seeded hashes, so the groups come in a random order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::histogram::{Bucket, Histogram};
use super::keys::Keys;
use super::parts::{Assignment, Goal, held_back};
use crate::Result;

/// More groups than this are placed in small bundles.
const MOST_BUCKETS: usize = 1 << 16;

pub(super) fn assign(keys: &Keys, goal: Goal) -> Result<Assignment> {
    let limit = MOST_BUCKETS.max(goal.test_sets().saturating_mul(2));
    let histogram = Histogram::count(keys, limit, |_| true)?;
    let groups = &histogram.buckets;
    goal.require(goal.test_sets().max(2), groups.len(), &format!("groups in `{}`", keys.column))?;
    let parts = match goal {
        Goal::Share(share) => fill(groups, held_back(histogram.rows(), share)),
        Goal::Folds(count) => balance(groups, count),
    };
    Ok(Assignment::fixed(goal, groups, &parts))
}

/// Tests each group that still fits in `wanted` rows, and then one more if that comes nearer.
fn fill(groups: &[Bucket], wanted: u64) -> Vec<usize> {
    let (mut parts, mut room) = (vec![0; groups.len()], wanted);
    for (group, part) in groups.iter().zip(&mut parts) {
        if let Some(left) = room.checked_sub(group.rows) {
            (*part, room) = (1, left);
        }
    }
    let training = parts.iter().positions(|&part| part == 0).sorted_by_key(|&at| groups[at].rows);
    if let &[smallest, _, ..] = training.as_slice()
        && (room == wanted || groups[smallest].rows < 2 * room)
    {
        parts[smallest] = 1;
    }
    parts
}

/// Gives each group to the fold that is smallest so far.
fn balance(groups: &[Bucket], folds: usize) -> Vec<usize> {
    let mut smallest: BinaryHeap<_> = (1..=folds).map(|fold| Reverse((0, fold))).collect();
    let mut parts = vec![0; groups.len()];
    // Large groups go first, so that small ones can even things out. Those of about one size stay in
    // their random order.
    for group in (0..groups.len()).sorted_by_key(|&group| Reverse(groups[group].rows.ilog2())) {
        if let Some(mut top) = smallest.peek_mut() {
            let Reverse((rows, fold)) = &mut *top;
            *rows += groups[group].rows;
            parts[group] = *fold;
        }
    }
    parts
}
