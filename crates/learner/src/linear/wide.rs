//! The sweeps for a run of sub-problems in a planar table, with eight of them in a vector.
//!
//! Terms are taken one after another, so those that share a row see each other's changes. `first`
//! is a multiple of eight; lanes outside the run have no gradient and no step, and keep their state.

use itertools::izip;

use super::lookahead::Lookahead;
use super::rates::{MIN_MAGNITUDE, Rates, outgrown};
use super::state::truncate;
use super::step::Lanes;
use super::table::Table;
use crate::expand::Terms;
use crate::vector::*;

#[inline(always)]
fn chunks(cells: &[f32], at: usize, count: usize) -> &[Chunk] {
    &cells[at..].as_chunks().0[..count]
}

#[inline(always)]
fn chunks_mut(cells: &mut [f32], at: usize, count: usize) -> &mut [Chunk] {
    &mut cells[at..].as_chunks_mut().0[..count]
}

/// Adds the weights times the values to `sums`.
#[inline(always)]
pub(super) fn score<S: Simd>(
    simd: S,
    table: &Table,
    first: usize,
    terms: &Terms,
    threshold: f32,
    sums: &mut [Chunk],
    ahead: &mut Lookahead<'_>,
) {
    /// Terms taken together, so that a sum goes through memory once for all of them.
    const GROUP: usize = 4;

    let (layout, cells, count) = (table.layout, table.cells(), sums.len());
    let (indices, values) = terms.chunks();
    let indices = indices.as_flattened().as_chunks::<GROUP>().0;
    let values = values.as_flattened().as_chunks::<GROUP>().0;
    for (indices, values) in izip!(indices, values).take(terms.len().div_ceil(GROUP)) {
        let mut rows = [&[][..]; GROUP];
        for (row, &index) in izip!(&mut rows, indices) {
            ahead.fetch_span(&layout, cells, first..first + count * LANES);
            *row = chunks(cells, layout.row(index) + first, count);
        }
        for (at, chunk) in sums.iter_mut().enumerate() {
            let mut sum = load(simd, chunk);
            for (row, &value) in izip!(rows, values) {
                sum = truncate(load(simd, &row[at]), threshold).mul_add(value, sum);
            }
            sum.store_array(chunk);
        }
    }
}

/// Adds an example to the accumulators and to each lane's reach and norm, and writes the rates,
/// term after term.
#[inline(always)]
pub(super) fn accumulate<S: Simd>(
    simd: S,
    rates: Rates,
    table: &mut Table,
    first: usize,
    terms: &Terms,
    (lanes, term_rates): (&mut [Lanes], &mut [Chunk]),
    ahead: &mut Lookahead<'_>,
) {
    let (layout, cells, count) = (table.layout, table.cells_mut(), lanes.len());
    let (plane, stamp) = (layout.plane, layout.stamp(0));
    for (position, (index, value), term_rates) in
        izip!(0.., terms.iter(), term_rates.chunks_exact_mut(count))
    {
        ahead.fetch_span(&layout, cells, plane + first..2 * plane + first + count * LANES);
        let row = &mut cells[layout.row(index)..][..=stamp];
        row[stamp] = f32::from_bits(position);
        let (weights, row) = row.split_at_mut(plane);
        let (sums, scales) = row.split_at_mut(plane);
        let weights = chunks_mut(weights, first, count);
        let (sums, scales) = (chunks_mut(sums, first, count), chunks_mut(scales, first, count));
        let term_rates = &mut term_rates[..count];

        let magnitude = splat(simd, value.abs()).max(MIN_MAGNITUDE);
        for at in 0..count {
            let lanes = &mut lanes[at];
            let squared_gradient = load(simd, &lanes.squared_gradient);
            let sum = squared_gradient.mul_add(magnitude * magnitude, load(simd, &sums[at]));
            sum.store_array(&mut sums[at]);

            let old_scale = load(simd, &scales[at]);
            let learned = keep(squared_gradient.simd_gt(0.0), magnitude);
            let to_shrink = outgrown(old_scale, learned);
            if rates.is_normalized() && to_shrink.any_true() {
                let weight = load(simd, &weights[at]);
                let shrunk = weight * rates.of_ratio(old_scale / magnitude);
                to_shrink.select(shrunk, weight).store_array(&mut weights[at]);
            }
            let scale = old_scale.max(learned);
            scale.store_array(&mut scales[at]);

            let rated = rates.of(sum, scale, magnitude);
            rated.rate.store_array(&mut term_rates[at]);
            rated.add_reach(load(simd, &lanes.reach)).store_array(&mut lanes.reach);
            rated.add_norm(load(simd, &lanes.norm)).store_array(&mut lanes.norm);
        }
    }
}

/// Moves each weight by its lane's step times its term's value, at the last rate of its slot.
#[inline(always)]
pub(super) fn apply<S: Simd>(
    simd: S,
    table: &mut Table,
    first: usize,
    terms: &Terms,
    lanes: &[Lanes],
    term_rates: &[Chunk],
) {
    let (layout, cells, count) = (table.layout, table.cells_mut(), lanes.len());
    for (index, value) in terms.iter() {
        let row = layout.row(index);
        let rates = if layout.accumulators {
            let last = cells[row + layout.stamp(0)].to_bits() as usize;
            Some(&term_rates[last * count..][..count])
        } else {
            None
        };
        let weights = chunks_mut(cells, row + first, count);
        for at in 0..count {
            let rate = load(simd, rates.map_or(&[1.0; LANES], |rates| &rates[at]));
            let change = load(simd, &lanes[at].step) * value;
            change.mul_add(rate, load(simd, &weights[at])).store_array(&mut weights[at]);
        }
    }
}
