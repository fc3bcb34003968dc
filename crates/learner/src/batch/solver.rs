//! L-BFGS on the deviations, preconditioned by each term's own Newton step.

use itertools::izip;

use super::history::{History, dot};
use super::pass::{Sums, Weights};
use super::tree::{Factor, Tree};
use super::{Examples, Objective, Term};
use crate::{Clip, Error, LinearSettings, Result, UpdateRule};

/// A step that gains less than this for each example ends the search. Examples past the second
/// figure make it no laxer, as they allow a finer answer.
const TOLERANCE: f64 = 6e-5;
const TOLERANT_EXAMPLES: f64 = 150_000.0;
/// The steps between two estimates of the curvature, and of the variances.
const PERIOD: usize = 4;
/// A level's variance is estimated as if this many deviations of [`USUAL_VARIANCE`] had been seen
/// too, which keeps it from collapsing for good.
const PRIOR_COUNT: f64 = 0.25;
const USUAL_VARIANCE: f64 = 0.002;
/// Classes that can be told apart perfectly would have variances grow without end.
const MOST_VARIANCE: f64 = 100.0;
const LEAST_NOISE: f64 = 1e-8;

/// Weights on their way to the optimum. A clone is a snapshot.
#[derive(Clone, Debug)]
pub struct Solver {
    objective: Objective,
    terms: Vec<Term>,
    tree: Tree,
    variances: Vec<f64>,
    /// The variance of a label about its prediction, for the squared loss; else 1.
    noise: f64,
    /// The share of the examples' freedom that the weights have not used up.
    slack: f64,
    deviations: Vec<f64>,
    weights: Vec<f64>,
    passes: usize,
}

/// What one descent keeps from step to step.
#[derive(Default)]
struct Descent {
    sums: Sums,
    /// The inverse of each cell's variance, or 0 where that is 0.
    precisions: Vec<f64>,
    factor: Factor,
    history: History,
    work: Vec<f64>,
}

impl Solver {
    /// A solver with all weights at 0. It adds an intercept of its own.
    ///
    /// # Errors
    ///
    /// If a term's parents or variances are not valid, or there are no classes.
    pub fn new(objective: Objective, terms: Vec<Term>) -> Result<Self> {
        Error::check_setting(objective.outputs() > 0, "classes", 0, "at least 1")?;
        let (tree, variances) = Tree::new(&terms, objective.outputs())?;
        let zeros = vec![0.0; tree.cells()];
        Ok(Self {
            objective,
            terms,
            tree,
            variances,
            noise: 1.0,
            slack: 1.0,
            deviations: zeros.clone(),
            weights: zeros,
            passes: 0,
        })
    }

    /// A solver for other `terms`, which starts from this one's weights wherever a term has the same
    /// place and the same features.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn with_terms(&self, terms: Vec<Term>) -> Result<Self> {
        let mut next = Self {
            noise: self.noise,
            slack: self.slack,
            passes: self.passes,
            ..Self::new(self.objective, terms)?
        };
        let mut copies = vec![(self.tree.intercept(), next.tree.intercept())];
        for (index, (old, new)) in self.terms.iter().zip(&next.terms).enumerate() {
            if old.parents == new.parents {
                copies.push((self.tree.root(index), next.tree.root(index)));
                copies.push((self.tree.terms[index].0.clone(), next.tree.terms[index].0.clone()));
            }
        }
        copies
            .into_iter()
            .for_each(|(from, to)| next.deviations[to].copy_from_slice(&self.deviations[from]));
        let held = next
            .deviations
            .iter_mut()
            .zip(next.tree.groups())
            .filter(|(_, group)| next.variances[*group] == 0.0);
        held.for_each(|(deviation, _)| *deviation = 0.0);
        next.update_weights();
        Ok(next)
    }

    /// The terms, with the variances that they have now.
    pub fn terms(&self) -> Vec<Term> {
        let with_variances =
            |(term, (_, groups)): (&Term, &(_, std::ops::Range<usize>))| match groups.is_empty() {
                true => term.clone(),
                false => {
                    Term { variances: self.variances[groups.clone()].to_vec(), ..term.clone() }
                }
            };
        self.terms.iter().zip(&self.tree.terms).map(with_variances).collect()
    }

    /// How many passes over examples the solver has made.
    pub fn passes(&self) -> usize {
        self.passes
    }

    /// Writes one score for each output of the objective.
    ///
    /// # Panics
    ///
    /// If an index lies beyond the terms, or `scores` has another length.
    #[inline]
    pub fn score(&self, indices: &[u32], values: &[f32], scores: &mut [f64]) {
        assert_eq!(scores.len(), self.objective.outputs(), "there is a score for each output");
        self.view().score(indices, values, scores);
    }

    /// Steps towards the optimum until the steps no longer gain, or `steps` have been taken. A step
    /// is one pass, and now and then two.
    ///
    /// # Errors
    ///
    /// If the examples cannot be read, or one is not valid.
    pub fn solve(&mut self, examples: &dyn Examples, steps: usize) -> Result<()> {
        self.descend(examples, steps, false)
    }

    /// As [`solve`](Self::solve), while moving each variance that is not 0 to where the examples are
    /// likeliest. A level that explains nothing is then penalised away.
    ///
    /// # Errors
    ///
    /// As for [`solve`](Self::solve).
    pub fn adapt(&mut self, examples: &dyn Examples, steps: usize) -> Result<()> {
        self.descend(examples, steps, true)
    }

    /// Settings for a [`Linear`](crate::Linear) learner with room for these weights, and a sub-problem an output.
    pub fn linear_settings(&self) -> LinearSettings {
        let features = (self.tree.cells() - self.tree.first_feature) / self.objective.outputs();
        LinearSettings {
            bits: LinearSettings::bits_for(features + 1, self.objective.outputs()),
            intercept: Some(features as u32),
            clip: Clip::Off,
            ..LinearSettings::with_rule(UpdateRule::PLAIN)
        }
    }

    /// Gives the weights to a stack on a [`Linear`](crate::Linear) with the [right settings](Self::linear_settings).
    ///
    /// # Errors
    ///
    /// If it has too few sub-problems.
    pub fn copy_to(&self, stack: &mut dyn crate::Layer) -> Result<()> {
        let outputs = self.objective.outputs();
        let cells = self.weights[self.tree.first_feature..]
            .iter()
            .chain(&self.weights[self.tree.intercept()]);
        cells.enumerate().try_for_each(|(cell, &weight)| {
            stack.set_weight((cell / outputs) as u32, cell % outputs, weight as f32)
        })
    }

    fn descend(&mut self, examples: &dyn Examples, steps: usize, adapts: bool) -> Result<()> {
        let mut descent = Descent { sums: self.pass(examples, true)?, ..Descent::default() };
        self.prepare(&mut descent);
        let mut gained = 0.0;
        for step in 1..=steps {
            let reviews = step % PERIOD == 0;
            let gain = match self.step(examples, &mut descent, reviews)? {
                Some(gain) => gain,
                None if !adapts => break,
                // The weights are at their optimum, but the variances may not be.
                None if reviews => {
                    descent.sums = self.pass(examples, true)?;
                    0.0
                }
                None => 0.0,
            };
            let enough = TOLERANCE * descent.sums.importance.min(TOLERANT_EXAMPLES) * self.noise;
            gained += gain;
            // Variances that move need a few rounds, and can make a single step look useless.
            let is_done = match adapts {
                true => reviews && step > 2 * PERIOD && gained < enough * PERIOD as f64,
                false => step > 1 && gain < enough,
            };
            if is_done {
                break;
            }
            if reviews {
                if adapts {
                    self.estimate_variances(&descent.sums);
                }
                self.estimate_noise(&descent.sums);
                self.prepare(&mut descent);
                gained = 0.0;
            }
        }
        Ok(())
    }

    /// Takes one step and gives its gain, or gives none if no step downhill can be found.
    fn step(
        &mut self,
        examples: &dyn Examples,
        descent: &mut Descent,
        with_curvature: bool,
    ) -> Result<Option<f64>> {
        let Descent { sums, precisions, factor, history, work } = descent;
        let gradient: Vec<_> = izip!(&sums.gradient, &self.deviations, &*precisions)
            .map(|(g, d, p)| g + d * p)
            .collect();

        // The terms overlap, so together their own steps go too far. The last step tells how much.
        let scale = history.latest().map_or(
            (self.terms.len().max(1) as f64).sqrt().recip(),
            |(product, change)| {
                let mut solved: Vec<_> = change.iter().map(|&change| f64::from(change)).collect();
                self.tree.solve(factor, &mut solved, work);
                product / dot(change, &solved)
            },
        );
        let mut direction = gradient.clone();
        history.undo(&mut direction, |vector| {
            self.tree.solve(factor, vector, work);
            vector.iter_mut().for_each(|item| *item *= scale);
        });

        let (start, before, slope) = (
            self.deviations.clone(),
            sums.loss + self.penalty(precisions),
            dot(&gradient, &direction),
        );
        let mut length = 1.0;
        while length * slope > before * 1e-9 {
            izip!(&mut self.deviations, &start, &direction)
                .for_each(|(now, start, direction)| *now = start - length * direction);
            self.update_weights();
            let trial = self.pass(examples, with_curvature)?;
            let gain = before - trial.loss - self.penalty(precisions);
            if gain > 1e-4 * length * slope {
                let step: Vec<_> =
                    direction.iter().map(|direction| (-length * direction) as f32).collect();
                let change = izip!(&trial.gradient, &sums.gradient, &step, &*precisions);
                let change = change
                    .map(|(new, old, &step, p)| (new - old + f64::from(step) * p) as f32)
                    .collect();
                history.push(step, change);
                *sums = trial;
                return Ok(Some(gain));
            }
            // The lowest point of the parabola through what is known.
            length *= (length * slope / (2.0 * (length * slope - gain))).clamp(0.02, 0.5);
        }
        history.clear();
        self.deviations = start;
        self.update_weights();
        Ok(None)
    }

    fn pass(&mut self, examples: &dyn Examples, with_curvature: bool) -> Result<Sums> {
        self.passes += 1;
        let mut sums = self.view().pass(self.objective, examples, with_curvature)?;
        if !sums.loss.is_finite() {
            return Err(Error::Diverged { what: "the loss" });
        }
        self.tree.add_up(&mut sums.gradient);
        Ok(sums)
    }

    /// Brings a descent up to date with its latest curvature and the variances.
    fn prepare(&self, descent: &mut Descent) {
        let inverses: Vec<_> =
            self.variances.iter().map(|&v| if v > 0.0 { v.recip() } else { 0.0 }).collect();
        let precisions: Vec<_> = self.tree.groups().map(|group| inverses[group]).collect();
        let increase: Vec<_> = precisions
            .iter()
            .zip(&descent.precisions)
            .map(|(new, old)| (new - old) as f32)
            .collect();
        descent.history.repenalise(&increase);
        descent.precisions = precisions;
        descent.factor = self.tree.factor(descent.sums.curvature.iter().copied(), &self.variances);
    }

    /// MacKay's rule: a level's variance is its sum of squared deviations, over the number of them
    /// that the examples determine.
    fn estimate_variances(&mut self, sums: &Sums) {
        // Counting term by term overrates the examples, as other terms take their share of each.
        let freedom = sums.importance * (self.objective.outputs().max(2) - 1) as f64;
        let mut determined = Vec::new();
        for _ in 0..2 {
            let factor = self.tree.factor(
                sums.curvature.iter().map(|curvature| curvature * self.slack),
                &self.variances,
            );
            determined = self.tree.determined(&factor, self.variances.len());
            self.slack /= self.slack + determined.iter().sum::<f64>() / freedom;
        }
        self.estimate_noise(sums);

        let mut squares = vec![0.0; self.variances.len()];
        self.tree
            .groups()
            .zip(&self.deviations)
            .for_each(|(group, deviation)| squares[group] += deviation * deviation);
        let most = if self.objective == Objective::Squared {
            MOST_VARIANCE / self.noise
        } else {
            MOST_VARIANCE
        };
        for (term, (_, groups)) in self.terms.iter().zip(&self.tree.terms) {
            for group in groups.clone() {
                let squares = squares[group] / self.noise + PRIOR_COUNT * USUAL_VARIANCE;
                let estimate = squares / (determined[group] + PRIOR_COUNT);
                if self.variances[group] > 0.0 {
                    self.variances[group] = estimate.min(most).max(term.least_variance);
                }
            }
        }
    }

    fn estimate_noise(&mut self, sums: &Sums) {
        if self.objective == Objective::Squared {
            self.noise = (2.0 * sums.loss / (sums.importance * self.slack)).clamp(LEAST_NOISE, 1.0);
        }
    }

    fn penalty(&self, precisions: &[f64]) -> f64 {
        self.deviations
            .iter()
            .zip(precisions)
            .map(|(deviation, precision)| deviation * deviation * precision)
            .sum::<f64>()
            / 2.0
    }

    fn update_weights(&mut self) {
        self.weights.copy_from_slice(&self.deviations);
        self.tree.add_down(&mut self.weights);
    }

    fn view(&self) -> Weights<'_> {
        Weights {
            cells: &self.weights,
            intercept: self.tree.intercept().start,
            first_feature: self.tree.first_feature,
        }
    }
}
