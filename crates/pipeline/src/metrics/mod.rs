//! Streaming measures of a model's quality, equal to scikit-learn's.
//!
//! An accumulator takes one row at a time, can be merged with another, and ends as a report. A
//! measure that the rows leave undefined, such as the AUC of one class, is `None` and never NaN.
//!
//! ```
//! use mlkit_pipeline::metrics::BinaryMetrics;
//!
//! let mut metrics = BinaryMetrics::new();
//! for (positive, probability) in [(false, 0.1), (false, 0.4), (true, 0.35), (true, 0.8)] {
//!     metrics.add(positive, probability)?;
//! }
//! let report = metrics.report();
//! assert_eq!((report.auc, report.recall), (Some(0.75), Some(0.5)));
//! # Ok::<(), mlkit_pipeline::Error>(())
//! ```

mod binary;
mod evaluator;
mod multiclass;
mod ranking;
mod regression;
mod tally;

pub use self::binary::{BinaryConfusion, BinaryMetrics, BinaryReport};
pub use self::evaluator::Evaluator;
pub use self::multiclass::{ClassReport, ConfusionCell, MulticlassMetrics, MulticlassReport};
pub use self::ranking::DEFAULT_SCORE_LIMIT;
pub use self::regression::{RegressionMetrics, RegressionReport};
