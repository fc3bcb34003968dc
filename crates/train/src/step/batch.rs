use mlkit_learner::batch::{Solver, Term};
use mlkit_pipeline::{Estimator, Fitting, Layout, Plan, Shape, StepError};

use super::{Columns, Labelled, Predictor, Stack, Which};
use crate::Task;

/// Among more numbers than this, most will be of no use, so each has a penalty of its own.
const MOST_POOLED: usize = 250;

/// Trains a linear model to its optimum, with penalties that it estimates from the rows.
///
/// Each column of categories, each level of nested bins and each text has a penalty of its own, and
/// plain numbers share one unless they are very many. The rows are cached, and spill to disk past the usual budget. A
/// regression label is standardised.
#[derive(Clone, Debug)]
#[must_use]
pub struct BatchTrainer {
    columns: Columns,
    steps: usize,
}

impl BatchTrainer {
    /// Learns the keys in `label`, by logistic regression: multinomial, for over two classes.
    pub fn classify(features: impl Into<String>, label: impl Into<String>) -> Self {
        Self::new(Columns::new(Task::Classification, features, label))
    }

    /// Learns the numbers in `label`, by least squares.
    pub fn regress(features: impl Into<String>, label: impl Into<String>) -> Self {
        Self::new(Columns::new(Task::Regression, features, label))
    }

    fn new(columns: Columns) -> Self {
        Self { columns, steps: 100 }
    }

    /// Has each row count in proportion to a column of numbers.
    pub fn weight(mut self, column: impl Into<String>) -> Self {
        self.columns.weight = Some(column.into());
        self
    }

    /// The most steps to take, each of which is a pass over the rows. The default is 100.
    pub fn max_steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }
}

impl Estimator for BatchTrainer {
    type Transformer = Predictor;

    fn name(&self) -> &str {
        "batch trainer"
    }

    fn plan(&self) -> Plan {
        self.columns.plan(&[])
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Predictor>, StepError> {
        Ok(Fitting::passes(|data| {
            let labelled = Labelled::measure(data, &self.columns)?;
            let objective = labelled.target.objective();
            let terms = terms_of(&labelled).into_iter().map(|(term, _)| term).collect();
            let mut solver = Solver::new(objective, terms)?;
            solver.adapt(&labelled.in_order(Which::All), self.steps)?;
            Ok(Predictor::new(&labelled, Stack::solved(objective, &solver)?, 1.0)?)
        }))
    }
}

/// The solver's terms for the features of some rows, with first guesses at their variances, and whether
/// each is nested.
pub(crate) fn terms_of(rows: &Labelled) -> Vec<(Term, bool)> {
    let is_number = |part: &mlkit_pipeline::Part| part.size == 1 && part.layout == Layout::Free;
    let are_pooled =
        rows.features.parts.iter().filter(|part| is_number(part)).count() <= MOST_POOLED;
    let runs = rows.features.parts.chunk_by(|a, b| are_pooled && is_number(a) && is_number(b));
    let terms = runs.map(|run| match &run[0].layout {
        Layout::Free if is_number(&run[0]) && !are_pooled => (Term::free(1, 0.01), false),
        Layout::Free if is_number(&run[0]) => {
            // Numbers are often correlated, which has their variance estimated too low, and the more
            // so among many classes.
            let floor = if rows.target.objective().outputs() > 1 { 0.5 } else { 0.1 };
            let least_variance = floor * (100.0 / run.len() as f64).min(1.0);
            (Term::free(run.len(), 1.0).at_least(least_variance), false)
        }
        Layout::Free => (Term::free(run[0].size, 2.0), false),
        Layout::OneOf => (Term::one_of(vec![None; run[0].size], 0.1), false),
        Layout::Nested(parents) => (Term::one_of(parents.clone(), 0.02), true),
    });
    terms.collect()
}
