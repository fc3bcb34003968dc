use mlkit_learner::batch::Objective;
use mlkit_learner::{Clip, LinearSettings, Loss, UpdateRule};
use mlkit_pipeline::{Estimator, Fitting, Layout, Part, Plan, Shape, StepError};

use super::{Columns, Labelled, Predictor, Stack, Target, Which};
use crate::{Error, Result, Task};

/// The most weights that the classes may have between them. Each takes 8 bytes while it learns.
pub(crate) const MOST_WEIGHTS: usize = 1 << 29;

/// Trains a linear model with the online update: a fixed count of passes, each newly shuffled.
///
/// The rows are cached, and spill to disk past the usual budget. A regression label is standardised.
/// Features should have values of about 1.
#[derive(Clone, Debug)]
#[must_use]
pub struct OnlineTrainer {
    columns: Columns,
    passes: u32,
    learning_rate: f32,
    seed: u64,
}

impl OnlineTrainer {
    /// Learns the keys in `label`, by logistic regression: one against all, for over two classes.
    pub fn classify(features: impl Into<String>, label: impl Into<String>) -> Self {
        Self::new(Columns::new(Task::Classification, features, label))
    }

    /// Learns the numbers in `label`, by least squares.
    pub fn regress(features: impl Into<String>, label: impl Into<String>) -> Self {
        Self::new(Columns::new(Task::Regression, features, label))
    }

    fn new(columns: Columns) -> Self {
        Self { columns, passes: 1, learning_rate: 0.5, seed: 0 }
    }

    /// Has each row count in proportion to a column of numbers.
    pub fn weight(mut self, column: impl Into<String>) -> Self {
        self.columns.weight = Some(column.into());
        self
    }

    /// The count of passes. The default is 1.
    pub fn passes(self, passes: u32) -> Self {
        Self { passes, ..self }
    }

    /// The rate of the adaptive update. The default is 0.5.
    pub fn learning_rate(self, learning_rate: f32) -> Self {
        Self { learning_rate, ..self }
    }

    /// The seed of the shuffles. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Estimator for OnlineTrainer {
    type Transformer = Predictor;

    fn name(&self) -> &str {
        "online trainer"
    }

    fn plan(&self) -> Plan {
        self.columns.plan(&[])
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Predictor>, StepError> {
        Ok(Fitting::passes(|data| {
            let labelled = Labelled::measure(data, &self.columns)?;
            let mut online = Online::new(&labelled, self.learning_rate, self.seed)?;
            (0..self.passes).try_for_each(|_| online.pass(&labelled, Which::All))?;
            Ok(Predictor::new(&labelled, online.stack, 1.0)?)
        }))
    }
}

/// The size of a table with a weight for each feature and the intercept, in each of a target's scores.
pub(super) fn table_bits(features: usize, target: &Target) -> Result<u32> {
    let classes = target.objective().outputs();
    if features.saturating_mul(classes) > MOST_WEIGHTS {
        return Err(Error::TooManyWeights { classes, features, limit: MOST_WEIGHTS });
    }
    Ok(LinearSettings::bits_for(features + 1, classes))
}

/// The settings of the update, for features whose values are about 1.
pub(super) fn settings(
    features: usize,
    target: &Target,
    learning_rate: f32,
) -> Result<LinearSettings> {
    Ok(LinearSettings {
        bits: table_bits(features, target)?,
        intercept: Some(features as u32),
        loss: if target.objective() == Objective::Squared { Loss::Squared } else { Loss::Logistic },
        clip: Clip::Off,
        learning_rate,
        ..LinearSettings::with_rule(UpdateRule {
            adaptive: true,
            normalized: false,
            invariant: true,
        })
    })
}

/// The online learner, between two passes.
#[derive(Clone, Debug)]
pub(crate) struct Online {
    pub(crate) stack: Stack,
    seeds: fastrand::Rng,
}

impl Online {
    pub(crate) fn new(labelled: &Labelled, learning_rate: f32, seed: u64) -> Result<Self> {
        let (objective, features) = (labelled.target.objective(), labelled.features.size);
        let settings = settings(features, &labelled.target, learning_rate)?;
        // Without this, the first row of a rare feature would set its weight at a stroke. The
        // features of texts are smaller than others, and so are their gradients.
        let is_text = |part: &Part| part.layout == Layout::Free && part.size > 1;
        let damping = if labelled.features.parts.iter().all(is_text) { 0.01 } else { 0.1 };
        let mut stack = Stack::new(objective, settings)?;
        stack.damp(features + 1, damping)?;
        Ok(Self { stack, seeds: fastrand::Rng::with_seed(seed) })
    }

    pub(crate) fn pass(&mut self, labelled: &Labelled, which: Which) -> Result<()> {
        self.stack.pass(labelled, which, self.seeds.u64(..))
    }
}

impl Stack {
    pub(crate) fn pass(&mut self, labelled: &Labelled, which: Which, seed: u64) -> Result<()> {
        let rows = labelled.shuffled(which, seed);
        rows.try_for_each_block_with_sets(|block, sets| Ok(self.learn(block, sets)?))
    }
}
