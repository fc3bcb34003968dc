//! How many rows of each class go to each part. A random split has one class.

use itertools::Itertools;

use super::histogram::{Bucket, Histogram};
use super::keys::Keys;
use super::parts::{Assignment, Goal, held_back};
use super::refuse;
use crate::Result;

const MOST_CLASSES: usize = 1 << 20;

pub(super) fn assign(keys: &Keys, goal: Goal, seed: u64) -> Result<Assignment> {
    let histogram = Histogram::count(keys, MOST_CLASSES, |_| true)?;
    if !histogram.is_exact() {
        return Err(refuse(format!(
            "`{}` has over {MOST_CLASSES} classes; bin it, or split at random",
            keys.column
        )));
    }
    let (classes, rows) = (&histogram.buckets, histogram.rows());
    let needed = goal.test_sets().max(2);
    goal.require(needed, rows as usize, "rows")?;
    let testable: u64 = classes.iter().map(|class| class.rows).filter(|&rows| rows > 1).sum();
    let things = format!("rows that share their class in `{}` with another", keys.column);
    goal.require(needed, testable as usize, &things)?;

    let quotas = match goal {
        Goal::Share(share) => apportion(classes, held_back(rows, share), share),
        Goal::Folds(count) => deal(classes, count as u64),
    };
    Ok(Assignment::drawn(goal, classes, quotas, seed))
}

/// Rounds each class's share down, and then up for the classes that lost most, until `total` is met.
fn apportion(classes: &[Bucket], total: u64, share: f64) -> Vec<u64> {
    let due = |class: &Bucket| class.rows as f64 * share;
    let mut tested =
        classes.iter().map(|class| (due(class) as u64).min(class.rows - 1)).collect_vec();
    let short = total.saturating_sub(tested.iter().sum());
    let can_spare = (0..classes.len()).filter(|&class| tested[class] + 1 < classes[class].rows);
    let loss = |class: usize| due(&classes[class]).fract();
    for class in can_spare.sorted_by(|&a, &b| loss(b).total_cmp(&loss(a))).take(short as usize) {
        tested[class] += 1;
    }
    classes.iter().zip(tested).flat_map(|(class, tested)| [class.rows - tested, tested]).collect()
}

/// Deals the rows to the folds like cards, each class going on where the last one stopped.
fn deal(classes: &[Bucket], folds: u64) -> Vec<u64> {
    let (mut quotas, mut next) = (Vec::new(), 0);
    for class in classes {
        let dealt = if class.rows == 1 { 0 } else { class.rows };
        let gets_extra = |fold| (fold + folds - next) % folds < dealt % folds;
        quotas.push(class.rows - dealt);
        quotas.extend((0..folds).map(|fold| dealt / folds + u64::from(gets_extra(fold))));
        next = (next + dealt) % folds;
    }
    quotas
}
