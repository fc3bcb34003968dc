//! A linear base learner whose weights follow from the sums of their gradients.

mod layer;
mod rules;

use std::fmt;

pub use rules::FtrlRule;
use serde::{Deserialize, Serialize};

use crate::cells::Cells;
use crate::expand::Terms;
use crate::prediction::Scalar;
use crate::vector::*;
use crate::{Clip, Error, Example, InitialWeights, LinearSettings, LinearState, Random, Result};

/// How an [`Ftrl`] learner is laid out and how it learns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FtrlSettings {
    /// The rule.
    pub rule: FtrlRule,
    /// Over 0: the proximal rule's learning rate, or the first stake of the other two.
    pub alpha: f32,
    /// Not negative. It softens the first steps.
    pub beta: f32,
    /// The table, features, loss, link and clipping, and for the proximal rule `l1` and `l2`. The
    /// update rule and its rates play no part.
    #[serde(default)]
    pub linear: LinearSettings,
}

impl FtrlSettings {
    /// The defaults that suit `rule`, which are Vowpal Wabbit's.
    pub fn new(rule: FtrlRule) -> Self {
        let (alpha, beta) = match rule {
            FtrlRule::Proximal => (0.5, 1.0),
            FtrlRule::Pistol => (1.0, 0.5),
            FtrlRule::Coin => (4.0, 1.0),
        };
        Self { rule, alpha, beta, linear: LinearSettings::default() }
    }
}

/// Follows the regularised leader. Any reduction that stands on a [`Linear`](crate::Linear)
/// learner stands on this one too.
///
/// As it learns, a prediction's `value` comes from the stored weights. Coin betting works out its
/// bets afresh, and the `raw` and `clipped` scores, and so the loss, come from those.
///
/// ```
/// use mlkit_learner::{Example, Features, Ftrl, FtrlRule, FtrlSettings, Model};
///
/// let mut model = Model::new(Ftrl::new(FtrlSettings::new(FtrlRule::Coin))?);
/// let example = Example::new(Features::sparse(&[7], &[1000.0]));
/// (0..200).try_for_each(|_| model.learn(&example, &3.0).map(drop))?;
/// assert!((model.predict_mut(&example)?.value - 3.0).abs() < 0.1);
/// # Ok::<(), mlkit_learner::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "coin", alias = "pistol")]
pub struct Ftrl {
    settings: FtrlSettings,
    /// It has one pair of sums for all sub-problems, or none if it is predict-only.
    state: LinearState,
    table: Cells,
    sub_problems: usize,
    trained: bool,
    level: Level,
}

/// Finds the slots of one call's terms.
#[derive(Clone, Copy)]
struct Places {
    width: u32,
    sub: u32,
    mask: u32,
    cells: usize,
}

impl Places {
    #[inline(always)]
    fn of(self, index: u32) -> std::ops::Range<usize> {
        let start = (index.wrapping_mul(self.width).wrapping_add(self.sub) & self.mask) as usize
            * self.cells;
        start..start + self.cells
    }
}

impl Ftrl {
    /// An untrained learner with one sub-problem.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, or there is no memory for the table.
    pub fn new(settings: FtrlSettings) -> Result<Self> {
        let FtrlSettings { rule, alpha, beta, ref linear } = settings;
        linear.check()?;
        Error::check_setting(
            alpha > 0.0 && alpha.is_finite(),
            "alpha",
            alpha,
            "finite and over 0",
        )?;
        Error::check_size("beta", beta)?;
        let mut table = blank_table(linear.bits, rule.cells())?;
        let weights = table.iter_mut().step_by(rule.cells());
        match linear.initial_weights {
            InitialWeights::Zero => {}
            InitialWeights::Constant(first) => weights.for_each(|weight| *weight = first),
            InitialWeights::Random { seed } => {
                let mut random = Random::new(seed);
                weights.for_each(|weight| *weight = random.uniform() - 0.5);
            }
        }
        let state = LinearState { norms: vec![Default::default()], ..LinearState::new(linear, 1) };
        Ok(Self { settings, state, table, sub_problems: 1, trained: false, level: Level::new() })
    }

    /// All that it has learned besides its table.
    pub fn state(&self) -> &LinearState {
        &self.state
    }

    /// Whether it has dropped its training state.
    pub fn is_predict_only(&self) -> bool {
        self.state.norms.is_empty()
    }

    /// The number and the weight of each slot whose weight is not zero.
    pub fn weights(&self) -> impl Iterator<Item = (usize, f32)> {
        self.table
            .iter()
            .step_by(self.cells())
            .copied()
            .enumerate()
            .filter(|&(_, weight)| weight != 0.0)
    }

    fn cells(&self) -> usize {
        self.table.len() >> self.settings.linear.bits
    }

    fn places(&self, sub: usize, by_slot: bool) -> Places {
        let width = if by_slot { 1 } else { self.sub_problems.next_power_of_two() as u32 };
        let mask = u32::MAX >> (u32::BITS - self.settings.linear.bits);
        Places { width, sub: sub as u32, mask, cells: self.cells() }
    }

    /// Replaces `terms` by those of `example`, whose numbers it checks.
    fn fill(
        &self,
        terms: &mut Terms,
        example: &Example<'_>,
        subs: std::ops::Range<usize>,
    ) -> Result<Places> {
        Error::check_run(subs.start, subs.len(), self.sub_problems)?;
        if !example.offset.is_finite() {
            return Err(Error::Offset(example.offset));
        }
        let mut recipe = self.settings.linear.recipe();
        recipe.intercept.take_if(|_| example.overrides.no_intercept);
        dispatch!(self.level, simd => terms.expand(simd, &example.features, recipe))?;
        if let Some(next) = example.features.next() {
            crate::Layer::prefetch(self, next);
        }
        Ok(self.places(subs.start, example.overrides.by_slot))
    }

    #[inline]
    fn stored_score(&self, terms: &Terms, places: Places) -> f32 {
        let table = &*self.table;
        terms.iter().map(|(index, value)| table[places.of(index).start] * value).sum()
    }

    fn finalize(&self, sum: f32, example: &Example<'_>) -> Result<Scalar> {
        let (min, max) =
            example.overrides.clip.unwrap_or((self.state.min_score, self.state.max_score));
        let raw = Some(sum + example.offset).filter(|raw| raw.is_finite());
        let raw = raw.ok_or(Error::Diverged { what: "a score" })?;
        let clipped = raw.max(min).min(max);
        Ok(Scalar { raw, clipped, value: self.settings.linear.link.value(clipped) })
    }

    /// Learns from the terms, and gives the prediction from before.
    fn step(
        &mut self,
        terms: &Terms,
        places: Places,
        example: &Example<'_>,
        label: f32,
    ) -> Result<Scalar> {
        let loss = example.overrides.loss.unwrap_or(self.settings.linear.loss);
        let (label, stored) = (loss.read_label(label)?, self.stored_score(terms, places));
        let before = self.finalize(stored, example)?;
        if self.settings.linear.clip == Clip::Labels && example.overrides.clip.is_none() {
            let LinearState { min_score, max_score, .. } = &mut self.state;
            (*min_score, *max_score) = (min_score.min(label), max_score.max(label));
        }
        if example.importance == 0.0 {
            return self.finalize(stored, example);
        }

        self.trained = true;
        let (sum, norm) =
            self.fresh_score(terms, places, example.importance).unwrap_or((stored, 1.0));
        let own = self.finalize(sum, example)?;
        let slope = loss.slope(own.clipped, label) * example.importance;
        let (settings, table) = (&self.settings, &mut *self.table);
        for (index, value) in terms.iter() {
            let slot = &mut table[places.of(index)];
            match settings.rule {
                FtrlRule::Proximal => rules::proximal(settings, slot, slope * value),
                FtrlRule::Pistol => rules::pistol(slot, slope * value),
                FtrlRule::Coin => rules::coin(settings, slot, (value, slope), norm),
            }
        }
        Ok(if settings.rule == FtrlRule::Pistol {
            own
        } else {
            Scalar { value: before.value, ..own }
        })
    }

    /// The score and the usual norm, under a rule whose weights depend on the example.
    fn fresh_score(
        &mut self,
        terms: &Terms,
        places: Places,
        importance: f32,
    ) -> Option<(f32, f32)> {
        let (settings, table) = (&self.settings, &mut *self.table);
        match settings.rule {
            FtrlRule::Proximal => None,
            FtrlRule::Pistol => {
                let term = |(index, value)| {
                    rules::pistol_weight(settings, &mut table[places.of(index)], value) * value
                };
                Some((terms.iter().map(term).sum(), 1.0))
            }
            FtrlRule::Coin => {
                let (sum, length) =
                    terms.iter().fold((0.0, 0.0), |(sum, length), (index, value)| {
                        let (bet, scale) =
                            rules::coin_bet(settings, &table[places.of(index)], value);
                        (sum + bet * value, length + (value / scale).powi(2))
                    });
                let sums = self.state.norms.first_mut()?;
                *sums = sums.with(importance, length);
                let norm = ((sums.norm + 1e-6) / sums.importance) as f32;
                Some((sum / norm, norm))
            }
        }
    }
}

fn blank_table(bits: u32, cells: usize) -> Result<Cells> {
    Cells::new(cells << bits).map_err(|source| Error::Allocate { bits, source })
}

impl fmt::Debug for Ftrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FtrlSettings { rule, linear, .. } = &self.settings;
        f.debug_struct("Ftrl")
            .field("rule", rule)
            .field("bits", &linear.bits)
            .finish_non_exhaustive()
    }
}
