//! Chains and their steps, as users see them.

mod append;
mod cache;
mod fitting;
mod rows;
mod saving;
mod scopes;
mod steps;
mod support;
