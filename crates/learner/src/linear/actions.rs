//! Scores an event's actions, with the terms that only its context has summed once.
//!
//! The terms of many actions are listed, and their weights asked for, before any is read. So the
//! waits for memory overlap each other and the listing.

use super::state::truncate;
use super::{Linear, Span, Workspace};
use crate::expand::Terms;
use crate::prediction::Scalar;
use crate::vector::*;
use crate::{MultiExample, Result};

/// Terms are listed until there are this many, so that they stay in the nearest cache.
const BATCH: usize = 1024;

impl Linear {
    /// Gives the number of features. Gives none, and no scores, if the actions must be taken one
    /// by one: if a cross could mix an action's namespace with the same of the context, or a value
    /// is not valid.
    #[inline(always)]
    pub(super) fn score_actions<S: Simd>(
        &self,
        simd: S,
        event: &MultiExample<'_>,
        cell: impl Fn(u32) -> usize + Copy,
        out: &mut [Scalar],
        Workspace { rows, sums, ends, .. }: &mut Workspace,
    ) -> Result<Option<usize>> {
        let (terms, mut recipe) = (rows.current.terms_mut(), self.settings.recipe());
        recipe.intercept.take_if(|_| event.shared.overrides.no_intercept);
        terms.list_terms(self.level, &event.shared.features, recipe)?;
        if !terms.are_valid(simd, 0) {
            return Ok(None);
        }
        let (context, cells) = (terms.len(), self.table.cells());
        let (mut features, mut context_sum) = (terms.feature_count() * out.len(), None);
        let fetches = self.table.layout.outgrows_cache();
        sums.resize(out.len().div_ceil(LANES), [0.0; LANES]);
        let (mut actions, mut scores) = (event.actions.iter(), sums.as_flattened_mut().iter_mut());
        while actions.len() > 0 {
            ends.clear();
            ends.push(context);
            while let Some(action) =
                (terms.len() < context + BATCH).then(|| actions.next()).flatten()
            {
                let start = terms.len();
                if !terms.add_action(self.level, &action, recipe)? {
                    return Ok(None);
                }
                let added = &terms.tail(start).0[..if fetches { terms.len() - start } else { 0 }];
                added.iter().for_each(|&index| prefetch(cells, cell(index)));
                ends.push(terms.len());
            }
            if !terms.are_valid(simd, context) {
                return Ok(None);
            }
            let shared = match context_sum {
                Some(sum) => sum,
                None => *context_sum.insert(self.sum(simd, terms, 0, context, cell)),
            };
            for (span, score) in ends.windows(2).zip(&mut scores) {
                *score = shared + self.sum(simd, terms, span[0], span[1], cell);
            }
            features += terms.len() - context;
            terms.truncate(context);
        }
        scores.for_each(|padding| *padding = 0.0);
        let span = Span { end: out.len(), ..Span::one(0, 0) };
        self.finalize(simd, sums, &event.shared, span, out).map(|()| Some(features))
    }

    /// The weights times the values of some terms. It does not depend on where they lie, so that
    /// actions that are alike stay tied.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        terms: &Terms,
        start: usize,
        end: usize,
        cell: impl Fn(u32) -> usize,
    ) -> f32 {
        let (cells, threshold) = (self.table.cells(), self.state.penalties.threshold as f32);
        let (indices, values) = terms.tail(start);
        let (indices, values) = (indices.as_chunks::<LANES>().0, values.as_chunks::<LANES>().0);
        let mut sum = splat(simd, 0.0);
        for chunk in 0..(end - start).div_ceil(LANES) {
            let (places, mut weights) = (indices[chunk].map(&cell), [0.0; LANES]);
            for lane in 0..LANES {
                weights[lane] = cells[places[lane]];
            }
            let own =
                mask32x8::from_bitmask(simd, (1 << (end - start - chunk * LANES).min(LANES)) - 1);
            sum = truncate(load(simd, &weights), threshold)
                .mul_add(keep(own, load(simd, &values[chunk])), sum);
        }
        sum.reduce_sum()
    }
}
