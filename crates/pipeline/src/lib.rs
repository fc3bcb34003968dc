//! Typed chains of steps over streams of Arrow batches.
//!
//! An [`Estimator`] holds a step's settings. Fitting it on [`Data`] gives a [`Transformer`], which
//! works on batches and on single rows, and can be saved.
//!
//! ```
//! use mlkit_pipeline::prelude::*;
//! use mlkit_pipeline::steps::{Concatenate, Impute, OneHot, Scale};
//! use mlkit_pipeline::table::{Input, Table};
//! use mlkit_pipeline::{Features, Registry, TransformerChain, Value};
//!
//! let input = Input::bytes("flats.csv", "area,town\n30,Ash\n,Elm\n90,Ash\n");
//! let flats = Table::new().fit(&input)?.load(&input)?;
//!
//! let chain = Impute::mean(["area"])
//!     .append(Scale::min_max(["area"]))
//!     .append(OneHot::new(["town"], "towns"))
//!     .append(Concatenate::new(["area", "towns"], "features"));
//! let fitted = chain.fit(&flats)?;
//! assert_eq!(fitted.transform(&flats)?.count()?, 3);
//!
//! let file = tempfile::NamedTempFile::new()?;
//! fitted.save(&file)?;
//! let mut mapper = TransformerChain::open(&file, &Registry::default())?.row_mapper(["features"])?;
//! let row = mapper.map_named(&[("town", "Elm".into()), ("area", Value::Missing)])?;
//! let features = Features { indices: &[0, 2], values: &[0.5, 1.0] };
//! assert_eq!(row.map(|row| row.get(0)), Some(Value::Features(features)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | Read CSV, JSON Lines or Parquet; use arrays in memory | [`table`], [`Data`] |
//! | Prepare columns and features | [`steps`] |
//! | Join steps; add a scope, a cache checkpoint or a callback | [`IntoEstimatorChain`] |
//! | Split, cross-validate and measure | [`split`], [`metrics`] |
//! | Write a step | [`Estimator`], [`Transformer`], [`Plan`], [`Registry`] |
//!
//! Invariant: nothing here knows a learner.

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
