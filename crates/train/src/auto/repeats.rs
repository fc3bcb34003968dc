//! Tells copies of rows from rows that are alike by chance.
//!
//! A copy among the training rows flatters a model. But where a few columns have a few values each,
//! new rows will repeat old ones too, and it is only fair to ask about those.

use arrow_array::RecordBatch;
use foldhash::HashMap;
use mlkit_pipeline::{Accept, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::{LABEL, with_column};
use crate::{Result, Role};

/// A smaller share of repeated rows cannot move a measure much.
const HARMLESS_SHARE: f64 = 0.005;
/// With fewer different rows, holding some back whole would take too much from training.
const FEWEST_PATTERNS: usize = 20;
/// How much likelier than chance two rows must be to match, for that to be copying.
const BEYOND_CHANCE: f64 = 3.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Repeats {
    /// The share of rows that repeat an earlier one's inputs.
    pub(super) share: f64,
    /// Both are false if the share is harmless.
    pub(super) are_copies: bool,
    pub(super) are_by_chance: bool,
}

impl Repeats {
    /// `keys` has a hash of each row's inputs.
    pub(super) fn of(keys: &[f64], roles: &[(String, Role)], sample: &RecordBatch) -> Result<Self> {
        let (patterns, matching) = matches(keys.iter().map(|key| key.to_bits()));
        let share = 1.0 - patterns as f64 / keys.len() as f64;
        if share <= HARMLESS_SHARE {
            return Ok(Self { share, are_copies: false, are_by_chance: false });
        }
        let mut by_chance = 1.0;
        for (column, role) in roles.iter().filter(|(_, role)| role.is_used()) {
            by_chance *= match role {
                Role::Text => 0.0,
                _ => with_column(sample, column, Accept::Any, |rows| {
                    matches(rows.column(0).map(hash)).1
                })?,
            };
        }
        // The same inputs with other labels are new observations, as of one patient in several years.
        let with_labels = with_column(sample, LABEL, Accept::Any, |rows| {
            matches(rows.column(0).zip(keys).map(|(label, key)| hash(label) ^ key.to_bits())).0
        })?;
        let labels_agree = 10 * (keys.len() - with_labels) >= 9 * (keys.len() - patterns);
        let are_copies =
            labels_agree && patterns >= FEWEST_PATTERNS && matching > BEYOND_CHANCE * by_chance;
        Ok(Self { share, are_copies, are_by_chance: !are_copies })
    }
}

fn hash(value: Value<'_>) -> u64 {
    match value {
        Value::Number(number) => xxh3_64(&number.to_le_bytes()),
        other => other.with_category(|text| xxh3_64(text.unwrap_or_default().as_bytes())),
    }
}

/// How many different values there are, and the chance that two rows have the same.
fn matches(values: impl ExactSizeIterator<Item = u64>) -> (usize, f64) {
    let (rows, mut counts) = (values.len() as f64, HashMap::<_, u64>::default());
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    let pairs: u64 = counts.values().map(|count| count * (count - 1)).sum();
    (counts.len(), pairs as f64 / (rows * (rows - 1.0)))
}
