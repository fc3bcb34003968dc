//! An example's terms, with the place of each in the table.

use itertools::izip;

use super::Linear;
use crate::expand::Terms;
use crate::vector::*;
use crate::{Error, Example, Features, Result};

/// Terms and the first cells of their rows, which are worked out once for all the sweeps.
#[derive(Debug, Default)]
pub(super) struct Rows {
    pub(super) terms: Terms,
    /// At least as long as the terms.
    starts: Vec<[usize; LANES]>,
}

impl Rows {
    /// Replaces the rows by those of `example`, whose numbers it checks.
    #[inline]
    pub(super) fn fill(&mut self, linear: &Linear, example: &Example<'_>) -> Result<()> {
        if !example.offset.is_finite() {
            return Err(Error::Offset(example.offset));
        }
        let mut recipe = linear.settings.recipe();
        recipe.intercept.take_if(|_| example.overrides.no_intercept);
        self.terms.expand(linear.level, &example.features, recipe)?;
        dispatch!(linear.level, simd => {
            self.terms.check(simd)?;
            self.locate(linear);
            Ok(())
        })
    }

    /// The starts of the rows of `features`. Any fault of theirs can wait until they are used.
    #[inline]
    pub(super) fn preview(&mut self, linear: &Linear, features: &Features<'_>) -> &[usize] {
        if self.terms.expand(linear.level, features, linear.settings.recipe()).is_err() {
            return &[];
        }
        dispatch!(linear.level, _ => self.locate(linear));
        &self.starts.as_flattened()[..self.len()]
    }

    #[inline(always)]
    fn locate(&mut self, linear: &Linear) {
        let (layout, indices) = (linear.table.layout, self.terms.chunks().0);
        if self.starts.len() < indices.len() {
            self.starts.resize(indices.len(), [0; LANES]);
        }
        for (starts, &indices) in izip!(&mut self.starts, indices) {
            *starts = indices.map(|index| layout.row(index));
        }
    }

    /// Takes each term's index for the number of a slot, and moves it on by `sub`.
    pub(super) fn locate_by_slot(&mut self, linear: &Linear, sub: usize) {
        let layout = linear.table.layout;
        for (starts, &indices) in izip!(&mut self.starts, self.terms.chunks().0) {
            *starts = indices.map(|slot| layout.cell(slot.wrapping_add(sub as u32)));
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.terms.len()
    }

    /// The start and the value of each term.
    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, f32)> {
        self.starts.as_flattened().iter().copied().zip(self.terms.values().iter().copied())
    }

    /// The same in whole chunks. Only padding has the value zero.
    #[inline(always)]
    pub(super) fn chunks(&self) -> impl Iterator<Item = (&[usize; LANES], &Chunk)> {
        self.starts.iter().zip(self.terms.chunks().1)
    }
}
