//! The weights and their accumulators, laid out for the cache and for vectors.
//!
//! A feature's index picks a *row*, which holds its slot in every sub-problem. Which features
//! share a row follows from Vowpal Wabbit's rule, `slot = (index * width + sub) mod 2^bits` with
//! `width` a power of two. How a row lies in memory is free, and takes one of two forms:
//!
//! ```text
//! up to 4 sub-problems:  w g s t | w g s t | ...              (a row within one cache line)
//! more:                  w w w ... | g g g ... | s s s ... | t  (each plane in whole vectors)
//! ```
//!
//! `w` is the weight, `g` the sum of squared gradients and `s` the feature's scale. `t` lasts for one
//! update: it tells the rate that the last of the example's terms to land here was given. A table
//! without accumulators has only the weights.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::cells::Cells;
use crate::vector::{LANES, prefetch};
use crate::{Error, Result};

/// A weight with its accumulators, which are zero in a table that keeps none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// The stored weight, before the pending [`Penalties`](crate::Penalties).
    pub weight: f32,
    /// The sum of its squared gradients.
    pub squared_gradients: f32,
    /// The largest magnitude that its feature has had.
    pub scale: f32,
}

impl Slot {
    pub(super) fn is_valid(self) -> bool {
        self.weight.is_finite() && self.squared_gradients >= 0.0 && self.scale >= 0.0
    }
}

/// Where things are in a table. Distances are in cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) bits: u32,
    pub(super) sub_problems: usize,
    pub(super) accumulators: bool,
    pub(super) planar: bool,
    row_mask: u32,
    /// Narrow, so that finding a row is a multiplication that vectors have.
    row_stride: u32,
    sub_stride: usize,
    /// From a weight to its sum of squared gradients, and from that to its scale.
    pub(super) plane: usize,
}

impl Layout {
    pub(super) fn new(bits: u32, sub_problems: usize, accumulators: bool) -> Result<Self> {
        let width = sub_problems.checked_next_power_of_two().unwrap_or(usize::MAX);
        let rows = (1_u64 << bits) / width as u64;
        if rows == 0 {
            return Err(Error::TableTooSmall { sub_problems, bits });
        }
        let planar = sub_problems > LANES / 2;
        let lanes = sub_problems.next_multiple_of(LANES);
        let (row_stride, sub_stride, plane) = match (planar, accumulators) {
            (false, false) => (width, 1, 0),
            (false, true) => (4 * width, 4, 1),
            (true, false) => (lanes, 1, 0),
            (true, true) => (3 * lanes + LANES, 1, lanes),
        };
        let row_mask = (rows - 1) as u32;
        let row_stride = u32::try_from(row_stride).map_err(|_| Error::Allocate {
            bits,
            source: std::io::ErrorKind::OutOfMemory.into(),
        })?;
        Ok(Self {
            bits,
            sub_problems,
            accumulators,
            planar,
            row_mask,
            row_stride,
            sub_stride,
            plane,
        })
    }

    pub(super) fn rows(&self) -> usize {
        self.row_mask as usize + 1
    }

    /// The first cell of a feature's row.
    #[inline(always)]
    pub(super) fn row(&self, index: u32) -> usize {
        (index & self.row_mask) as usize * self.row_stride as usize
    }

    /// A sub-problem's weight, from the start of a row.
    #[inline(always)]
    pub(super) fn weight(&self, sub: usize) -> usize {
        sub * self.sub_stride
    }

    /// The cell that tells a sub-problem's rate, from the start of a row.
    #[inline(always)]
    pub(super) fn stamp(&self, sub: usize) -> usize {
        if self.planar { 3 * self.plane } else { self.weight(sub) + 3 }
    }

    #[inline(always)]
    fn read(&self, cells: &[f32], row: usize, sub: usize) -> Slot {
        let cells = &cells[row + self.weight(sub)..];
        let accumulator =
            |nth: usize| if self.accumulators { cells[nth * self.plane] } else { 0.0 };
        Slot { weight: cells[0], squared_gradients: accumulator(1), scale: accumulator(2) }
    }

    /// Gives each slot of a planar row a stamp of its own, so that a sweep may start from any.
    pub(super) fn with_all_stamps(self) -> Self {
        let stamps = if self.planar && self.accumulators { self.plane - LANES } else { 0 };
        Self { row_stride: self.row_stride.saturating_add(stamps as u32), ..self }
    }

    /// The weight in the slot of this number, if the sub-problems are a power of two.
    #[inline(always)]
    pub(super) fn cell(&self, slot: u32) -> usize {
        let row = (u64::from(slot) >> self.sub_problems.trailing_zeros()) as u32;
        self.row(row) + self.weight(slot as usize & (self.sub_problems - 1))
    }

    /// The number of a slot, by Vowpal Wabbit's rule.
    pub(super) fn slot_number(&self, index: u32, sub: usize) -> usize {
        (index & self.row_mask) as usize * self.sub_problems.next_power_of_two() + sub
    }

    /// Whether rows are likely enough to be beyond the nearest caches for prefetching to pay.
    #[inline]
    pub(super) fn outgrows_cache(&self) -> bool {
        self.bytes() > 1 << 20
    }

    #[inline]
    fn bytes(&self) -> usize {
        self.rows().saturating_mul(self.row_stride as usize).saturating_mul(size_of::<f32>())
    }
}

#[derive(Clone)]
pub(super) struct Table {
    pub(super) layout: Layout,
    memory: Cells,
    id: u64,
}

impl Table {
    pub(super) fn new(layout: Layout) -> Result<Self> {
        static TABLES: AtomicU64 = AtomicU64::new(0);

        let memory = Cells::new(layout.bytes() / size_of::<f32>())
            .map_err(|source| Error::Allocate { bits: layout.bits, source })?;
        Ok(Self { layout, memory, id: TABLES.fetch_add(1, Ordering::Relaxed) })
    }

    /// A number that no other table of this process has, except its clones.
    #[inline]
    pub(super) fn id(&self) -> u64 {
        self.id
    }

    #[inline(always)]
    pub(super) fn cells(&self) -> &[f32] {
        &self.memory
    }

    #[inline(always)]
    pub(super) fn cells_mut(&mut self) -> &mut [f32] {
        &mut self.memory
    }

    #[inline]
    pub(super) fn get(&self, index: u32, sub: usize) -> Slot {
        self.get_in_row(self.layout.row(index), sub)
    }

    /// Asks for the start of a row, which is all of it unless there are many sub-problems.
    #[inline]
    pub(super) fn prefetch_row(&self, index: u32) {
        const LINE: usize = 64 / size_of::<f32>();

        let (start, len) =
            (self.layout.row(index), (self.layout.row_stride as usize).min(4 * LINE));
        (start..start + len).step_by(LINE).for_each(|at| prefetch(self.cells(), at));
    }

    #[inline]
    pub(super) fn get_in_row(&self, start: usize, sub: usize) -> Slot {
        self.layout.read(self.cells(), start, sub)
    }

    #[inline]
    pub(super) fn set(&mut self, index: u32, sub: usize, slot: Slot) {
        let layout = self.layout;
        let cells = &mut self.cells_mut()[layout.row(index) + layout.weight(sub)..];
        cells[0] = slot.weight;
        if layout.accumulators {
            (cells[layout.plane], cells[2 * layout.plane]) = (slot.squared_gradients, slot.scale);
        }
    }

    /// The lowest index of each row, with each sub-problem.
    pub(super) fn places(&self) -> impl Iterator<Item = (u32, usize)> + use<> {
        let Layout { row_mask, sub_problems, .. } = self.layout;
        (0..=row_mask).flat_map(move |index| (0..sub_problems).map(move |sub| (index, sub)))
    }

    /// The same, with the slot that is there.
    pub(super) fn slots(&self) -> impl Iterator<Item = (u32, usize, Slot)> {
        let (layout, cells) = (self.layout, self.cells());
        self.places()
            .map(move |(index, sub)| (index, sub, layout.read(cells, layout.row(index), sub)))
    }

    /// Changes every weight that is not zero. The others' pages stay untouched.
    pub(super) fn map_weights(&mut self, change: impl Fn(f32) -> f32) {
        let (layout, places, cells) = (self.layout, self.places(), self.cells_mut());
        places.for_each(|(index, sub)| {
            let weight = &mut cells[layout.row(index) + layout.weight(sub)];
            if *weight != 0.0 {
                *weight = change(*weight);
            }
        });
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout.fmt(f)
    }
}
