//! The crate's tests, in one binary.

mod cache;
mod common;
mod events;
mod families;
mod faults;
mod flags;
mod models;
mod recorded;
mod text;
mod workspace;
