//! Finds the pairs whose grids explain most of what a model leaves unexplained.

use itertools::Itertools;

use super::axis::DEPTH;
use super::grid::{Grid, at};
use super::{Axis, Pairs};

/// The depth of the grids on which pairs are compared.
const TRIAL_DEPTH: u32 = 4;
/// How many cell updates one ranking may take. Past that it looks at a share of the rows.
const WORK: usize = 40_000_000;
/// Added to a cell's curvature, so that a cell of few rows cannot seem to explain much.
const CAUTION: f32 = 1.0;

/// For each output of each row, the gradient and curvature of its loss.
#[derive(Debug)]
pub(crate) struct Residuals {
    pub(crate) outputs: usize,
    pub(crate) cells: Vec<[f32; 2]>,
}

/// The pairs that have not been taken yet.
#[derive(Debug)]
pub(crate) struct Candidates {
    /// Each axis, with the place of each row on it.
    axes: Vec<(Axis, Vec<u8>)>,
    open: Vec<[usize; 2]>,
}

impl Candidates {
    pub(crate) fn new(axes: Vec<(Axis, Vec<u8>)>) -> Self {
        Self { open: (0..axes.len()).array_combinations().collect(), axes }
    }

    /// Moves up to `count` of the most promising pairs to `pairs`, and says if there were any.
    pub(crate) fn take_best(
        &mut self,
        count: usize,
        residuals: &Residuals,
        pairs: &mut Pairs,
    ) -> bool {
        let stride = (residuals.cells.len() * self.open.len()).div_ceil(WORK).max(1);
        let rows = residuals.cells.chunks(residuals.outputs).step_by(stride);
        let cells = rows.flatten().copied().collect_vec();
        let places = self
            .axes
            .iter()
            .map(|(_, places)| places.iter().copied().step_by(stride).collect_vec())
            .collect_vec();
        // What a cell's squared gradient is, for each unit of curvature, when it holds only noise.
        let (squares, curvature) = cells
            .iter()
            .fold((0.0, 0.0), |(s, c), &[g, h]| (s + f64::from(g * g), c + f64::from(h)));

        // Chance alone lets the best of many pairs gain about the logarithm of their number.
        let least_gain = 2.0 + (self.open.len() as f64).ln();
        let (outputs, noise) = (residuals.outputs, squares / curvature);
        let tried = self.open.iter().map(|&[a, b]| {
            let sums = histogram(&places[a], &places[b], &cells, outputs);
            (best_depth(sums, outputs, noise), [a, b])
        });
        let promising = tried
            .filter(|((gain, _), _)| *gain > least_gain)
            .sorted_by(|a, b| b.0.0.total_cmp(&a.0.0));

        let taken = promising.take(count).collect_vec();
        for &((_, depth), [a, b]) in &taken {
            let ((first, first_places), (second, second_places)) = (&self.axes[a], &self.axes[b]);
            // Levels that turn out too fine are penalised away, and cost only time.
            let depth = if depth == TRIAL_DEPTH { DEPTH } else { depth + 2 };
            pairs.add([first, second], Grid::new(first_places, second_places, depth));
            self.open.retain(|&pair| pair != [a, b]);
        }
        !taken.is_empty()
    }
}

/// The sums of the residuals in each cell of a trial grid.
fn histogram(first: &[u8], second: &[u8], cells: &[[f32; 2]], outputs: usize) -> Vec<[f32; 2]> {
    let mut sums = vec![[0.0; 2]; outputs << (2 * TRIAL_DEPTH)];
    for ((&a, &b), row) in first.iter().zip(second).zip(cells.chunks_exact(outputs)) {
        add(&mut sums[at(a, b, TRIAL_DEPTH) * outputs..][..outputs], row);
    }
    sums
}

#[inline]
fn add(sums: &mut [[f32; 2]], row: &[[f32; 2]]) {
    sums.iter_mut().zip(row).for_each(|(sum, cell)| *sum = [sum[0] + cell[0], sum[1] + cell[1]]);
}

/// The most that a grid of any depth gains in log evidence, and that depth.
fn best_depth(mut sums: Vec<[f32; 2]>, outputs: usize, noise: f64) -> (f64, u32) {
    let mut best = (0.0, 1);
    for depth in (1..=TRIAL_DEPTH).rev() {
        let (found, expected) =
            sums.iter().fold((0.0, 0.0), |(found, expected), &[gradient, curvature]| {
                let weight = (curvature + CAUTION).recip();
                (found + gradient * gradient * weight, expected + curvature * weight)
            });
        let excess = f64::from(found / expected) / noise;
        let gain = f64::from(expected) / 2.0 * (excess - 1.0 - excess.ln());
        if excess > 1.0 && gain > best.0 {
            best = (gain, depth);
        }

        let side = 1 << depth;
        let mut coarser = vec![[0.0; 2]; sums.len() / 4];
        for (cell, row) in sums.chunks(outputs).enumerate() {
            add(
                &mut coarser[(cell / side / 2 * (side / 2) + cell % side / 2) * outputs..]
                    [..outputs],
                row,
            );
        }
        sums = coarser;
    }
    best
}
