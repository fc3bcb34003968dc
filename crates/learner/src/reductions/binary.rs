//! Two classes, by the sign of a score.

use serde::{Deserialize, Serialize};

use crate::prediction::Scalar;
use crate::problem::Regression;
use crate::{Base, BaseMut, Example, Learner, Loss, Outcome, Reduction, Report, Result};

/// Predicts 1 where its base's score is positive and -1 elsewhere, and counts mistakes as its loss.
///
/// A label is 1 for one class, and -1 or 0 for the other.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Binary;

fn decide(prediction: &mut Scalar) {
    prediction.value = if prediction.clipped > 0.0 { 1.0 } else { -1.0 };
}

impl Reduction for Binary {
    const NAME: &'static str = "binary";

    type Problem = Regression;
    type BaseProblem = Regression;

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalar,
    ) -> Result<()> {
        base.predict(example, 0, out)?;
        decide(out);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        &label: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        base.learn(example, &Loss::read_sign(label)?, 0, out)?;
        decide(out);
        Ok(())
    }

    fn finish_example(
        &self,
        _: Option<&dyn Learner<Problem = Regression>>,
        _: Option<Loss>,
        outcome: &Outcome<'_, Regression>,
        report: &mut Report<'_, Regression>,
    ) -> Result<()> {
        report.record(outcome, |&label| {
            Ok(f32::from(Loss::read_sign(label)? != outcome.prediction.value))
        })
    }
}
