//! Binds steps to columns once, then runs them on batches or on single rows.

mod batch;
mod graph;
mod program;
mod row;

pub(crate) use self::batch::view;
pub(crate) use self::graph::{Graph, SlotId};
pub use self::row::{Row, RowMapper};
