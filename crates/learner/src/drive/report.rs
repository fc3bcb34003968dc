//! Accounts for the loss of each example, and hands its prediction on.

use std::fmt;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::{Error, Loss, Notes, Problem, Result};

/// What became of one example.
pub struct Outcome<'a, P: Problem> {
    /// Its label, if it had one.
    pub label: Option<&'a P::Label>,
    /// The prediction, made before anything was learned from it.
    pub prediction: &'a P::Prediction,
    /// What the layers added to the prediction.
    pub notes: &'a Notes,
    /// Its importance.
    pub importance: f32,
    /// Its tag.
    pub tag: &'a [u8],
    /// How many features the base learner saw in it, with the crosses and the intercept.
    pub features: usize,
    /// Whether it was held out from learning.
    pub held_out: bool,
}

impl<P: Problem> fmt::Debug for Outcome<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcome").field("prediction", self.prediction).finish_non_exhaustive()
    }
}

/// Sums over examples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The number of examples.
    pub examples: u64,
    /// The number of their features.
    pub features: u64,
    /// The importance of all of them.
    pub importance: f64,
    /// The importance of those with a label.
    pub labelled_importance: f64,
    /// Their losses, each times its importance.
    pub loss: f64,
}

impl Tally {
    /// The loss for a unit of importance, or `None` if nothing had a label.
    pub fn average_loss(&self) -> Option<f64> {
        (self.labelled_importance > 0.0).then(|| self.loss / self.labelled_importance)
    }
}

/// The account of a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// The examples that were not held out, over all passes.
    pub seen: Tally,
    /// The examples that were held out in the current pass.
    pub held_out: Tally,
}

type Output<'a, P> = Box<dyn FnMut(&Outcome<'_, P>, &Totals) -> io::Result<()> + 'a>;

/// Where [`finish_example`](crate::Learner::finish_example) sends its results. The default only
/// keeps the totals.
pub struct Report<'a, P: Problem> {
    /// The account so far.
    pub totals: Totals,
    output: Option<Output<'a, P>>,
}

impl<'a, P: Problem> Report<'a, P> {
    /// A report that also shows each outcome to `output`, with the totals that include it.
    pub fn with_output(
        output: impl FnMut(&Outcome<'_, P>, &Totals) -> io::Result<()> + 'a,
    ) -> Self {
        Self { totals: Totals::default(), output: Some(Box::new(output)) }
    }

    /// A report that also writes a line for each example: its prediction, then any tag. The caller
    /// buffers and flushes `out`.
    pub fn writing_to(out: &'a mut impl Write) -> Self {
        Self::with_output(move |outcome, _| {
            let gap = if outcome.tag.is_empty() { "" } else { " " };
            write!(out, "{}{gap}", outcome.prediction)?;
            out.write_all(outcome.tag)?;
            writeln!(out)
        })
    }

    /// Accounts for an example. If it has a label, `loss` gives the loss for an importance of 1.
    ///
    /// # Errors
    ///
    /// If the importance is not valid, or `loss` or the output fails.
    pub fn record(
        &mut self,
        outcome: &Outcome<'_, P>,
        loss: impl FnOnce(&P::Label) -> Result<f32>,
    ) -> Result<()> {
        Error::check_importance(outcome.importance)?;
        let importance = f64::from(outcome.importance);
        let Totals { seen, held_out } = &mut self.totals;
        let tally = if outcome.held_out { held_out } else { seen };
        if let Some(label) = outcome.label {
            tally.loss += f64::from(loss(label)?) * importance;
            tally.labelled_importance += importance;
        }
        tally.examples += 1;
        tally.features += outcome.features as u64;
        tally.importance += importance;
        if let Some(output) = &mut self.output {
            output(outcome, &self.totals)?;
        }
        Ok(())
    }

    /// Accounts for an example by its problem's [stock loss](Problem::loss).
    ///
    /// # Errors
    ///
    /// As for [`record`](Self::record).
    pub fn record_stock(&mut self, outcome: &Outcome<'_, P>, base: Option<Loss>) -> Result<()> {
        self.record(outcome, |label| P::loss(label, outcome.prediction, base))
    }
}

impl<P: Problem> Default for Report<'_, P> {
    fn default() -> Self {
        Self { totals: Totals::default(), output: None }
    }
}

impl<P: Problem> fmt::Debug for Report<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").field("totals", &self.totals).finish_non_exhaustive()
    }
}
