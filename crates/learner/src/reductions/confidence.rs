//! How sure the base is of a score's sign.

use serde::{Deserialize, Serialize};

use crate::prediction::Scalar;
use crate::problem::Regression;
use crate::{Base, BaseMut, Example, Reduction, Result};

/// Predicts as its base does, and [notes](crate::Notes::confidence) the score's distance from 0
/// over its [sensitivity](crate::Layer::sensitivity). That needs the model's training state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Confidence {
    /// Whether the sensitivity is the one after learning from the example. Default: `false`.
    pub after_learning: bool,
}

impl Confidence {
    /// As in Vowpal Wabbit, the sensitivity before learning is the one at the score 0.
    fn sensitivity_to(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        score: f32,
        label: f32,
    ) -> Result<f32> {
        base.sensitivity(example, if self.after_learning { score } else { 0.0 }, label, 0)
    }
}

impl Reduction for Confidence {
    const NAME: &'static str = "confidence";

    type Problem = Regression;
    type BaseProblem = Regression;

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalar,
    ) -> Result<()> {
        base.predict(example, 0, out)?;
        let other_class = if out.clipped > 0.0 { -1.0 } else { 1.0 };
        let sensitivity = base.sensitivity(example, out.clipped, other_class, 0)?;
        base.scratch.notes.confidence = Some(out.clipped.abs() / sensitivity);
        Ok(())
    }

    fn test(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        &label: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        base.predict(example, 0, out)?;
        let sensitivity = self.sensitivity_to(base, example, out.clipped, label)?;
        base.scratch.notes.confidence = Some(out.clipped.abs() / sensitivity);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        &label: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        let mut sensitivity = self.sensitivity_to(&mut base.reading(), example, 0.0, label)?;
        base.learn(example, &label, 0, out)?;
        if self.after_learning {
            sensitivity = self.sensitivity_to(&mut base.reading(), example, out.clipped, label)?;
        }
        base.scratch.notes.confidence = Some(out.clipped.abs() / sensitivity);
        Ok(())
    }
}
