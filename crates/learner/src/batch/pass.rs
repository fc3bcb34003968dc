//! One pass over the examples: the loss of some weights, with its gradient and curvature.

use super::Objective;
use crate::vector::{Level, dispatch};
use crate::{Error, Result};

/// A labelled sparse row.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The features, numbered through all the terms.
    pub indices: &'a [u32],
    /// A value for each index.
    pub values: &'a [f32],
    /// As the [`Objective`] describes.
    pub label: f32,
    /// How many ordinary examples this one counts as.
    pub importance: f32,
}

/// Examples that can be read again and again.
pub trait Examples {
    /// Gives every example, in blocks of any size, and in the same order each time.
    ///
    /// # Errors
    ///
    /// If the examples cannot be read, or `visit` fails.
    fn read(&self, visit: &mut dyn FnMut(&[Row<'_>]) -> Result<()>) -> Result<()>;
}

impl Examples for Vec<Row<'_>> {
    fn read(&self, visit: &mut dyn FnMut(&[Row<'_>]) -> Result<()>) -> Result<()> {
        visit(self)
    }
}

/// The sums of a pass. Each vector has a cell for each output of each weight.
#[derive(Clone, Debug, Default)]
pub(super) struct Sums {
    pub(super) loss: f64,
    pub(super) importance: f64,
    pub(super) gradient: Vec<f64>,
    /// Empty, unless it was asked for.
    pub(super) curvature: Vec<f64>,
}

/// Weights in the layout of a [`Tree`](super::tree::Tree).
#[derive(Clone, Copy)]
pub(super) struct Weights<'a> {
    pub(super) cells: &'a [f64],
    pub(super) intercept: usize,
    pub(super) first_feature: usize,
}

impl Weights<'_> {
    #[inline(always)]
    pub(super) fn score(&self, indices: &[u32], values: &[f32], scores: &mut [f64]) {
        let (outputs, features) = (scores.len(), &self.cells[self.first_feature..]);
        scores.copy_from_slice(&self.cells[self.intercept..][..outputs]);
        for (&index, &value) in indices.iter().zip(values) {
            let weights = &features[index as usize * outputs..][..outputs];
            scores
                .iter_mut()
                .zip(weights)
                .for_each(|(score, weight)| *score += weight * f64::from(value));
        }
    }

    pub(super) fn pass(
        self,
        objective: Objective,
        examples: &dyn Examples,
        curvature: bool,
    ) -> Result<Sums> {
        let zeros = |wanted: bool| vec![0.0; if wanted { self.cells.len() } else { 0 }];
        let mut sums =
            Sums { gradient: zeros(true), curvature: zeros(curvature), ..Sums::default() };
        let (mut slopes, mut bends) =
            (vec![0.0; objective.outputs()], vec![0.0; objective.outputs()]);
        examples.read(&mut |rows| {
            // Given arrays of one, the compiler drops the loops over the outputs.
            dispatch!(Level::new(), _simd => match objective.outputs() {
                1 => self.add_rows(objective, rows, &mut [0.0], &mut [0.0], &mut sums),
                _ => self.add_rows(objective, rows, &mut slopes, &mut bends, &mut sums),
            })
        })?;
        Ok(sums)
    }

    #[inline(always)]
    fn add_rows(
        &self,
        objective: Objective,
        rows: &[Row<'_>],
        slopes: &mut [f64],
        bends: &mut [f64],
        sums: &mut Sums,
    ) -> Result<()> {
        let features = (self.cells.len() - self.first_feature) / slopes.len();
        for row in rows {
            objective.check(row.label)?;
            Error::check_importance(row.importance)?;
            if let Some(index) =
                row.indices.iter().copied().max().filter(|&index| index as usize >= features)
            {
                return Err(Error::Lengths {
                    what: "features in the terms",
                    left: features,
                    of: "in a row",
                    right: index as usize + 1,
                });
            }
            self.score(row.indices, row.values, slopes);
            sums.loss +=
                f64::from(row.importance) * objective.differentiate(row.label, slopes, bends);
            sums.importance += f64::from(row.importance);
            self.spread(row, slopes, |value| value, &mut sums.gradient);
            if !sums.curvature.is_empty() {
                self.spread(row, bends, |value| value * value, &mut sums.curvature);
            }
        }
        Ok(())
    }

    /// Adds a derivative in the scores to the cells of a row's features and of the intercept.
    #[inline(always)]
    fn spread(
        &self,
        row: &Row<'_>,
        derivative: &mut [f64],
        scale: impl Fn(f64) -> f64,
        cells: &mut [f64],
    ) {
        derivative.iter_mut().for_each(|item| *item *= f64::from(row.importance));
        let outputs = derivative.len();
        let add = |cells: &mut [f64], start: usize, scale: f64| {
            cells[start..][..outputs]
                .iter_mut()
                .zip(&*derivative)
                .for_each(|(cell, item)| *cell += item * scale);
        };
        add(cells, self.intercept, 1.0);
        let features = &mut cells[self.first_feature..];
        for (&index, &value) in row.indices.iter().zip(row.values) {
            add(features, index as usize * outputs, scale(value.into()));
        }
    }
}
