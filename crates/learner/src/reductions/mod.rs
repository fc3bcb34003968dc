//! The stock reductions, one a file, written against the public traits.

mod binary;
mod one_against_all;

pub use binary::Binary;
pub use one_against_all::{ClassOutput, OneAgainstAll};
