//! Estimates from a log what a policy would have cost, had it made the choices.
//!
//! An [`Evaluation`] takes each logged event with the policy's distribution for it. A
//! [`CostModel`] learns, as the log goes by, the guesses that a doubly robust estimate corrects.
//!
//! ```
//! use mlkit_learner::Random;
//! use mlkit_learner::off_policy::Evaluation;
//! use mlkit_learner::prediction::{ActionProbs, ActionValue};
//!
//! let policy = |first: f32| {
//!     ActionProbs(vec![ActionValue { action: 0, value: first }, ActionValue { action: 1, value: 1.0 - first }])
//! };
//! let (mut evaluation, mut random) = (Evaluation::default(), Random::new(1));
//! for _ in 0..2000 {
//!     let choice = policy(0.5).choose(&mut random)?;
//!     let logged = choice.with_cost([1.0, 3.0][choice.action as usize]);
//!     evaluation.add(&logged, 1.0, &policy(0.9), &[])?;
//! }
//! let estimate = evaluation.estimates(0.95)?.self_normalized;
//! assert!(estimate.low < 1.2 && 1.2 < estimate.high && estimate.high - estimate.low < 0.1);
//! # Ok::<(), mlkit_learner::Error>(())
//! ```

mod cost_model;
mod evaluation;
mod ratio;

pub use cost_model::CostModel;
pub use evaluation::{Estimates, Evaluation};
pub use ratio::Estimate;
