//! Typed chains.

mod chain;
mod data;
mod error;
pub mod metrics;
mod run;
mod shape;
pub mod split;
mod step;
pub mod steps;
pub mod table;

pub use chain::{
    AfterLoader, CompositeDataLoader, CompositeLoaderEstimator, EstimatorChain, IntoEstimatorChain,
    IntoTransformerChain, Loader, LoaderEstimator, Registry, TransformerChain, TransformerScope,
    TrivialLoaderEstimator, to_json,
};
pub use data::{
    Batches, Cache, DEFAULT_CACHE_BUDGET, Data, Scan, Source, Task, Tasks, task, vectors,
};
pub use error::{Error, Result, StepError};
pub use run::{Row, RowMapper};
pub use shape::{Column, Detail, Kind, Layout, Part, Shape};
pub use step::{
    Accept, ColumnWriter, Estimator, FeatureRows, Features, Fitting, Output, Plan, Rows,
    Transformer, Value, with_rows,
};

/// The traits whose methods join, fit and run steps.
pub mod prelude {
    pub use crate::{
        Estimator, IntoEstimatorChain, IntoTransformerChain, Loader, LoaderEstimator, Transformer,
    };
}
