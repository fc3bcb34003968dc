//! Models that learn from one logged action.

use std::marker::PhantomData;

use mlkit_learner::bandit::Feedback;
use mlkit_learner::prediction::{ActionValue, Multiclass};
use mlkit_learner::problem::Judgement;
use mlkit_learner::{Outcome, Problem, Totals};

use super::lists::write_actions;
use super::{Admitted, Dialect, Made, amend, unsuitable};
use crate::report::{Log, end_line, write_whole};
use crate::{Answer, Bandit, Label, Strategy};

fn position(action: u32, actions: u32) -> Result<u32, String> {
    let outside =
        || format!("the action {action} is not among those offered, which are 1 to {actions}");
    action.checked_sub(1).filter(|&position| position < actions).ok_or_else(outside)
}

/// Counts the logged action from 0, if it is one of a fixed number, which the data counts from 1.
pub(crate) fn from_zero(logged: Feedback, actions: Option<u32>) -> Result<Feedback, String> {
    let action = actions.map_or(Ok(logged.action), |actions| position(logged.action, actions))?;
    Ok(Feedback { action, ..logged })
}

pub(super) struct Bandits<P> {
    bandit: Bandit,
    problem: PhantomData<P>,
}

impl<P> Bandits<P> {
    pub(super) fn new(bandit: Bandit) -> Self {
        Self { bandit, problem: PhantomData }
    }

    /// Vowpal Wabbit's optimistic RegCB gives each action that it may choose a 1, and its loss is
    /// larger by as much.
    fn scale(&self, actions: &[ActionValue]) -> f32 {
        let strategy = self.bandit.exploration.map(|exploration| exploration.strategy);
        if strategy != Some(Strategy::RegCb { optimistic: true }) {
            return 1.0;
        }
        actions.iter().filter(|each| each.value > 0.0).count() as f32
    }
}

impl<P: Problem<Label = Feedback, Prediction: AsRef<[ActionValue]>> + Send + Sync> Dialect
    for Bandits<P>
{
    type Problem = P;

    #[inline]
    fn admit(&mut self, label: &Label, _: &mut Log<'_>) -> Admitted<Self> {
        let &Label::Logged(logged) = label else { return unsuitable() };
        from_zero(logged, self.bandit.form.actions()).map(Some)
    }

    fn account(&mut self, outcome: &Outcome<'_, P>, totals: &mut Totals) -> f64 {
        let excess = self.scale(outcome.prediction.as_ref()) - 1.0;
        if let Some(logged) = outcome.label.filter(|_| excess > 0.0) {
            amend(
                outcome,
                totals,
                excess * P::loss(logged, outcome.prediction, None).unwrap_or_default(),
            );
        }
        0.0
    }

    fn write(&self, made: Made<'_, P::Prediction>, out: &mut Vec<u8>) {
        let actions = made.prediction.as_ref();
        if self.bandit.exploration.is_some() || self.bandit.ranks_all {
            let scale = self.scale(actions);
            write_actions(
                actions.iter().map(|each| ActionValue { value: each.value * scale, ..*each }),
                out,
            );
        } else {
            write_whole(actions[0].action, out);
        }
        end_line(made.tag, out);
        out.push(b'\n');
    }

    fn write_raw(&self, made: Made<'_, P::Prediction>, out: &mut Vec<u8>) {
        Self::new(Bandit { ranks_all: true, ..self.bandit }).write(made, out);
    }

    fn answer(&self, prediction: &P::Prediction) -> Answer {
        let actions = prediction.as_ref();
        match self.bandit {
            Bandit { exploration: Some(_), .. } => Answer::ActionProbs(actions.to_vec()),
            Bandit { form, ranks_all: false, .. } if form.actions().is_some() => {
                Answer::Multiclass(actions[0].action + 1)
            }
            _ => Answer::ActionScores(actions.to_vec()),
        }
    }
}

/// The lines name the policy's action.
pub(super) struct Judged {
    actions: u32,
    chosen: Option<u32>,
}

impl Judged {
    pub(super) fn new(actions: u32) -> Self {
        Self { actions, chosen: None }
    }
}

impl Dialect for Judged {
    type Problem = Judgement;

    fn start_example(&mut self, _: &[u32]) {
        self.chosen = None;
    }

    fn admit(&mut self, label: &Label, _: &mut Log<'_>) -> Admitted<Self> {
        let &Label::Judged(chosen, logged) = label else { return unsuitable() };
        self.chosen = Some(position(chosen, self.actions)?);
        from_zero(logged, Some(self.actions)).map(Some)
    }

    fn shape(&self) -> Option<&[u32]> {
        Some(self.chosen.as_slice())
    }

    fn write(&self, made: Made<'_, Multiclass>, out: &mut Vec<u8>) {
        write_whole(made.prediction.0 + 1, out);
        end_line(made.tag, out);
    }

    fn answer(&self, prediction: &Multiclass) -> Answer {
        Answer::Multiclass(prediction.0 + 1)
    }
}
