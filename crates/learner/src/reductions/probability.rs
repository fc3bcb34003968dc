//! The probability of one of two classes.

use serde::{Deserialize, Serialize};

use crate::prediction::{Prob, Scalar};
use crate::problem::{BinaryProbability, Regression};
use crate::{Base, BaseMut, Error, Example, Layer, Link, Loss, Reduction, Result};

/// Predicts the probability of the class 1, against -1 or 0. Its base must have the logistic loss.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Probability;

impl Reduction for Probability {
    const NAME: &'static str = "probability";

    type Problem = BinaryProbability;
    type BaseProblem = Regression;

    fn check(&self, base: &dyn Layer) -> Result<()> {
        let loss = base.anatomy().loss;
        Error::check_setting(
            loss == Loss::Logistic,
            "loss",
            format_args!("{loss:?}"),
            "logistic for a probability",
        )
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Prob,
    ) -> Result<()> {
        let mut score = Scalar::default();
        base.predict(example, 0, &mut score)?;
        out.0 = Link::Logistic.value(score.clipped);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        label: &f32,
        out: &mut Prob,
    ) -> Result<()> {
        let mut score = Scalar::default();
        base.learn(example, label, 0, &mut score)?;
        out.0 = Link::Logistic.value(score.clipped);
        Ok(())
    }
}
