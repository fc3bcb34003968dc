//! What a learner solves: a kind of example, a type of label and a type of prediction.

use crate::prediction::{Multiclass, MulticlassProbs, Prediction, Scalar, Scalars};
use crate::{Error, Example, Input, Loss, Result};

/// The types that a learner takes and gives. Layers fit together when their problems are equal.
pub trait Problem: Sized + 'static {
    /// [`Example`] or [`MultiExample`](crate::MultiExample).
    type Example<'a>: Input<'a>;
    /// What the learner is told about an example.
    type Label: Send + Sync + 'static;
    /// What it says about one.
    type Prediction: Prediction;

    /// What error messages call labels of this type.
    const LABEL: &'static str;

    /// The stock loss of a prediction, for an importance of 1. `base` is the base learner's loss.
    ///
    /// # Errors
    ///
    /// If the label makes no sense.
    fn loss(label: &Self::Label, prediction: &Self::Prediction, base: Option<Loss>) -> Result<f32>;
}

pub(crate) fn describe<P: Problem>() -> String {
    let (examples, predictions) = (P::Example::KIND, P::Prediction::KIND);
    format!("{examples} examples, {} labels and {predictions} predictions", P::LABEL)
}

/// Predicts a number from a numeric label. The stock loss is the base learner's.
#[derive(Clone, Copy, Debug)]
pub enum Regression {}

impl Problem for Regression {
    type Example<'a> = Example<'a>;
    type Label = f32;
    type Prediction = Scalar;

    const LABEL: &'static str = "simple";

    fn loss(&label: &f32, prediction: &Scalar, base: Option<Loss>) -> Result<f32> {
        let loss = base.unwrap_or(Loss::Squared);
        Ok(loss.value(prediction.clipped, loss.read_label(label)?))
    }
}

/// Predicts a class. The stock loss is 1 for a wrong class.
#[derive(Clone, Copy, Debug)]
pub enum Classification {}

impl Problem for Classification {
    type Example<'a> = Example<'a>;
    type Label = u32;
    type Prediction = Multiclass;

    const LABEL: &'static str = "multiclass";

    fn loss(&label: &u32, prediction: &Multiclass, _: Option<Loss>) -> Result<f32> {
        Ok(f32::from(label != prediction.0))
    }
}

/// Predicts a score for each class. The stock loss is 1 for a wrong class.
#[derive(Clone, Copy, Debug)]
pub enum ClassScores {}

impl Problem for ClassScores {
    type Example<'a> = Example<'a>;
    type Label = u32;
    type Prediction = Scalars;

    const LABEL: &'static str = Classification::LABEL;

    fn loss(label: &u32, prediction: &Scalars, base: Option<Loss>) -> Result<f32> {
        Classification::loss(label, &Multiclass(prediction.class), base)
    }
}

/// Predicts a probability for each class. The stock loss is 1 for a wrong class.
#[derive(Clone, Copy, Debug)]
pub enum ClassProbabilities {}

impl Problem for ClassProbabilities {
    type Example<'a> = Example<'a>;
    type Label = u32;
    type Prediction = MulticlassProbs;

    const LABEL: &'static str = Classification::LABEL;

    fn loss(label: &u32, prediction: &MulticlassProbs, base: Option<Loss>) -> Result<f32> {
        Classification::loss(label, &Multiclass(prediction.class), base)
    }
}

/// What it costs to predict a class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassCost {
    /// The class.
    pub class: u32,
    /// Its cost; lower is better.
    pub cost: f32,
}

/// Predicts the cheapest class. The stock loss is what the prediction costs beyond the cheapest.
#[derive(Clone, Copy, Debug)]
pub enum CostSensitive {}

impl Problem for CostSensitive {
    type Example<'a> = Example<'a>;
    type Label = Vec<ClassCost>;
    type Prediction = Multiclass;

    const LABEL: &'static str = "cost-sensitive";

    fn loss(
        costs: &Vec<ClassCost>,
        &Multiclass(class): &Multiclass,
        _: Option<Loss>,
    ) -> Result<f32> {
        let chosen = costs.iter().find(|entry| entry.class == class);
        let chosen = chosen.ok_or(Error::NoCost { class })?.cost;
        Ok(chosen - costs.iter().fold(chosen, |least, entry| least.min(entry.cost)))
    }
}
