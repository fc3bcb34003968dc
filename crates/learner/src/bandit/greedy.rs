//! Mostly the best action, and sometimes any.

use serde::{Deserialize, Serialize};

use super::Explorer;
use super::distribution::{check_epsilon, leaders};
use crate::prediction::ActionValue;
use crate::problem::Ranking;
use crate::{Base, MultiExample, Result};

/// Spreads `epsilon` evenly over all actions, and gives the rest to the best.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EpsilonGreedy {
    /// From 0 to 1.
    pub epsilon: f32,
    /// Whether the first of several best actions takes their whole share.
    #[serde(default)]
    pub first_only: bool,
}

impl EpsilonGreedy {
    /// Explores with this probability. Actions that are tied for best share the rest.
    pub fn new(epsilon: f32) -> Self {
        Self { epsilon, first_only: false }
    }
}

impl Explorer for EpsilonGreedy {
    const KIND: &'static str = "epsilon_greedy";

    fn check_settings(&self) -> Result<()> {
        check_epsilon(self.epsilon)
    }

    fn explore(
        &self,
        _: &mut Base<'_, Ranking>,
        _: &MultiExample<'_>,
        actions: &mut [ActionValue],
    ) -> Result<()> {
        let (best, floor) =
            (leaders(actions, self.first_only).len(), self.epsilon / actions.len() as f32);
        actions[..best]
            .iter_mut()
            .for_each(|each| each.value = floor + (1.0 - self.epsilon) / best as f32);
        actions[best..].iter_mut().for_each(|each| each.value = floor);
        Ok(())
    }
}
