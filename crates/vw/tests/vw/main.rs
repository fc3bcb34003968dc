//! The crate's tests, in one binary.

mod cache;
mod common;
mod faults;
mod flags;
mod models;
mod recorded;
mod text;
