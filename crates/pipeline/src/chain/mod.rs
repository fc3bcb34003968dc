//! Steps joined end to end. A chain is no step itself, so chains cannot nest.

mod estimators;
mod fit;
mod labels;
mod loaders;
mod saving;
mod scope;
mod transformers;

pub use self::estimators::{EstimatorChain, IntoEstimatorChain};
pub(crate) use self::fit::fit_alone;
pub use self::loaders::{
    AfterLoader, CompositeDataLoader, CompositeLoaderEstimator, Loader, LoaderEstimator,
    TrivialLoaderEstimator,
};
pub use self::saving::{Registry, to_json};
pub use self::scope::TransformerScope;
pub use self::transformers::{IntoTransformerChain, TransformerChain};
