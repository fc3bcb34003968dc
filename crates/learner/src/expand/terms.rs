//! The flat list of an example's terms.

use std::ops::Range;

use super::crosses::Plans;
use super::groups::Groups;
use crate::vector::*;
use crate::{Crosses, Error, Features, Result};

/// The multiplier with which a cross folds its indices: the 32-bit FNV prime.
const FOLD: u32 = 16_777_619;

/// The largest magnitude of a feature or a cross: its square is comfortably finite.
pub const MAX_VALUE: f32 = 1e19;

/// What a model makes of an example's features.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub(crate) intercept: Option<u32>,
    pub(crate) crosses: &'a Crosses,
    pub(crate) crossed_only: &'a [u8],
    pub(crate) max_features: usize,
}

/// Indices and values, in the order in which an update visits them.
#[derive(Debug, Default)]
pub(crate) struct Terms {
    list: List,
    spare: List,
    groups: Groups,
    plans: Plans,
}

impl Terms {
    /// Replaces the terms by those of `features`. It refuses values that cannot be learned from,
    /// drops zeros, and pads the last chunk.
    #[inline(always)]
    pub(crate) fn expand<S: Simd>(
        &mut self,
        simd: S,
        features: &Features<'_>,
        recipe: Recipe<'_>,
    ) -> Result<()> {
        self.list_terms(simd.level(), features, recipe)?;
        self.check(simd)
    }

    /// The same, with no check and no padding.
    pub(crate) fn list_terms(
        &mut self,
        level: Level,
        features: &Features<'_>,
        recipe: Recipe<'_>,
    ) -> Result<()> {
        let Self { list, spare, groups, plans } = self;
        list.clear();
        groups.clear();
        list.add(features, |namespace, part| groups.note(namespace, part))?;
        if groups.are_scattered() || !recipe.crossed_only.is_empty() {
            std::mem::swap(list, spare);
            list.clear();
            list.used.start = groups.gather(recipe.crossed_only, |part| list.append(spare, part));
        }
        if let Some(index) = recipe.intercept {
            let at = list.grow(1).start;
            (list.indices[at], list.values[at]) = (index, 1.0);
        }
        Crosser { level, list, groups, recipe }.cross_all(plans, 0)
    }

    /// Adds the terms that an action brings to a context's, which must have been
    /// [listed](Self::list_terms). Gives `false`, and spoils the terms, if they cannot be told
    /// apart from the context's.
    #[inline(always)]
    pub(crate) fn add_action(
        &mut self,
        level: Level,
        action: &Features<'_>,
        recipe: Recipe<'_>,
    ) -> Result<bool> {
        let Self { list, groups, plans, .. } = self;
        let (start, mark) = (list.used.end, groups.mark());
        if recipe.crosses.terms.is_empty() && recipe.crossed_only.is_empty() {
            return list.add(action, |_, _| {}).map(|()| true);
        }
        list.add(action, |namespace, part| groups.note(namespace, part))?;
        if groups.are_scattered() {
            return Ok(false);
        }
        Crosser { level, list, groups, recipe }.cross_all(plans, start)?;
        for part in recipe
            .crossed_only
            .iter()
            .map(|&namespace| groups.span(namespace))
            .filter(|part| part.start >= start)
        {
            list.values[part].fill(0.0);
        }
        groups.rewind(mark);
        Ok(true)
    }

    /// Keeps only the first `len` terms.
    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.list.used.end = self.list.used.start + len;
    }

    /// Whether every value from the term `from` on can be learned from.
    #[inline(always)]
    pub(crate) fn are_valid<S: Simd>(&mut self, simd: S, from: usize) -> bool {
        self.list.pad();
        survey(simd, &self.chunks().1[from / LANES..]).0 <= MAX_VALUE.to_bits()
    }

    /// The terms from `from` on, and a chunk of others after the last.
    #[inline(always)]
    pub(crate) fn tail(&self, from: usize) -> (&[u32], &[f32]) {
        let List { indices, values, used } = &self.list;
        (
            &indices[used.start + from..used.end + LANES],
            &values[used.start + from..used.end + LANES],
        )
    }

    #[inline(always)]
    fn check<S: Simd>(&mut self, simd: S) -> Result<()> {
        self.list.pad();
        let (largest, zeros) = survey(simd, self.chunks().1);
        if largest > MAX_VALUE.to_bits() {
            let invalid = |(_, value): &(u32, f32)| value.is_nan() || value.abs() > MAX_VALUE;
            let (index, value) = self.iter().find(invalid).unwrap_or_default();
            return Err(Error::FeatureValue { index, value });
        }
        if zeros > self.len().next_multiple_of(LANES) - self.len() {
            self.list.drop_zeros();
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.list.used.len()
    }

    /// The number of terms, and of features that are only crossed.
    pub(crate) fn feature_count(&self) -> usize {
        self.list.used.end
    }

    #[inline]
    pub(crate) fn values(&self) -> &[f32] {
        &self.list.values[self.list.used.clone()]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, f32)> {
        let indices = &self.list.indices[self.list.used.clone()];
        indices.iter().copied().zip(self.values().iter().copied())
    }

    /// The terms in whole chunks. Only padding has the value zero.
    #[inline]
    pub(crate) fn chunks(&self) -> (&[[u32; LANES]], &[Chunk]) {
        let List { indices, values, used } = &self.list;
        let padded = used.start..used.start + used.len().next_multiple_of(LANES);
        (indices[padded.clone()].as_chunks().0, values[padded].as_chunks().0)
    }
}

/// The bits of the largest magnitude, by which NaN is largest, and the number of zeros.
#[inline(always)]
fn survey<S: Simd>(simd: S, values: &[Chunk]) -> (u32, usize) {
    let (mut largest, mut zeros) = (u32x8::splat(simd, 0), i32x8::splat(simd, 0));
    for chunk in values {
        let bits = load(simd, chunk).abs().to_bits();
        largest = largest.max(bits);
        zeros -= bits.simd_eq(0).to_vector();
    }
    (largest.reduce_max(), zeros.reduce_sum() as usize)
}

/// Two parallel arrays that always reach a chunk past the terms, so that vectors may overshoot.
#[derive(Debug, Default)]
struct List {
    indices: Vec<u32>,
    values: Vec<f32>,
    /// Before these stand the features that are only crossed.
    used: Range<usize>,
}

impl List {
    #[inline]
    fn clear(&mut self) {
        self.used = 0..0;
        self.make_room(0);
    }

    /// Adds features, and shows `note` where each run of a namespace has gone.
    #[inline(always)]
    fn add(
        &mut self,
        features: &Features<'_>,
        mut note: impl FnMut(u8, Range<usize>),
    ) -> Result<()> {
        features.try_for_each_row(&mut |row| {
            let span = self.grow(row.len());
            row.copy_to(&mut self.indices[span.clone()], &mut self.values[span.clone()]);
            row.try_for_each_run(|namespace, run| {
                note(namespace, span.start + run.start..span.start + run.end);
                Ok(())
            })
        })
    }

    fn append(&mut self, other: &Self, part: Range<usize>) {
        let span = self.grow(part.len());
        self.indices[span.clone()].copy_from_slice(&other.indices[part.clone()]);
        self.values[span].copy_from_slice(&other.values[part]);
    }

    #[inline]
    fn make_room(&mut self, additional: usize) {
        let needed = self.used.end + additional + LANES;
        if self.indices.len() < needed {
            self.indices.resize(needed, 0);
            self.values.resize(needed, 0.0);
        }
    }

    #[inline]
    fn grow(&mut self, len: usize) -> Range<usize> {
        self.make_room(len);
        self.used.end += len;
        self.used.end - len..self.used.end
    }

    /// Padding has distinct indices, so that its updates, of nothing, do not wait for each other.
    #[inline]
    fn pad(&mut self) {
        let padding = self.used.end..self.used.end + LANES;
        self.indices[padding.clone()].copy_from_slice(&[0, 1, 2, 3, 4, 5, 6, 7]);
        self.values[padding].fill(0.0);
    }

    fn drop_zeros(&mut self) {
        let mut kept = self.used.start;
        for at in self.used.clone() {
            (self.indices[kept], self.values[kept]) = (self.indices[at], self.values[at]);
            kept += usize::from(self.values[at] != 0.0);
        }
        self.used.end = kept;
        self.pad();
    }
}

struct Crosser<'a> {
    level: Level,
    list: &'a mut List,
    groups: &'a Groups,
    recipe: Recipe<'a>,
}

impl Crosser<'_> {
    /// Appends each cross that has a namespace whose features lie at `from` or later.
    #[inline(always)]
    fn cross_all(mut self, plans: &mut Plans, from: usize) -> Result<()> {
        if self.recipe.crosses.terms.is_empty() {
            return Ok(());
        }
        let groups = self.groups;
        for namespaces in plans.resolve(self.recipe.crosses, groups.present()) {
            let spans = || namespaces.iter().map(|&namespace| groups.span(namespace));
            if spans().all(|span| !span.is_empty()) && spans().any(|span| span.start >= from) {
                self.cross(namespaces, groups.span(namespaces[0]), 0, 1.0)?;
            }
        }
        Ok(())
    }

    /// Appends the cross of `namespaces`, of which the first is cut to `span`, times a term that
    /// has been folded to `index` and `value`.
    fn cross(
        &mut self,
        namespaces: &[u8],
        span: Range<usize>,
        index: u32,
        value: f32,
    ) -> Result<()> {
        let inner = self.groups.span(namespaces[1]);
        let combinations = namespaces[0] == namespaces[1] && !self.recipe.crosses.permutations;
        if namespaces.len() == 2 {
            return dispatch!(self.level, simd => {
                self.cross_pair(simd, span, &inner, combinations, (index, value))
            });
        }
        span.into_iter().try_for_each(|at| {
            let (index, value) = self.fold((index, value), at);
            let start = if combinations { at } else { inner.start };
            self.cross(&namespaces[1..], start..inner.end, index, value)
        })
    }

    #[inline(always)]
    fn fold(&self, (index, value): (u32, f32), at: usize) -> (u32, f32) {
        ((index ^ self.list.indices[at]).wrapping_mul(FOLD), value * self.list.values[at])
    }

    #[inline(always)]
    fn cross_pair<S: Simd>(
        &mut self,
        simd: S,
        outer: Range<usize>,
        inner: &Range<usize>,
        combinations: bool,
        folded: (u32, f32),
    ) -> Result<()> {
        for at in outer {
            let (index, value) = self.fold(folded, at);
            let source = if combinations { at } else { inner.start }..inner.end;
            let limit = self.recipe.max_features;
            if self.list.used.len() + source.len() > limit {
                return Err(Error::TooManyFeatures { limit });
            }
            let mut to = self.list.grow(source.len()).start;
            let (indices, values) = (&mut self.list.indices[..], &mut self.list.values[..]);
            for from in source.step_by(LANES) {
                let crossed = u32x8::from_slice(simd, &indices[from..from + LANES]) ^ index;
                let products = Vector::from_slice(simd, &values[from..from + LANES]) * value;
                crossed.store_slice(&mut indices[to..to + LANES]);
                products.store_slice(&mut values[to..to + LANES]);
                to += LANES;
            }
        }
        Ok(())
    }
}
