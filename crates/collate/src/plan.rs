//! Deciding which samples share a batch, from their lengths alone.

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Error, Result, Size};

/// What one batch may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The most cells on either side, padding included. No limit by default.
    pub max_tokens: Option<usize>,
    /// The most rows. No limit by default.
    pub max_sentences: Option<usize>,
    /// A batch has a multiple of this many rows, or fewer than this. 1 by default.
    #[doc(alias = "required_batch_size_multiple")]
    pub multiple: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_tokens: None, max_sentences: None, multiple: 1 }
    }
}

impl Limits {
    /// A token budget, and no other limit.
    pub fn tokens(max_tokens: usize) -> Self {
        Self { max_tokens: Some(max_tokens), ..Self::default() }
    }
}

/// The outcome of filtering by size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filtered {
    /// The samples that fit.
    pub kept: Vec<usize>,
    /// The samples that are too long.
    pub ignored: Vec<usize>,
}

/// Groups of sample indices: the batches of an epoch, or packed rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    indices: Vec<usize>,
    ends: Vec<usize>,
}

impl Plan {
    /// The number of groups.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no groups.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The samples of a group, if there is such a group.
    pub fn get(&self, group: usize) -> Option<&[usize]> {
        (group < self.len()).then(|| self.at(group))
    }

    /// The groups in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        (0..self.len()).map(|group| self.at(group))
    }

    /// Adds a group at the end.
    pub fn push(&mut self, group: impl IntoIterator<Item = usize>) {
        self.indices.extend(group);
        self.ends.push(self.indices.len());
    }

    /// The samples of a group.
    ///
    /// # Panics
    ///
    /// If there is no such group.
    pub fn at(&self, group: usize) -> &[usize] {
        let start = group.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.indices[start..self.ends[group]]
    }
}

/// Sorts `indices` by source length, then target length. Ties keep their order.
///
/// # Panics
///
/// If an index is past the end of `sizes`.
pub fn sort_by_size(indices: &mut [usize], sizes: &[Size]) {
    let mut by_target = vec![0; indices.len()];
    counting_sort(indices, &mut by_target, |index| sizes[index].target);
    counting_sort(&by_target, indices, |index| sizes[index].source);
}

/// Lengths are small numbers, so counting them beats comparing them.
pub(crate) fn counting_sort(indices: &[usize], sorted: &mut [usize], len: impl Fn(usize) -> usize) {
    let lengths: Vec<_> = indices.iter().map(|&index| len(index)).collect();
    let mut next = vec![0; lengths.iter().max().map_or(0, |longest| longest + 1)];
    for &len in &lengths {
        next[len] += 1;
    }
    let mut start = 0;
    for slot in &mut next {
        start += std::mem::replace(slot, start);
    }
    for (&index, &len) in indices.iter().zip(&lengths) {
        sorted[next[len]] = index;
        next[len] += 1;
    }
}

/// Cuts `indices` into consecutive batches, each as large as `limits` allow. None is dropped.
///
/// A batch costs its rows times the largest `cost` among them.
///
/// ```
/// # use mlkit_collate::{Limits, batch_by_size};
/// let lengths = [2, 3, 3, 5, 9];
/// let plan = batch_by_size(vec![0, 1, 2, 3, 4], |index| lengths[index], &Limits::tokens(10))?;
/// assert_eq!(plan.iter().collect::<Vec<_>>(), [&[0, 1, 2][..], &[3], &[4]]);
/// # Ok::<(), mlkit_collate::Error>(())
/// ```
///
/// # Errors
///
/// If one sample alone costs more than `max_tokens`, or `max_sentences` or `multiple` is 0.
pub fn batch_by_size(
    indices: Vec<usize>,
    cost: impl Fn(usize) -> usize,
    limits: &Limits,
) -> Result<Plan> {
    let budget = limits.max_tokens.unwrap_or(usize::MAX);
    let max_rows = limits.max_sentences.unwrap_or(usize::MAX);
    require(max_rows > 0, "max_sentences", "at least 1")?;
    require(limits.multiple > 0, "multiple", "at least 1")?;

    let costs: Vec<_> = indices.iter().map(|&index| cost(index)).collect();
    let (mut ends, mut start) = (Vec::new(), 0);
    while start < indices.len() {
        let (mut rows, mut widest) = (0, 0);
        for &cost in costs[start..].iter().take(max_rows) {
            widest = cost.max(widest);
            if widest.saturating_mul(rows + 1) > budget {
                break;
            }
            rows += 1;
        }
        if rows == 0 {
            return Err(Error::TooLong { sample: indices[start], tokens: widest, limit: budget });
        }
        start += if rows < limits.multiple { rows } else { rows - rows % limits.multiple };
        ends.push(start);
    }
    Ok(Plan { indices, ends })
}
