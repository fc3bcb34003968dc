//! Feeds blocks of examples to models, and keeps the account of their loss.
//!
//! Invariant: nothing here knows a file format. Parsing is the caller's function.

mod block;
mod driver;
mod report;
mod take;

pub use block::{Block, Header, Stored};
pub use driver::{Consumer, Driver, Holdout, Session};
pub use report::{Outcome, Report, Tally, Totals};
pub use take::Role;
