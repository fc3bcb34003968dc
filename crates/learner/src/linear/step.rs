//! One update: from predictions and labels to changed weights.
//!
//! 1. The loss gives each sub-problem its gradient.
//! 2. A sweep adds that to the accumulators, and finds the *reach*: how far a step of 1 would move
//!    the score.
//! 3. The loss gives the step, and the penalties grow by the time that it stands for.
//! 4. A sweep moves the weights.
//!
//! Stages 1 and 3 have the sub-problems in the lanes of a vector, however few there are.

use itertools::izip;

use super::lookahead::Lookahead;
use super::rates::Rates;
use super::{Clip, Linear, Span, narrow, wide};
use crate::expand::Terms;
use crate::prediction::Scalar;
use crate::vector::*;
use crate::{Error, Result};

/// Below this, a step or a gradient is too small for their ratio to be trusted.
const NEGLIGIBLE: f32 = 1e-8;

/// What is worked out for eight sub-problems during an update.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Lanes {
    label: Chunk,
    score: Chunk,
    gradient: Chunk,
    /// Times the importance. A lane takes part in the update only if this is not zero.
    pub(super) squared_gradient: Chunk,
    pub(super) reach: Chunk,
    /// The example's squared length in units of its features' scales.
    pub(super) norm: Chunk,
    pub(super) step: Chunk,
    /// For how long a plain gradient would have to be followed to make the step.
    time: Chunk,
}

/// The working memory of an update.
#[derive(Debug, Default)]
pub(super) struct StepBuffers {
    lanes: Vec<Lanes>,
    term_rates: Vec<Chunk>,
}

impl Linear {
    /// Reads a label as the loss does, and widens the range of scores to take it in.
    #[inline]
    pub(super) fn take_in_label(&mut self, label: f32) -> Result<f32> {
        let label = self.settings.loss.read_label(label)?;
        let state = &mut self.state;
        if !(state.min_score..=state.max_score).contains(&label)
            && self.settings.clip == Clip::Labels
        {
            (state.min_score, state.max_score) =
                (state.min_score.min(label), state.max_score.max(label));
        }
        Ok(label)
    }

    /// Updates each sub-problem of `span`, from its label and the prediction that it made.
    pub(super) fn step(
        &mut self,
        terms: &Terms,
        importance: f32,
        span: Span,
        (labels, predictions): (&[f32], &[Scalar]),
        buffers: &mut StepBuffers,
        ahead: &mut Lookahead<'_>,
    ) -> Result<()> {
        let StepBuffers { lanes, term_rates } = buffers;
        lanes.clear();
        lanes.resize(span.chunks(), Lanes::default());
        for (lane, &label, prediction) in izip!(span.lanes(), labels, predictions) {
            let lanes = &mut lanes[lane / LANES];
            lanes.label[lane % LANES] = self.take_in_label(label)?;
            lanes.score[lane % LANES] = prediction.clipped;
        }
        let learns =
            dispatch!(self.level, simd => self.find_gradients(simd, importance, span, lanes));
        if !learns || terms.len() == 0 {
            return Ok(());
        }

        self.trained = true;
        if self.table.layout.accumulators {
            self.accumulate(terms, span, lanes, term_rates, ahead);
        } else {
            let length = terms.iter().map(|(_, value)| value * value).sum();
            lanes.iter_mut().for_each(|lanes| lanes.reach = [length; LANES]);
        }
        dispatch!(self.level, simd => self.find_steps(simd, importance, span, lanes))?;
        if self.is_penalized() {
            self.penalize(span, lanes);
        }
        self.apply(terms, span, lanes, term_rates, ahead);
        if self.state.penalties.are_overdue() {
            self.settle_penalties();
        }
        Ok(())
    }

    /// Gives whether any sub-problem has something to learn.
    #[inline(always)]
    fn find_gradients<S: Simd>(
        &self,
        simd: S,
        importance: f32,
        span: Span,
        all: &mut [Lanes],
    ) -> bool {
        let mut learns = false;
        for (chunk, lanes) in all.iter_mut().enumerate() {
            let (score, label) = (load(simd, &lanes.score), load(simd, &lanes.label));
            let in_span = span.lanes_of(chunk);
            let in_span = mask32x8::from_bitmask(simd, (1 << in_span.end) - (1 << in_span.start));
            let gradient = keep(in_span, self.settings.loss.gradient(score, label));
            let squared = (gradient * gradient).min(f32::MAX) * importance;
            gradient.store_array(&mut lanes.gradient);
            squared.min(f32::MAX).store_array(&mut lanes.squared_gradient);
            learns |= squared.simd_gt(0.0).any_true();
        }
        learns
    }

    fn accumulate(
        &mut self,
        terms: &Terms,
        span: Span,
        lanes: &mut [Lanes],
        term_rates: &mut Vec<Chunk>,
        ahead: &mut Lookahead<'_>,
    ) {
        let needed = span.rate_chunks(terms);
        if term_rates.len() < needed {
            term_rates.resize(needed, [0.0; LANES]);
        }
        let (table, rates) = (&mut self.table, self.rates);
        macro_rules! sweep {
            ($rates:expr) => {
                dispatch!(self.level, simd => if span.wide {
                    let buffers = (lanes, &mut term_rates[..]);
                    wide::accumulate(simd, $rates, table, span.origin, terms, buffers, ahead);
                } else {
                    let (lanes, chunks) = (&mut lanes[0], terms.len().div_ceil(LANES));
                    for lane in span.lanes() {
                        if lanes.squared_gradient[lane] > 0.0 {
                            let (reach, norm) = narrow::accumulate(
                                splat(simd, lanes.squared_gradient[lane]),
                                $rates,
                                table,
                                span.origin + lane,
                                terms,
                                &mut term_rates[lane * chunks..],
                                ahead,
                            );
                            set_lane(simd, &mut lanes.reach, lane, reach);
                            set_lane(simd, &mut lanes.norm, lane, norm);
                        }
                    }
                })
            };
        }
        if rates == Rates::USUAL { sweep!(Rates::USUAL) } else { sweep!(rates) }
    }

    #[inline(always)]
    fn find_steps<S: Simd>(
        &mut self,
        simd: S,
        importance: f32,
        span: Span,
        all: &mut [Lanes],
    ) -> Result<()> {
        let time = self.learning_rate(importance) * importance;
        for (chunk, lanes) in all.iter_mut().enumerate() {
            let mut usual_norm = [1.0; LANES];
            if self.rates.is_normalized() {
                for lane in span.lanes_of(chunk) {
                    let sums = &mut self.state.norms[span.origin + chunk * LANES + lane];
                    let learns = lanes.squared_gradient[lane] > 0.0;
                    let (importance, norm) =
                        if learns { (importance, lanes.norm[lane]) } else { (0.0, 0.0) };
                    *sums = sums.with(importance, norm);
                    usual_norm[lane] = sums.average();
                }
            }
            let multiplier = self.rates.multiplier(load(simd, &usual_norm));

            let gradient = load(simd, &lanes.gradient);
            let step = if self.settings.rule.invariant {
                let (score, label) = (load(simd, &lanes.score), load(simd, &lanes.label));
                let reach = load(simd, &lanes.reach) * multiplier;
                self.settings.loss.invariant_step(score, label, gradient, reach, time)
            } else {
                gradient * -time
            };
            let learns = load(simd, &lanes.squared_gradient).simd_gt(0.0);
            if self.is_penalized() {
                let trusted = step.abs().simd_gt(NEGLIGIBLE) & gradient.abs().simd_gt(NEGLIGIBLE);
                keep(learns & trusted, -step / gradient).store_array(&mut lanes.time);
            }
            let step = keep(learns, step * multiplier);
            if !step.is_finite().all_true() {
                return Err(Error::Diverged { what: "a step" });
            }
            step.store_array(&mut lanes.step);
        }
        Ok(())
    }

    /// The rate that all weights share, for an example of this importance.
    #[inline]
    fn learning_rate(&self, importance: f32) -> f32 {
        let settings = &self.settings;
        let rate = settings.learning_rate * self.state.decay;
        if settings.rule.adaptive {
            return rate;
        }
        let now = f64::from(settings.initial_t) + self.state.importance + f64::from(importance);
        // The plainest rule's rate is the one at `initial_t`, if there is such a time.
        let from_start = !settings.rule.normalized && settings.initial_t > 0.0;
        rate * (if from_start { settings.initial_t } else { 1.0 } / now as f32)
            .powf(settings.power_t)
    }

    #[inline]
    fn is_penalized(&self) -> bool {
        self.settings.l1 > 0.0 || self.settings.l2 > 0.0
    }

    /// Grows the penalties for each sub-problem in turn, and puts its step in stored units.
    fn penalize(&mut self, span: Span, all: &mut [Lanes]) {
        for lane in span.lanes() {
            if self.state.penalties.are_overdue() {
                let shrink = self.state.penalties.shrink as f32;
                self.settle_penalties();
                let earlier = all.iter_mut().flat_map(|lanes| &mut lanes.step).take(lane);
                earlier.for_each(|step| *step *= shrink);
            }
            let (lanes, penalties) = (&mut all[lane / LANES], &mut self.state.penalties);
            let time = f64::from(lanes.time[lane % LANES]);
            // A penalty can take a weight to zero, but not through it.
            penalties.shrink *= (1.0 - f64::from(self.settings.l2) * time).max(1e-12);
            penalties.threshold += f64::from(self.settings.l1) * time;
            lanes.step[lane % LANES] /= penalties.shrink as f32;
        }
    }

    fn apply(
        &mut self,
        terms: &Terms,
        span: Span,
        lanes: &[Lanes],
        term_rates: &[Chunk],
        ahead: &mut Lookahead<'_>,
    ) {
        let table = &mut self.table;
        dispatch!(self.level, simd => if span.wide {
            wide::apply(simd, table, span.origin, terms, lanes, term_rates);
        } else {
            for lane in span.lanes() {
                let (step, sub) = (lanes[0].step[lane], span.origin + lane);
                if step != 0.0 {
                    let start = lane * terms.len().div_ceil(LANES);
                    let term_rates = term_rates.get(start..).unwrap_or_default().as_flattened();
                    narrow::apply(splat(simd, step), table, sub, terms, term_rates, ahead);
                }
            }
        });
    }

    /// How far a unit of importance would move `score`, for each unit of the gradient.
    pub(super) fn probe(
        &self,
        terms: &Terms,
        importance: f32,
        sub: usize,
        score: f32,
        label: f32,
    ) -> f32 {
        let sums = self.state.norms.get(sub).copied().unwrap_or_default();
        let reach = dispatch!(self.level, simd => {
            let gradient = self.settings.loss.gradient(splat(simd, score), splat(simd, label));
            let squared = (gradient * gradient).min(f32::MAX) * importance;
            let (reach, norm) = narrow::probe(squared.min(f32::MAX), self.rates, &self.table, sub, terms);
            reach * self.rates.multiplier(splat(simd, sums.with(importance, norm).average()))[0]
        });
        (self.learning_rate(1.0) * reach).min(f32::MAX)
    }
}
