//! The sweeps for one sub-problem, with eight terms in a vector.
//!
//! Terms may share a slot, and each must see what the earlier ones did to it. So the accumulators
//! are changed one term at a time, which is cheap, and only the costly rates are vectors.

use itertools::izip;

use super::lookahead::Lookahead;
use super::rates::{MIN_MAGNITUDE, Rates, outgrown};
use super::state::truncate;
use super::table::Table;
use crate::expand::Terms;
use crate::vector::*;

/// The sum of the weights times the values. Fetches `FETCH` rows ahead for each chunk.
#[inline(always)]
pub(super) fn score<S: Simd, const FETCH: usize>(
    simd: S,
    table: &Table,
    sub: usize,
    terms: &Terms,
    threshold: f32,
    ahead: &mut Lookahead<'_>,
) -> f32 {
    let layout = table.layout;
    let cells = &table.cells()[layout.weight(sub)..];
    let (indices, values) = terms.chunks();
    let mut sum = splat(simd, 0.0);
    for (indices, values) in izip!(indices, values) {
        ahead.fetch::<FETCH>(&layout, cells);
        let mut weights = [0.0; LANES];
        for (weight, &index) in izip!(&mut weights, indices) {
            *weight = cells[layout.row(index)];
        }
        sum = truncate(load(simd, &weights), threshold).mul_add(load(simd, values), sum);
    }
    sum.reduce_sum()
}

/// Zero for padding, which therefore changes nothing.
#[inline(always)]
fn magnitudes<S: Simd>(values: Vector<S>) -> Vector<S> {
    keep(values.simd_ne(0.0), values.abs().max(MIN_MAGNITUDE))
}

/// Adds an example to the accumulators, and writes each term's rate. Gives the reach and the norm.
#[inline(always)]
pub(super) fn accumulate<S: Simd>(
    squared_gradient: Vector<S>,
    rates: Rates,
    table: &mut Table,
    sub: usize,
    terms: &Terms,
    term_rates: &mut [Chunk],
    ahead: &mut Lookahead<'_>,
) -> (f32, f32) {
    let (simd, layout) = (squared_gradient.simd, table.layout);
    let (plane, stamp) = (layout.plane, layout.stamp(sub) - layout.weight(sub));
    assert!(plane < stamp && 2 * plane < stamp, "one check of a slot's end must cover it all");
    let cells = &mut table.cells_mut()[layout.weight(sub)..];
    let (indices, values) = terms.chunks();
    let (mut reach, mut norm) = (splat(simd, 0.0), splat(simd, 0.0));
    let mut position = 0;
    for (indices, values, term_rates) in izip!(indices, values, term_rates) {
        ahead.fetch::<3>(&layout, cells);
        let magnitude = magnitudes(load(simd, values));
        let mut sums = (squared_gradient * (magnitude * magnitude)).to_array();
        let mut old_scales = [0.0; LANES];
        for lane in 0..LANES {
            let slot = &mut cells[layout.row(indices[lane])..][..=stamp];
            sums[lane] += slot[plane];
            slot[plane] = sums[lane];
            let old_scale = slot[2 * plane];
            old_scales[lane] = old_scale;
            slot[2 * plane] = if old_scale > magnitude[lane] { old_scale } else { magnitude[lane] };
            slot[stamp] = f32::from_bits(position);
            position += 1;
        }

        let old_scale = load(simd, &old_scales);
        let mut to_shrink = outgrown(old_scale, magnitude).to_bitmask();
        if rates.is_normalized() && to_shrink != 0 {
            let factors = rates.of_ratio(old_scale / magnitude).to_array();
            while to_shrink != 0 {
                let lane = to_shrink.trailing_zeros() as usize % LANES;
                cells[layout.row(indices[lane])] *= factors[lane];
                to_shrink &= to_shrink - 1;
            }
        }

        let rated = rates.of(load(simd, &sums), old_scale.max(magnitude), magnitude);
        rated.rate.store_array(term_rates);
        (reach, norm) = (rated.add_reach(reach), rated.add_norm(norm));
    }
    (reach.reduce_sum(), norm.reduce_sum())
}

/// The reach and the norm that [`accumulate`] would give if no terms shared a slot.
#[inline(always)]
pub(super) fn probe<S: Simd>(
    squared_gradient: Vector<S>,
    rates: Rates,
    table: &Table,
    sub: usize,
    terms: &Terms,
) -> (f32, f32) {
    let simd = squared_gradient.simd;
    let (indices, values) = terms.chunks();
    let (mut reach, mut norm) = (splat(simd, 0.0), splat(simd, 0.0));
    for (indices, values) in izip!(indices, values) {
        let magnitude = magnitudes(load(simd, values));
        let slots = indices.map(|index| table.get(index, sub));
        let sums = load(simd, &slots.map(|slot| slot.squared_gradients));
        let scale = load(simd, &slots.map(|slot| slot.scale)).max(magnitude);
        let rated =
            rates.of(squared_gradient.mul_add(magnitude * magnitude, sums), scale, magnitude);
        (reach, norm) = (rated.add_reach(reach), rated.add_norm(norm));
    }
    (reach.reduce_sum(), norm.reduce_sum())
}

/// Moves each weight by `step` times its term's value, at the last rate that its slot was given.
#[inline(always)]
pub(super) fn apply<S: Simd>(
    step: Vector<S>,
    table: &mut Table,
    sub: usize,
    terms: &Terms,
    term_rates: &[f32],
    ahead: &mut Lookahead<'_>,
) {
    let layout = table.layout;
    let stamp = layout.stamp(sub) - layout.weight(sub);
    let cells = &mut table.cells_mut()[layout.weight(sub)..];
    let (indices, values) = terms.chunks();
    for (indices, values) in izip!(indices, values) {
        ahead.fetch::<2>(&layout, cells);
        let moves = (step * load(step.simd, values)).to_array();
        for (&index, change) in izip!(indices, moves) {
            let at = layout.row(index);
            let rate = if layout.accumulators {
                term_rates[cells[at + stamp].to_bits() as usize]
            } else {
                1.0
            };
            cells[at] += change * rate;
        }
    }
}
