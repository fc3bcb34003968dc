//! Remembers what some rows were made from, so that their crosses are worked out only once.

use bytemuck::cast_slice;

use crate::{Features, Run};

/// A copy of sparse features, and the table in which their rows were found.
#[derive(Debug, Default)]
pub(super) struct Source {
    /// None while nothing is remembered.
    origin: Option<Origin>,
    indices: Vec<u32>,
    values: Vec<u32>,
    runs: Vec<Run>,
}

/// All that shapes rows besides the features. A table belongs to one recipe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Origin {
    pub(super) table: u64,
    pub(super) no_intercept: bool,
}

impl Source {
    #[inline]
    pub(super) fn forget(&mut self) {
        self.origin = None;
    }

    #[inline]
    pub(super) fn remember(&mut self, origin: Origin, features: &Features<'_>) {
        let Some((indices, values, runs)) = features.as_sparse() else { return };
        self.origin = Some(origin);
        indices.clone_into(&mut self.indices);
        cast_slice(values).clone_into(&mut self.values);
        runs.clone_into(&mut self.runs);
    }

    #[inline]
    pub(super) fn is(&self, origin: Origin, features: &Features<'_>) -> bool {
        self.origin == Some(origin)
            && features.as_sparse().is_some_and(|(indices, values, runs)| {
                self.indices == indices
                    && self.values == cast_slice::<_, u32>(values)
                    && self.runs == runs
            })
    }
}
