//! One example's way through a model and into its report.

use crate::{Input, Model, Outcome, Problem, Report, Result, Stored};

/// What a model does with a labelled example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It learns from it.
    Learn,
    /// It only predicts it, and the label gives the loss.
    Test,
    /// The same, and the loss is accounted for apart.
    HoldOut,
}

impl Role {
    /// The role of an example in a session that may learn, and may hold it out.
    #[inline]
    pub fn new(learns: bool, held_out: bool) -> Self {
        match (held_out, learns) {
            (true, _) => Self::HoldOut,
            (false, true) => Self::Learn,
            (false, false) => Self::Test,
        }
    }
}

impl<P: Problem> Model<P> {
    /// Takes one example of a block, as a [`Session`](crate::Session) does, for a caller that works
    /// out its shape, label and role. Gives what became of it, which `report` then includes.
    ///
    /// # Errors
    ///
    /// If the example or the label is not valid, learning diverges, or the report's output fails.
    #[inline]
    pub fn take<'a, Label>(
        &'a mut self,
        stored: &'a Stored<'_, Label>,
        shape: &[u32],
        label: Option<&'a P::Label>,
        role: Role,
        report: &mut Report<'_, P>,
    ) -> Result<Outcome<'a, P>> {
        let example: P::Example<'_> = stored.example(shape);
        match label {
            Some(label) if role == Role::Learn => self.learn(&example, label)?,
            Some(label) => self.test(&example, label)?,
            None => self.predict_mut(&example)?,
        };
        let outcome = Outcome {
            label,
            prediction: self.prediction(),
            notes: self.notes(),
            importance: self.notes().importance.unwrap_or(example.importance()),
            tag: stored.header().tag,
            features: self.feature_count(),
            held_out: role == Role::HoldOut && label.is_some(),
        };
        self.stack().finish_example(&outcome, report)?;
        Ok(outcome)
    }
}
