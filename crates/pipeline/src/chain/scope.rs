use std::ops::BitOr;

use serde::{Deserialize, Serialize};

/// The uses of a fitted chain in which a step takes part. Join scopes with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TransformerScope(u8);

impl TransformerScope {
    /// Preparing data that something will be fitted on.
    pub const TRAINING: Self = Self(1);
    /// Measuring a model on labelled data.
    pub const TESTING: Self = Self(2);
    /// Predicting, when there is no label.
    pub const SCORING: Self = Self(4);
    /// Training and testing.
    pub const TRAIN_TEST: Self = Self(3);
    /// All three, which is a step's scope unless it is given another.
    pub const EVERYTHING: Self = Self(7);

    /// Whether the two scopes have a use in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for TransformerScope {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
