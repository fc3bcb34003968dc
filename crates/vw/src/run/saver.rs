//! Writes a model in the forms that a job asks for.

use std::collections::HashMap;
use std::path::Path;

use mlkit_files::Container;
use mlkit_learner::Layer;

use crate::model::{self, readable};
use crate::report::{Counters, Sink};
use crate::task::Engine;
use crate::{Output, Result, Settings};

/// A model as it is to be saved.
pub(super) struct Saver<'a> {
    engine: &'a dyn Engine,
    /// The same without what only learning needs, if that is to be left out.
    reduced: Option<(Box<dyn Layer>, Container)>,
    settings: Settings,
    counters: Counters,
}

impl<'a> Saver<'a> {
    pub(super) fn new(
        engine: &'a dyn Engine,
        (settings, counters): (Settings, Counters),
        output: &Output,
    ) -> Result<Self> {
        let reduced = output.predict_only_model.then(|| engine.reduced()).transpose()?;
        Ok(Self { engine, reduced, settings, counters })
    }

    pub(super) fn save(self, path: &Path) -> Result<()> {
        let learner =
            self.reduced.map_or_else(|| self.engine.to_container(), |reduced| Ok(reduced.1))?;
        let container = model::to_container(learner, &self.settings, &self.counters)?;
        Sink::write(path, |out| container.write_to(out))
    }

    /// Writes the model itself last, so that an earlier one outlives any other failure.
    pub(super) fn save_all(
        self,
        output: &Output,
        names: Option<&HashMap<u32, String>>,
    ) -> Result<()> {
        let stack = self.reduced.as_ref().map_or(self.engine.stack(), |reduced| &*reduced.0);
        for (path, names) in [(&output.readable_model, None), (&output.invert_hash, names)] {
            let Some(path) = path else { continue };
            Sink::write(path, |out| {
                readable::write(out, stack, (&self.settings, &self.counters), names)
            })?;
        }
        output.model.as_ref().map_or(Ok(()), |path| self.save(path))
    }
}
