//! The caller's working memory, which is what lets a model predict through `&self`.

use std::any::{Any, TypeId};

use serde::{Deserialize, Serialize};

use crate::linear::Workspace;

/// Buffers and random state for one thread. It grows to fit, then allocates no more.
///
/// One scratch serves any number of models.
#[derive(Debug, Default)]
pub struct Scratch {
    /// The stream from which all the layers of a stack draw.
    pub random: Random,
    pub(crate) linear: Workspace,
    spares: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
}

impl Scratch {
    /// Takes out a buffer as it was [put back](Self::put), or makes one if there is none.
    pub fn take<T: Any + Default>(&mut self) -> Box<T> {
        let position = self.spares.iter().rposition(|(id, _)| *id == TypeId::of::<T>());
        position.and_then(|at| self.spares.remove(at).1.downcast().ok()).unwrap_or_default()
    }

    /// Puts a buffer back for the next [`take`](Self::take).
    pub fn put<T: Any + Send + Sync>(&mut self, buffer: Box<T>) {
        self.spares.push((TypeId::of::<T>(), buffer));
    }

    /// How many features the linear learner last saw, with the crosses and the intercept.
    pub fn feature_count(&self) -> usize {
        self.linear.feature_count()
    }
}

/// A small generator that gives the same stream as Vowpal Wabbit's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "merand48")]
pub struct Random(u64);

impl Random {
    /// Starts a stream. The default seed is 0.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Draws evenly from `[0, 1)`.
    pub fn uniform(&mut self) -> f32 {
        const STEPS: u64 = 1 << 23;
        self.0 = self.0.wrapping_mul(0xeece_66d5_deec_e66d).wrapping_add(0x7fff_ffff);
        ((self.0 >> 25) % STEPS) as f32 / STEPS as f32
    }
}
