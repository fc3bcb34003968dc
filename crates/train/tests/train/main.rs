//! Training and its models, as users see them.

mod accuracy;
mod columns;
mod holdout;
mod labels;
mod scoring;
mod steps;
mod support;
