//! Pairs of columns whose joint effect is more than the sum of their own.
//!
//! Each column becomes an [`Axis`] of nested halves. A pair is then a grid of nested quarters, cut
//! finer only where rows lie, and a row gets the feature of the smallest cell that holds it.

mod axis;
mod grid;
mod rank;
mod step;

use mlkit_pipeline::Registry;

pub(crate) use self::axis::Axis;
pub(crate) use self::rank::{Candidates, Residuals};
pub(crate) use self::step::Pairs;

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with::<Pairs>(step::NAME)
}
