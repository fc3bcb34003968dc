//! Learners, the reductions that stand on them, and the models that whole stacks are.
//!
//! Invariant: nothing here knows how any layer learns.

mod base;
mod learner;
mod model;
mod reduction;
mod registry;
mod stacked;

pub use base::{Base, BaseMut};
pub use learner::{BaseLearner, Layer, Learner};
pub use model::{Model, Progress};
pub use reduction::Reduction;
pub use registry::{AnyStack, LayerSettings, Registry, StackSettings};
pub use stacked::Stacked;
