//! The memory of L-BFGS: recent steps, and how the gradient changed over each.

use std::collections::VecDeque;

const LENGTH: usize = 6;

#[derive(Clone, Debug, Default)]
pub(super) struct History(VecDeque<Pair>);

#[derive(Clone, Debug)]
struct Pair {
    step: Vec<f32>,
    change: Vec<f32>,
    product: f64,
}

impl History {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Remembers a step, unless rounding has hidden the curvature along it.
    pub(super) fn push(&mut self, step: Vec<f32>, change: Vec<f32>) {
        let product = dot(&step, &change);
        if product > 0.0 {
            self.0.truncate(LENGTH - 1);
            self.0.push_front(Pair { step, change, product });
        }
    }

    /// Rewrites the past as if each cell's penalty had always been higher by its `increase`.
    pub(super) fn repenalise(&mut self, increase: &[f32]) {
        for Pair { step, change, product } in &mut self.0 {
            change
                .iter_mut()
                .zip(&*step)
                .zip(increase)
                .for_each(|((change, step), more)| *change += step * more);
            *product = dot(step, change);
        }
        self.0.retain(|pair| pair.product > 0.0);
    }

    /// The latest step's product with its change of gradient, and that change.
    pub(super) fn latest(&self) -> Option<(f64, &[f32])> {
        self.0.front().map(|pair| (pair.product, pair.change.as_slice()))
    }

    /// Turns a gradient into the step that would undo it, improving on a `first_guess` at that.
    pub(super) fn undo(&self, vector: &mut [f64], first_guess: impl FnOnce(&mut [f64])) {
        let shares = self.0.iter().map(|pair| {
            let share = dot(&pair.step, vector) / pair.product;
            add_scaled(vector, -share, &pair.change);
            share
        });
        let shares: Vec<_> = shares.collect();
        first_guess(vector);
        for (pair, share) in self.0.iter().zip(shares).rev() {
            add_scaled(vector, share - dot(&pair.change, vector) / pair.product, &pair.step);
        }
    }
}

pub(super) fn dot<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    // Separate sums let the compiler use vectors.
    let mut sums = [0.0; 8];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += a[lane].into() * b[lane].into());
    }
    a_rest.iter().zip(b_rest).map(|(&a, &b)| a.into() * b.into()).chain(sums).sum()
}

fn add_scaled(vector: &mut [f64], scale: f64, other: &[f32]) {
    vector.iter_mut().zip(other).for_each(|(item, &other)| *item += scale * f64::from(other));
}
