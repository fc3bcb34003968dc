//! Training on rows that come in parts: over a cluster, or over time.
//!
//! Nothing here moves data. Each step takes the rows at hand, and gives something that merges.
//!
//! 1. Each part takes a [`Census`] of its labels, and these are merged.
//! 2. One machine trains on a uniform sample. That settles the columns, bins and pairs.
//! 3. In each round, every part's [`Refinement`] goes on from those weights, and these are merged.
//!
//! ```
//! use mlkit_train::parts::{Census, Refinement};
//! use mlkit_train::{Files, Trainer};
//!
//! let (trainer, part) = (Trainer::new("late"), Files::new(["samples/deliveries.csv"]));
//! let mut census = Census::of(&trainer, &part, 0)?;
//! census.merge(&Census::of(&trainer, &part, 0)?);
//!
//! let start = Refinement::of(&trainer.with_census(census.clone()).fit(&part)?)?;
//! let (mut first, mut second) = (start.clone(), start.clone());
//! first.learn(&part)?;
//! second.learn(&part)?;
//! first.merge_since(&second, &start)?;
//! assert_eq!(first.model()?.summary().rows, census.rows());
//! # Ok::<(), mlkit_train::Error>(())
//! ```

mod refinement;

pub use self::refinement::Refinement;
pub use crate::auto::Census;
