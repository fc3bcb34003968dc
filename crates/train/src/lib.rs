//! Turns a table into a good model, with no settings.
//!
//! ```
//! use mlkit_train::{Files, Model, Trainer};
//!
//! let model = Trainer::new("late").fit(&Files::new(["samples/deliveries.csv"]))?;
//! println!("{:?}", model.summary().quality);
//!
//! let file = tempfile::NamedTempFile::new()?;
//! model.save(&file)?;
//!
//! let mut predictor = Model::open(&file)?.row_predictor()?;
//! let prediction = predictor.predict(&[
//!     ("shipped", "2024-12-20".into()),
//!     ("carrier", "road".into()),
//!     ("distance_km", 1400.into()),
//!     ("weight_kg", 3.5.into()),
//!     ("note", "address is incomplete".into()),
//! ])?;
//! assert_eq!(prediction.class(), Some("yes"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Trainer`] builds a chain from the data, and [`Model`] predicts, evaluates and explains. To put
//! the learner in a chain of your own, see [`step`]. The feature `stream` adds the module `shards`,
//! which reads tar shards as a table and filters them with a model.
//!
//! Invariant: nothing here prints, or parses a flag.

mod auto;
mod error;
mod files;
mod model;
mod pairs;
pub mod parts;
mod prepare;
mod report;
#[cfg(feature = "stream")]
pub mod shards;
pub mod step;

pub use auto::{ColumnType, Holdout, Progress, Task, Trainer};
pub use error::{Error, Result};
pub use files::Files;
pub use model::{
    CalibrationPoint, ClassCount, ColumnSummary, CsvOptions, Effect, EffectPoint, Explanation,
    LeftOut, Measure, Method, Model, Prediction, Predictions, Quality, Role, RowPredictor, Summary,
};
pub use prepare::DateOrder;
