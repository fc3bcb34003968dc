//! A prediction of any kind, numbered as the data is.

use mlkit_learner::prediction::ActionValue;

/// What a model says of an example. Classes have the data's numbers, and named ones count from 1.
/// The lines of a bandit's event, and the actions in a distribution, count from 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// A number.
    Scalar(f32),
    /// A score or a probability for each class, or for each line of an event.
    Scalars(Vec<f32>),
    /// Actions or lines with their scores, best first.
    ActionScores(Vec<ActionValue>),
    /// Actions or classes with their probabilities.
    ActionProbs(Vec<ActionValue>),
    /// A class, a line's id, or one of a fixed number of actions, counted from 1.
    Multiclass(u32),
    /// Any number of classes.
    Multilabels(Vec<u32>),
    /// The probability of the label 1.
    Prob(f32),
    /// The probability of each class. They add up to 1.
    MulticlassProbs(Vec<f32>),
    /// The distribution of each slot, whose first action is the one that fills it.
    DecisionProbs(Vec<Vec<ActionValue>>),
}
