//! Contextual bandits: choose one of several actions, and learn from what it alone cost.
//!
//! A [`CostEstimator`] ranks the actions, and an [`Explorer`] on it gives each a probability.
//!
//! ```
//! use mlkit_learner::bandit::{CostEstimator, EpsilonGreedy};
//! use mlkit_learner::{Crosses, FeatureBuffer, Learner, Linear, LinearSettings, Model, MultiExample};
//!
//! let linear = Linear::new(LinearSettings { crosses: Crosses::new(["ua"]), ..Default::default() })?;
//! let mut model = Model::new(linear.then(CostEstimator::default())?.then(EpsilonGreedy::new(0.2))?);
//!
//! let mut adverts = FeatureBuffer::default();
//! for advert in ["skis", "fans"] {
//!     adverts.namespace("advert").word(advert);
//!     adverts.end_line();
//! }
//! let mut clicks = 0;
//! for (city, liked) in [("Oslo", 0), ("Lima", 1)].repeat(500) {
//!     let mut user = FeatureBuffer::default();
//!     user.namespace("user").category("city", city);
//!     let event = MultiExample::new(user.features(), adverts.lines());
//!
//!     let choice = model.choose(&event)?;
//!     let clicked = choice.action == liked;
//!     model.learn(&event, &choice.with_reward(f32::from(clicked)))?;
//!     clicks += u32::from(clicked);
//! }
//! assert!(clicks > 850);
//! # Ok::<(), mlkit_learner::Error>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | Explore | [`EpsilonGreedy`], [`ExploreFirst`], [`Softmax`], [`Bag`], [`Cover`], [`SquareCb`], [`RegCb`] |
//! | Choose among actions that have no features | [`FixedActions`] |
//! | Fill several slots at once | [`ConditionalBandit`], [`Slates`] |
//! | Try a bandit on fully labelled data | [`Simulation`] |
//! | Tell from a log what a policy would have cost | [`off_policy`](crate::off_policy), [`Judge`] |

mod bag;
mod conditional;
mod cost_ranges;
mod cover;
mod distribution;
mod estimator;
mod explorer;
mod feedback;
mod first;
mod fixed_actions;
mod greedy;
mod judge;
mod reg_cb;
mod simulation;
mod slates;
mod softmax;
mod square_cb;

pub use bag::Bag;
pub use conditional::ConditionalBandit;
pub use cost_ranges::CostRanges;
pub use cover::Cover;
pub use estimator::{CostEstimator, Estimator};
pub use explorer::Explorer;
pub use feedback::{Choice, Feedback};
pub use first::ExploreFirst;
pub use fixed_actions::{FixedActions, OverFixedActions};
pub use greedy::EpsilonGreedy;
pub use judge::Judge;
pub use reg_cb::RegCb;
pub use simulation::{Simulated, Simulation};
pub use slates::Slates;
pub use softmax::Softmax;
pub use square_cb::SquareCb;
