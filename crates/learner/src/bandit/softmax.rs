//! Each action by how good it seems.

use serde::{Deserialize, Serialize};

use super::Explorer;
use super::distribution::{check_epsilon, raise_floor, softmax};
use crate::prediction::ActionValue;
use crate::problem::Ranking;
use crate::{Base, Error, MultiExample, Result};

/// Gives each action a probability in proportion to `e^(-lambda * cost)`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Softmax {
    /// Not negative. With 0 all actions are equally likely.
    pub lambda: f32,
    /// Each action gets at least its share of this. From 0 to 1.
    #[serde(default)]
    pub epsilon: f32,
}

impl Explorer for Softmax {
    const KIND: &'static str = "softmax";

    fn check_settings(&self) -> Result<()> {
        Error::check_size("lambda", self.lambda)?;
        check_epsilon(self.epsilon)
    }

    fn explore(
        &self,
        _: &mut Base<'_, Ranking>,
        _: &MultiExample<'_>,
        actions: &mut [ActionValue],
    ) -> Result<()> {
        softmax(actions, self.lambda);
        raise_floor(actions, self.epsilon, true);
        Ok(())
    }
}
