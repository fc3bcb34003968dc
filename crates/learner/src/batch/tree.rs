//! The linear algebra of weights that are sums of deviations along a path from a root.
//!
//! A *cell* is one output of one node. The nodes are: a sink that stands in for "no parent", the
//! intercept, a root for each term, and then the features. Parents precede their children, so each
//! operation here is one sweep up or down.

use std::ops::Range;

use super::Term;
use crate::{Error, Result};

/// The variance of the intercept and the roots, which take up a term's mean so that its levels
/// need not.
const WIDE: f64 = 100.0;

/// The groups that belong to no term: one that is held at 0, and one that is [`WIDE`].
const FIXED_GROUPS: [f64; 2] = [0.0, WIDE];

#[derive(Clone, Debug)]
pub(super) struct Tree {
    outputs: usize,
    parents: Vec<u32>,
    /// For each cell, which variance it has.
    groups: Vec<u32>,
    /// For each term, the cells of its features and its groups.
    pub(super) terms: Vec<(Range<usize>, Range<usize>)>,
    pub(super) first_feature: usize,
}

impl Tree {
    /// The tree of some terms, and the variance of each of its groups.
    pub(super) fn new(terms: &[Term], outputs: usize) -> Result<(Self, Vec<f64>)> {
        let first_feature = 2 + terms.len();
        let cells =
            (first_feature + terms.iter().map(Term::size).sum::<usize>()).saturating_mul(outputs);
        Error::check_setting(
            u32::try_from(cells).is_ok(),
            "terms",
            format_args!("{cells} weights"),
            "under 2^32",
        )?;

        let mut variances = FIXED_GROUPS.to_vec();
        let mut nodes = vec![(0, 0), (0, 1)];
        nodes.extend(
            terms.iter().map(|term| (0, usize::from(term.is_one_of && term.variances != [0.0]))),
        );
        let mut ranges = Vec::new();
        for (index, term) in terms.iter().enumerate() {
            let valid = !term.variances.is_empty()
                && term.variances.iter().all(|v| (0.0..=f64::MAX).contains(v));
            Error::check_setting(
                valid,
                "variances",
                format_args!("{:?}", term.variances),
                "finite and not negative",
            )?;
            let (first, top) = (nodes.len(), variances.len());
            for (position, parent) in (0..).zip(&term.parents) {
                Error::check_setting(
                    *parent < Some(position),
                    "parents",
                    position,
                    "after its parent",
                )?;
                let parent = parent.map(|parent| first + parent as usize);
                let group = parent.map_or(top, |parent| nodes[parent].1 + 1);
                if group == variances.len() {
                    variances.push(term.variances[(group - top).min(term.variances.len() - 1)]);
                }
                nodes.push((parent.unwrap_or(2 + index), group));
            }
            ranges.push((first * outputs..nodes.len() * outputs, top..variances.len()));
        }

        let cells = |&(parent, group): &(usize, usize)| {
            (0..outputs).map(move |k| ((parent * outputs + k) as u32, group as u32))
        };
        let (parents, groups) = nodes.iter().flat_map(cells).unzip();
        Ok((
            Self {
                outputs,
                parents,
                groups,
                terms: ranges,
                first_feature: first_feature * outputs,
            },
            variances,
        ))
    }

    pub(super) fn cells(&self) -> usize {
        self.parents.len()
    }

    pub(super) fn intercept(&self) -> Range<usize> {
        self.outputs..2 * self.outputs
    }

    pub(super) fn root(&self, term: usize) -> Range<usize> {
        (2 + term) * self.outputs..(3 + term) * self.outputs
    }

    /// The group of each cell.
    pub(super) fn groups(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().map(|&group| group as usize)
    }

    /// Every cell but the sink's, with its parent, from the top.
    fn downwards(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.parents.iter().map(|&parent| parent as usize).enumerate().skip(self.outputs)
    }

    /// Turns deviations into weights.
    pub(super) fn add_down(&self, cells: &mut [f64]) {
        self.downwards().for_each(|(cell, parent)| cells[cell] += cells[parent]);
    }

    /// Turns a gradient in the weights into one in the deviations.
    pub(super) fn add_up(&self, cells: &mut [f64]) {
        self.downwards().rev().for_each(|(cell, parent)| cells[parent] += cells[cell]);
        cells[..self.outputs].fill(0.0);
    }

    /// Eliminates the system that each term would pose if it were alone, given each weight's
    /// curvature and each group's variance.
    pub(super) fn factor(&self, curvature: impl Iterator<Item = f64>, variances: &[f64]) -> Factor {
        let mut cells: Vec<_> = curvature.map(|below| Eliminated { below, freedom: 0.0 }).collect();
        for (cell, parent) in self.downwards().rev() {
            let (below, variance) = (cells[cell].below, variances[self.groups[cell] as usize]);
            let passed_on = (1.0 + below * variance).recip();
            cells[cell].freedom = variance * passed_on;
            cells[parent].below += below * passed_on;
        }
        Factor(cells)
    }

    /// Replaces a gradient in the deviations by the Newton step that each term alone would undo.
    pub(super) fn solve(&self, Factor(factor): &Factor, vector: &mut [f64], work: &mut Vec<f64>) {
        work.clear();
        work.resize(self.cells(), 0.0);
        for (cell, parent) in self.downwards().rev() {
            vector[cell] += work[cell];
            work[parent] += work[cell] - factor[cell].share() * vector[cell];
        }
        work[..self.outputs].fill(0.0);
        vector[..self.outputs].fill(0.0);
        for (cell, parent) in self.downwards() {
            vector[cell] =
                factor[cell].freedom * (vector[cell] - factor[cell].below * work[parent]);
            work[cell] = work[parent] + vector[cell];
        }
    }

    /// For each of `groups`, how many of its deviations the examples determine, rather than the
    /// penalty.
    pub(super) fn determined(&self, Factor(factor): &Factor, groups: usize) -> Vec<f64> {
        let (mut uncertainty, mut counts) = (vec![0.0; self.cells()], vec![0.0; groups]);
        for (cell, parent) in self.downwards() {
            let (Eliminated { below, freedom }, share) = (factor[cell], factor[cell].share());
            let inherited = uncertainty[parent] * (1.0 - share);
            uncertainty[cell] = inherited * (1.0 - share) + freedom;
            counts[self.groups[cell] as usize] += share * (1.0 - below * inherited);
        }
        counts
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Factor(Vec<Eliminated>);

#[derive(Clone, Copy, Debug)]
struct Eliminated {
    /// The curvature that the cell's subtree offers it.
    below: f64,
    /// The variance of its deviation, were its parent known.
    freedom: f64,
}

impl Eliminated {
    /// The part of its subtree's pull that the cell takes up itself.
    #[inline]
    fn share(self) -> f64 {
        self.below * self.freedom
    }
}
