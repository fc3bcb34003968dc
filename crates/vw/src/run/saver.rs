//! Writes a model in the forms that a job asks for.

use std::collections::HashMap;
use std::path::Path;

use mlkit_learner::{Model, Problem};

use crate::model::{self, linear, readable};
use crate::report::{Counters, Sink};
use crate::{Output, Result, Settings};

/// A model as it is to be saved.
pub(super) struct Saver<'a, P: Problem> {
    model: &'a Model<P>,
    /// The same without what only learning needs, if that is to be left out.
    reduced: Option<Model<P>>,
    settings: Settings,
    counters: Counters,
}

impl<'a, P: Problem> Saver<'a, P> {
    pub(super) fn new(
        model: &'a Model<P>,
        (settings, counters): (Settings, Counters),
        output: &Output,
    ) -> Result<Self> {
        let reduces = output.predict_only_model && !linear(model).is_predict_only();
        let reduced = reduces.then(|| model.clone().into_predict_only()).transpose()?;
        Ok(Self { model, reduced, settings, counters })
    }

    fn model(&self) -> &Model<P> {
        self.reduced.as_ref().unwrap_or(self.model)
    }

    pub(super) fn save(&self, path: &Path) -> Result<()> {
        let container = model::to_container(self.model(), &self.settings, &self.counters)?;
        Sink::write(path, |out| container.write_to(out))
    }

    /// Writes the model itself last, so that an earlier one outlives any other failure.
    pub(super) fn save_all(
        &self,
        output: &Output,
        names: Option<&HashMap<u32, String>>,
    ) -> Result<()> {
        for (path, names) in [(&output.readable_model, None), (&output.invert_hash, names)] {
            let Some(path) = path else { continue };
            let about = (&self.settings, &self.counters);
            Sink::write(path, |out| readable::write(out, linear(self.model()), about, names))?;
        }
        output.model.iter().try_for_each(|path| self.save(path))
    }
}
