//! Makes some classes count for more than others.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::problem::{ClassProbabilities, ClassScores, Classification, Regression};
use crate::{Base, BaseMut, Error, Example, Layer, Problem, Reduction, Result};

/// Multiplies the importance of each example that is learned from by the weight of its class.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
#[doc(alias = "classweight")]
pub struct ClassWeights<P> {
    weights: BTreeMap<i64, f32>,
    #[serde(skip)]
    problem: PhantomData<P>,
}

impl<P: Classed> ClassWeights<P> {
    /// Gives these classes these weights, and the others 1. A number's class is its whole part.
    pub fn new(weights: impl IntoIterator<Item = (i64, f32)>) -> Self {
        Self { weights: weights.into_iter().collect(), problem: PhantomData }
    }
}

impl<P: Classed> Reduction for ClassWeights<P> {
    const NAME: &'static str = P::NAME;

    type Problem = P;
    type BaseProblem = P;

    fn check(&self, _: &dyn Layer) -> Result<()> {
        self.weights.values().try_for_each(|&weight| Error::check_size("weights", weight))
    }

    fn predict(
        &self,
        base: &mut Base<'_, P>,
        example: &P::Example<'_>,
        out: &mut P::Prediction,
    ) -> Result<()> {
        base.predict(example, 0, out)
    }

    fn test(
        &self,
        base: &mut Base<'_, P>,
        example: &P::Example<'_>,
        label: &P::Label,
        out: &mut P::Prediction,
    ) -> Result<()> {
        base.test(example, label, 0, out)
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, P>,
        example: &P::Example<'_>,
        label: &P::Label,
        out: &mut P::Prediction,
    ) -> Result<()> {
        let importance = example.importance * self.weights.get(&P::class(label)).unwrap_or(&1.0);
        base.learn(&example.with_importance(importance), label, 0, out)?;
        base.scratch.notes.importance.get_or_insert(importance);
        Ok(())
    }
}

/// A problem whose labels fall into classes.
pub trait Classed: for<'a> Problem<Example<'a> = Example<'a>> + Copy + Debug + Send + Sync {
    /// The name of [`ClassWeights`] on it.
    const NAME: &'static str;

    /// The class of a label.
    fn class(label: &Self::Label) -> i64;
}

macro_rules! classed {
    ($($problem:ty: $name:literal,)*) => {$(
        impl Classed for $problem {
            const NAME: &'static str = $name;

            fn class(label: &Self::Label) -> i64 {
                *label as i64
            }
        }
    )*};
}

classed! {
    Regression: "class_weights_on_numbers",
    Classification: "class_weights",
    ClassScores: "class_weights_on_scores",
    ClassProbabilities: "class_weights_on_probabilities",
}
