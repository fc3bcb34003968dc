//! Estimates the cost of choices that were made elsewhere.

use serde::{Deserialize, Serialize};

use super::Feedback;
use crate::prediction::{Multiclass, Scalar};
use crate::problem::{Judgement, Regression};
use crate::{Base, BaseMut, Candidates, Error, Reduction, Result};

/// Repeats the action that an example names as its one candidate. Its loss estimates what that
/// action would have cost. For intervals, see [`off_policy`](crate::off_policy).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(alias = "eval")]
pub struct Judge {
    /// The number of actions.
    pub actions: u32,
    /// Whether it learns a guess at each action's cost, for a doubly robust estimate.
    pub doubly_robust: bool,
}

impl Reduction for Judge {
    const NAME: &'static str = "judge";
    const NOTES_LOSS: bool = true;

    type Problem = Judgement;
    type BaseProblem = Regression;

    /// The guesses are the second half, where Vowpal Wabbit has them.
    fn sub_problems(&self) -> usize {
        2 * self.actions as usize
    }

    fn predict(
        &self,
        _: &mut Base<'_, Regression>,
        example: &Candidates<'_>,
        out: &mut Multiclass,
    ) -> Result<()> {
        out.0 = *example.classes.first().ok_or(Error::NoActions)?;
        Error::check_class(out.0, self.actions)
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        candidates: &Candidates<'_>,
        logged: &Feedback,
        out: &mut Multiclass,
    ) -> Result<()> {
        logged.check(self.actions as usize)?;
        self.predict(&mut base.reading(), candidates, out)?;
        if !self.doubly_robust {
            return Ok(());
        }
        let (example, sub) = (&candidates.example, |action| (self.actions + action) as usize);
        let mut guess = Scalar::default();
        let weighted = example.with_importance(example.importance / logged.probability);
        base.learn(&weighted, &logged.cost, sub(logged.action), &mut guess)?;
        if out.0 != logged.action {
            base.reading().predict(example, sub(out.0), &mut guess)?;
        }
        base.scratch.notes.loss = Some(logged.estimate(out.0, guess.value));
        Ok(())
    }
}
