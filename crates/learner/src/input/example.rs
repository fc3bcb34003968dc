//! The two kinds of example. Neither holds a label, and no learner can change one.

use crate::{Features, Lines, Loss};

/// A kind of example: [`Example`] or [`MultiExample`].
pub trait Input<'a>: Copy {
    /// What error messages call examples of this kind.
    const KIND: &'static str;

    /// Makes an example from its first line and the lines after it, as a block holds them.
    fn from_lines(first: Example<'a>, rest: Lines<'a>) -> Self;

    /// How many ordinary examples this one counts as.
    fn importance(&self) -> f32;
}

/// An example of a single line.
#[derive(Clone, Copy, Debug)]
pub struct Example<'a> {
    /// What is known about the example.
    pub features: Features<'a>,
    /// How many ordinary examples it counts as. Default: 1. With 0, no weight changes.
    pub importance: f32,
    /// A value that is added to the raw score, so that the weights learn the rest. Default: 0.
    #[doc(alias = "base", alias = "initial")]
    pub offset: f32,
    /// How a reduction wants the base to treat it. Default: as any other.
    pub overrides: &'a Overrides,
}

impl<'a> Example<'a> {
    /// An example of importance 1, with no offset.
    #[inline]
    pub fn new(features: Features<'a>) -> Self {
        Self { features, importance: 1.0, offset: 0.0, overrides: &Overrides::NONE }
    }

    /// The same example with another importance.
    #[inline]
    pub fn with_importance(self, importance: f32) -> Self {
        Self { importance, ..self }
    }

    /// The same example with another offset.
    #[inline]
    pub fn with_offset(self, offset: f32) -> Self {
        Self { offset, ..self }
    }

    /// The same example, treated in another way.
    #[inline]
    pub fn with_overrides(self, overrides: &'a Overrides) -> Self {
        Self { overrides, ..self }
    }

    /// The same example, with `extra` after its own features.
    #[inline]
    pub fn extended_by(&'a self, extra: &'a Features<'a>) -> Self {
        Self { features: self.features.extended_by(extra), ..*self }
    }
}

impl<'a> Input<'a> for Example<'a> {
    const KIND: &'static str = "single";

    #[inline]
    fn from_lines(first: Self, _: Lines<'a>) -> Self {
        first
    }

    #[inline]
    fn importance(&self) -> f32 {
        self.importance
    }
}

/// Settings of the base learner that a reduction replaces for one call, as a hidden layer does
/// whose units have a loss and a range of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Overrides {
    /// Another loss. Default: none.
    pub loss: Option<Loss>,
    /// Another lowest and highest score. The label then leaves the learner's own range alone.
    /// Default: none.
    pub clip: Option<(f32, f32)>,
    /// Whether to leave the intercept out. Default: `false`.
    pub no_intercept: bool,
}

impl Overrides {
    /// Nothing is replaced.
    pub const NONE: Self = Self { loss: None, clip: None, no_intercept: false };
}

/// An example of several lines: a shared context and its actions.
///
/// A reduction scores an action as `shared.extended_by(&action)`, which copies neither.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "multi_ex")]
pub struct MultiExample<'a> {
    /// The context, which may have no features, with the importance of the whole.
    pub shared: Example<'a>,
    /// The features of each action.
    pub actions: Lines<'a>,
}

impl<'a> Input<'a> for MultiExample<'a> {
    const KIND: &'static str = "multi-line";

    fn from_lines(shared: Example<'a>, actions: Lines<'a>) -> Self {
        Self { shared, actions }
    }

    fn importance(&self) -> f32 {
        self.shared.importance
    }
}
