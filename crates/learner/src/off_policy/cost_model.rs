//! Guesses the cost of each action from the events before.

use crate::bandit::Feedback;
use crate::prediction::ActionScores;
use crate::{Model, Problem, Result};

/// Learns from a log as it goes by. Each event's guesses come from earlier events alone, so the
/// doubly robust estimate stays unbiased with no second reading.
#[derive(Debug)]
pub struct CostModel<P: Problem> {
    model: Model<P>,
    guesses: Vec<f32>,
    /// The lowest and the highest cost so far.
    range: Option<(f32, f32)>,
}

impl<P: Problem<Label = Feedback, Prediction = ActionScores>> CostModel<P> {
    /// Guesses by a ranking whose scores are costs, such as the default
    /// [`CostEstimator`](crate::bandit::CostEstimator)'s under the squared loss.
    pub fn new(model: Model<P>) -> Self {
        Self { model, guesses: Vec::new(), range: None }
    }

    /// Gives a guess for each action, and then learns from the event.
    ///
    /// # Errors
    ///
    /// If the event or the feedback is not valid.
    pub fn guess_and_learn(&mut self, event: &P::Example<'_>, logged: &Feedback) -> Result<&[f32]> {
        let (ranking, (low, high)) =
            (self.model.learn(event, logged)?, self.range.unwrap_or_default());
        self.guesses.resize(ranking.0.len(), 0.0);
        ranking
            .0
            .iter()
            .for_each(|each| self.guesses[each.action as usize] = each.value.clamp(low, high));
        let (low, high) = self.range.unwrap_or((logged.cost, logged.cost));
        self.range = Some((low.min(logged.cost), high.max(logged.cost)));
        Ok(&self.guesses)
    }
}
