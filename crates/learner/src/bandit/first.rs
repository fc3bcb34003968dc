//! Any action at first, and then the best.

use serde::{Deserialize, Serialize};

use super::Explorer;
use super::distribution::{check_epsilon, raise_floor};
use crate::prediction::ActionValue;
use crate::problem::Ranking;
use crate::{Base, MultiExample, Result};

/// Chooses evenly until it has learned from so many events, and from then on the best action.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExploreFirst {
    events: u64,
    epsilon: f32,
    state: u64,
}

impl ExploreFirst {
    /// Explores for `events`, and afterwards gives each action at least its share of `epsilon`.
    pub fn new(events: u64, epsilon: f32) -> Self {
        Self { events, epsilon, state: 0 }
    }
}

impl Explorer for ExploreFirst {
    const KIND: &'static str = "explore_first";

    fn check_settings(&self) -> Result<()> {
        check_epsilon(self.epsilon)
    }

    fn explore(
        &self,
        _: &mut Base<'_, Ranking>,
        _: &MultiExample<'_>,
        actions: &mut [ActionValue],
    ) -> Result<()> {
        (0..).zip(&mut *actions).for_each(|(rank, each)| each.value = f32::from(rank == 0));
        raise_floor(actions, if self.state < self.events { 1.0 } else { self.epsilon }, true);
        Ok(())
    }

    fn events_mut(&mut self) -> Option<&mut u64> {
        Some(&mut self.state)
    }
}
