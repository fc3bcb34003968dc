//! What a learner solves: a kind of example, a type of label and a type of prediction.

use crate::bandit::Feedback;
use crate::prediction::{
    ActionProbs, ActionScores, DecisionProbs, Multiclass, MulticlassProbs, Multilabels, Prediction,
    Prob, Scalar, Scalars,
};
use crate::{Candidates, Error, Example, Input, Loss, MultiExample, Result, SlotExample};

/// The types that a learner takes and gives. Layers fit together when their problems are equal.
pub trait Problem: Sized + 'static {
    /// [`Example`], [`Candidates`], [`MultiExample`] or [`SlotExample`].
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

macro_rules! problems {
    ($(
        $(#[$doc:meta])*
        $name:ident: $example:ident, $label:ty as $kind:literal => $prediction:ty,
        |$given:pat_param, $made:pat_param, $base:pat_param| $loss:expr;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl Problem for $name {
            type Example<'a> = $example<'a>;
            type Label = $label;
            type Prediction = $prediction;

            const LABEL: &'static str = $kind;

            #[inline]
            fn loss($given: &$label, $made: &$prediction, $base: Option<Loss>) -> Result<f32> {
                Ok($loss)
            }
        }
    )*};
}

problems! {
    /// Predicts a number from a numeric label. The stock loss is the base learner's.
    Regression: Example, f32 as "simple" => Scalar, |&label, made, base| {
        let loss = base.unwrap_or(Loss::Squared);
        loss.value(made.clipped, loss.read_label(label)?)
    };

    /// Predicts the probability of the label 1, against -1 or 0. The stock loss is the log loss.
    BinaryProbability: Example, f32 as "simple" => Prob, |&label, &Prob(one), _| {
        let right = if Loss::read_sign(label)? > 0.0 { one } else { 1.0 - one };
        -right.max(f32::MIN_POSITIVE).ln()
    };

    /// Predicts a class. The stock loss is 1 for a wrong class.
    Classification: Example, u32 as "multiclass" => Multiclass,
    |&label, made, _| f32::from(label != made.0);

    /// Predicts a score for each class. The stock loss is 1 for a wrong class.
    ClassScores: Example, u32 as "multiclass" => Scalars,
    |&label, made, _| f32::from(label != made.class);

    /// Predicts a probability for each class. The stock loss is 1 for a wrong class.
    ClassProbabilities: Example, u32 as "multiclass" => MulticlassProbs,
    |&label, made, _| f32::from(label != made.class);

    /// Predicts the cheapest class. The stock loss is what that costs beyond the cheapest.
    CostSensitive: Candidates, Vec<ClassCost> as "cost-sensitive" => Multiclass, |costs, made, _| {
        let chosen = ClassCost::find(costs, made.0)?;
        chosen - costs.iter().fold(chosen, |least, each| least.min(each.cost))
    };

    /// Predicts any number of classes. The stock loss counts those that are missed or wrong.
    LabelSet: Example, Vec<u32> as "multilabel" => Multilabels,
    |label, made, _| mismatches(label, made.0.iter().copied());

    /// Predicts of each class the probability that an example has it. The stock loss is that of
    /// the classes over 0.5, as a [`LabelSet`].
    LabelProbabilities: Example, Vec<u32> as "multilabel" => Scalars, |label, made, _| {
        mismatches(label, (0..).zip(&made.scores).filter(|each| *each.1 > 0.5).map(|each| each.0))
    };

    /// Predicts a few classes, each with its probability. The stock loss is as for a [`LabelSet`].
    LikelyLabels: Example, Vec<u32> as "multilabel" => ActionProbs,
    |label, made, _| mismatches(label, made.0.iter().map(|each| each.action));

    /// Ranks actions that each have a cost. The stock loss is the first one's.
    ActionCosts: MultiExample, Vec<f32> as "cost-sensitive" => ActionScores,
    |costs, made, base| ActionChoice::loss(costs, &Multiclass(made.best()?), base)?;

    /// Picks one of actions that each have a cost. The stock loss is that cost.
    ActionChoice: MultiExample, Vec<f32> as "cost-sensitive" => Multiclass,
    |costs, &Multiclass(class), _| *costs.get(class as usize).ok_or(Error::NoCost { class })?;

    /// Picks the highest of actions that may each have a label. The stock loss is 0.
    Selection: MultiExample, Vec<Option<Target>> as "simple" => ActionScores, |_, _, _| 0.0;

    /// Ranks actions by what one of them cost. The stock loss estimates the first one's cost.
    Ranking: MultiExample, Feedback as "bandit" => ActionScores, |logged, made, _| {
        logged.check(made.0.len())?;
        logged.estimate(made.best()?, 0.0)
    };

    /// Gives each action a probability. The stock loss estimates the cost of drawing one.
    Exploration: MultiExample, Feedback as "bandit" => ActionProbs, |logged, made, _| {
        logged.check(made.0.len())?;
        logged.estimate(logged.action, 0.0) * made.of(logged.action)
    };

    /// [`Ranking`], of actions that have no features.
    FixedRanking: Example, Feedback as "bandit" => ActionScores,
    |logged, made, base| Ranking::loss(logged, made, base)?;

    /// [`Exploration`], of actions that have no features.
    FixedExploration: Example, Feedback as "bandit" => ActionProbs,
    |logged, made, base| Exploration::loss(logged, made, base)?;

    /// Repeats an example's one candidate. The stock loss estimates its cost.
    Judgement: Candidates, Feedback as "bandit" => Multiclass, |logged, made, _| {
        logged.check(usize::MAX)?;
        logged.estimate(made.0, 0.0)
    };

    /// Fills slots with actions. The stock loss estimates the cost of all of them.
    Decisions: SlotExample, Vec<Option<Feedback>> as "slot" => DecisionProbs,
    |outcomes, made, _| Self::slot_losses(outcomes, made).sum();
}

impl Decisions {
    /// Each slot's estimated cost, times the probability of the action that filled it.
    pub fn slot_losses(
        outcomes: &[Option<Feedback>],
        made: &DecisionProbs,
    ) -> impl Iterator<Item = f32> {
        outcomes.iter().zip(&made.0).map(|(logged, distribution)| {
            let pair = logged.zip(distribution.0.first());
            pair.map_or(0.0, |(logged, chosen)| logged.estimate(chosen.action, 0.0) * chosen.value)
        })
    }
}

impl ActionScores {
    /// The first action.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn best(&self) -> Result<u32> {
        self.0.first().map(|best| best.action).ok_or(Error::NoActions)
    }
}

fn mismatches(label: &[u32], made: impl Iterator<Item = u32>) -> f32 {
    made.fold(
        label.len() as f32,
        |count, class| if label.contains(&class) { count - 1.0 } else { count + 1.0 },
    )
}

/// What it costs to predict a class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassCost {
    /// The class.
    pub class: u32,
    /// Its cost; lower is better.
    pub cost: f32,
}

impl ClassCost {
    pub(crate) fn find(costs: &[Self], class: u32) -> Result<f32> {
        costs
            .iter()
            .find(|each| each.class == class)
            .map(|each| each.cost)
            .ok_or(Error::NoCost { class })
    }
}

/// The label of one action of a [`Selection`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// The number to predict.
    pub label: f32,
    /// See [`Example::importance`].
    pub importance: f32,
    /// See [`Example::offset`].
    pub offset: f32,
}
