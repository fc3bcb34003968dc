//! A model on its way from chosen settings to a fitted chain.

use mlkit_learner::batch::{Solver, Term};
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::{Data, TransformerChain, TransformerScope};

use super::holdout::Splitter;
use super::recipe::{PAIRS, Recipe, Solving, with_pairs};
use crate::pairs::Pairs;
use crate::step::{Columns, Labelled, Online, Predictor, Stack, Target, Which, terms_of};
use crate::{Method, Result};

/// Later steps of the solver change the weights, but hardly the predictions.
const MOST_STEPS: usize = 40;

/// What every fit of one training has in common.
#[derive(Debug)]
pub(super) struct Setup {
    pub(super) recipe: Recipe,
    pub(super) splitter: Splitter,
    pub(super) columns: Columns,
    pub(super) target: Target,
    pub(super) mean_weight: f64,
    pub(super) seed: u64,
}

impl Setup {
    /// The features and labels of prepared `rows`.
    pub(super) fn labelled(&self, encoding: &TransformerChain, rows: &Data) -> Result<Labelled> {
        Ok(self.cached(&self.encoded(encoding, rows, None)?))
    }

    /// The columns that the learner reads, and then any `extra` one.
    pub(super) fn encoded(
        &self,
        encoding: &TransformerChain,
        rows: &Data,
        extra: Option<&str>,
    ) -> Result<Data> {
        Ok(encoding
            .for_scope(TransformerScope::TRAINING)
            .transform_columns(rows, self.columns.names().chain(extra))?)
    }

    pub(super) fn cached(&self, encoded: &Data) -> Labelled {
        Labelled::new(encoded, &self.columns, self.target.clone(), self.mean_weight)
    }
}

/// The settings of a model.
#[derive(Clone, Debug)]
pub(super) enum Choice {
    Batch {
        /// For each term, the variance at each level.
        variances: Vec<Vec<f64>>,
        /// How much stronger the penalties are than the training rows alone suggested.
        penalty: f64,
        pairs: Pairs,
    },
    Online(OnlineSettings),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct OnlineSettings {
    pub(super) passes: u32,
    pub(super) learning_rate: f32,
    /// What class scores must be multiplied by to be calibrated.
    pub(super) sharpness: f32,
}

impl Choice {
    pub(super) fn pairs(&self) -> Pairs {
        if let Self::Batch { pairs, .. } = self { pairs.clone() } else { Pairs::new(PAIRS) }
    }
}

enum State {
    Batch { solver: Box<Solver>, penalty: f64 },
    Online { online: Box<Online>, settings: OnlineSettings },
}

pub(super) struct Learning {
    pub(super) encoding: TransformerChain,
    /// The rows that the encoding was fitted on.
    pub(super) sample: Labelled,
    state: State,
}

impl Learning {
    /// Fits the encoding on prepared `rows`. No weight is learned yet.
    pub(super) fn start(setup: &Setup, choice: &Choice, rows: &Data) -> Result<Self> {
        let solving =
            if let Choice::Batch { .. } = choice { Solving::Batch } else { Solving::Online };
        let encoding =
            with_pairs(&setup.recipe.encoding(solving).fit(rows)?, &choice.pairs(), rows)?;
        let sample = setup.labelled(&encoding, rows)?;
        let state = match choice {
            Choice::Batch { variances, penalty, .. } => {
                let mut terms: Vec<Term> =
                    terms_of(&sample).into_iter().map(|(term, _)| term).collect();
                terms
                    .iter_mut()
                    .zip(variances)
                    .for_each(|(term, variances)| term.variances.clone_from(variances));
                State::Batch {
                    solver: Box::new(Solver::new(setup.target.objective(), terms)?),
                    penalty: *penalty,
                }
            }
            &Choice::Online(settings) => State::Online {
                online: Box::new(Online::new(&sample, settings.learning_rate, setup.seed)?),
                settings,
            },
        };
        Ok(Self { encoding, sample, state })
    }

    /// Learns from the rows that the encoding was fitted on.
    pub(super) fn learn_sample(&mut self) -> Result<()> {
        self.learn(&self.sample.clone(), Which::All)
    }

    /// Learns from the unmarked rows of data that the sample was drawn from.
    pub(super) fn learn_whole(&mut self, whole: &Labelled) -> Result<()> {
        // The sample's optimum is near that of the whole, and far cheaper to reach.
        if let State::Batch { .. } = self.state {
            self.learn_sample()?;
        }
        // More rows tell more about the penalties, unless the held-back rows have overruled such estimates.
        if let State::Batch { solver, penalty: 1.0 } = &mut self.state {
            return Ok(solver.adapt(&whole.in_order(Which::Unmarked), MOST_STEPS / 3)?);
        }
        self.learn(whole, Which::Unmarked)
    }

    /// Goes on to learn from the marked rows too.
    pub(super) fn learn_marked(&mut self, whole: &Labelled) -> Result<()> {
        match &mut self.state {
            State::Batch { .. } => self.learn(whole, Which::All),
            State::Online { online, .. } => online.pass(whole, Which::Marked),
        }
    }

    fn learn(&mut self, rows: &Labelled, which: Which) -> Result<()> {
        match &mut self.state {
            State::Batch { solver, .. } => Ok(solver.solve(&rows.in_order(which), MOST_STEPS)?),
            State::Online { online, settings } => {
                (0..settings.passes).try_for_each(|_| online.pass(rows, which))
            }
        }
    }

    pub(super) fn method(&self) -> Method {
        match self.state {
            State::Batch { ref solver, penalty } => {
                Method::Batch { passes: solver.passes() as u32, penalty }
            }
            State::Online { settings: OnlineSettings { passes, learning_rate, .. }, .. } => {
                Method::Online { passes, learning_rate }
            }
        }
    }

    /// The chain from prepared columns to predictions, as it stands.
    pub(super) fn chain(&self) -> Result<TransformerChain<Predictor>> {
        let (stack, sharpness) = match &self.state {
            State::Batch { solver, .. } => {
                (Stack::solved(self.sample.target.objective(), solver)?, 1.0)
            }
            State::Online { online, settings } => (online.stack.clone(), settings.sharpness),
        };
        Ok(self.encoding.clone().append(Predictor::new(&self.sample, stack, sharpness)?))
    }
}
