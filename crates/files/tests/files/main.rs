//! The crate as its users see it.

mod container;
mod input;
mod output;
mod parallel;
mod weights;
