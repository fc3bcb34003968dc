//! Averages two linear learners.

use super::{Linear, LinearState, NormSums, Slot};
use crate::{Blend, Result};

impl Linear {
    pub(super) fn blend_with(&mut self, other: &Self, blend: Blend) -> Result<()> {
        if blend.share > 0.0 {
            self.settle_penalties();
            for (index, sub, theirs) in other.table.slots() {
                let own = self.table.get(index, sub);
                // Writing zeros would make the system provide their pages.
                if own != Slot::default() || theirs != Slot::default() {
                    let weight = other.state.penalties.applied_to(theirs.weight);
                    let slot = Slot {
                        weight: blend.average(own.weight, weight),
                        squared_gradients: blend
                            .average(own.squared_gradients, theirs.squared_gradients),
                        scale: own.scale.max(theirs.scale),
                    };
                    self.table.set(index, sub, slot);
                }
            }
        }
        self.state.blend(&other.state, blend);
        self.trained = true;
        if other.is_predict_only() && !self.is_predict_only() {
            self.keep_only_weights()?;
        }
        Ok(())
    }
}

impl LinearState {
    pub(crate) fn blend(&mut self, other: &Self, blend: Blend) {
        self.importance = blend.total(self.importance, other.importance);
        self.decay = blend.average(self.decay, other.decay);
        self.min_score = self.min_score.min(other.min_score);
        self.max_score = self.max_score.max(other.max_score);
        for (NormSums { importance, norm }, other) in self.norms.iter_mut().zip(&other.norms) {
            *importance = blend.total(*importance, other.importance);
            *norm = blend.total(*norm, other.norm);
        }
    }
}
