//! Model files: mlkit's own, and those that Vowpal Wabbit 9 wrote.

mod import;
mod layout;
pub(crate) mod readable;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use import::Imported;
use mlkit_files::{Container, ModelKind};
use mlkit_learner::{Clip, Linear, LinearState, Model, Problem, Registry};

use crate::report::Counters;
use crate::{Error, Result, Settings, Task};

const SETTINGS_SECTION: &str = "vw.settings";
const COUNTERS_SECTION: &str = "vw.counters";

/// A model from a file, which a [`Job`](crate::Job) or the caller can go on with.
///
/// ```
/// use mlkit_learner::{Example, problem::Regression};
/// use mlkit_vw::{Batch, Parser, Run, SavedModel};
///
/// # let folder = tempfile::tempdir()?;
/// # let (data, path) = (folder.path().join("data"), folder.path().join("model"));
/// # std::fs::write(&data, "3 | large\n1 | small\n".repeat(100))?;
/// # Run::from_flags([data.as_path(), "-f".as_ref(), path.as_path()])?.execute(&mut std::io::sink())?;
/// let saved = SavedModel::open(&path)?;
/// let settings = saved.settings();
/// let parser = Parser::new(settings.text.clone(), settings.task.label_format())?;
/// let mut model = saved.into_model::<Regression>()?;
///
/// let mut batch = Batch::default();
/// parser.parse(b"| large", &mut batch);
/// let features = batch.examples.features.lines().get(0).unwrap();
/// assert!(model.predict_mut(&Example::new(features))?.value > 2.9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct SavedModel {
    settings: Settings,
    pub(crate) counters: Counters,
    contents: Contents,
}

#[derive(Debug)]
enum Contents {
    Own(Container),
    Imported(Imported),
}

/// What a saved model is built for, which decides whether it has a training state.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// It has none.
    Predict,
    /// It has the file's, if there is one.
    Copy,
    /// It has the file's, or else a blank one.
    Learn,
}

impl SavedModel {
    /// Opens a model of mlkit's, or a linear or one-against-all model of Vowpal Wabbit 9.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is no such model, is damaged or is cut short. Vowpal Wabbit's
    /// files do not hold their length, so one that ends between two weights is judged by where
    /// its weights lie.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref(), false)
    }

    /// The same, for a file of Vowpal Wabbit's that is known to be whole though its weights stop
    /// early, as they may with numbers for names.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn open_whole(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref(), true)
    }

    fn read(path: &Path, is_whole: bool) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut read = || {
            let mut file = File::open(path)?;
            (&mut file).take(layout::SIGNATURE_BYTES).read_to_end(&mut bytes)?;
            // A data file given by mistake may be larger than memory.
            let may_be_model = layout::has_signature(&bytes) || Container::has_signature(&bytes);
            if may_be_model { file.read_to_end(&mut bytes) } else { Ok(0) }
        };
        read().map_err(Error::reading(path))?;
        if layout::has_signature(&bytes) {
            let (imported, settings, counters) = Imported::new(bytes, is_whole)
                .map_err(|problem| Error::Model { path: path.to_owned(), problem })?;
            return Ok(Self { settings, counters, contents: Contents::Imported(imported) });
        }
        let container =
            Container::from_bytes(&bytes, &path.display().to_string())?.expect(ModelKind::Vw)?;
        Self::from_container(container)
    }

    pub(crate) fn from_container(container: Container) -> Result<Self> {
        let (settings, counters) =
            (container.json(SETTINGS_SECTION)?, container.json(COUNTERS_SECTION)?);
        Ok(Self { settings, counters, contents: Contents::Own(container) })
    }

    /// The settings that the file holds.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether the file says which loss it was trained with. Vowpal Wabbit's do not, and their
    /// [`settings`](Self::settings) have the default.
    pub fn knows_its_loss(&self) -> bool {
        matches!(self.contents, Contents::Own(_))
    }

    /// The learner, which solves [`Regression`](mlkit_learner::problem::Regression), or under
    /// one-against-all [`ClassScores`](mlkit_learner::problem::ClassScores).
    ///
    /// # Errors
    ///
    /// If it solves another problem, or its weights are not valid.
    pub fn into_model<P: Problem>(self) -> Result<Model<P>> {
        self.build(&self.settings, Purpose::Learn)
    }

    /// The learner with other settings.
    pub(crate) fn build<P: Problem>(
        &self,
        settings: &Settings,
        purpose: Purpose,
    ) -> Result<Model<P>> {
        self.check_fits(settings)?;
        let mut model = untrained::<P>(settings)?;
        if purpose == Purpose::Predict || (purpose == Purpose::Copy && self.is_bare_import()) {
            model = model.into_predict_only()?;
        }
        match &self.contents {
            Contents::Imported(imported) => imported.fill(linear_mut(&mut model))?,
            Contents::Own(container) => {
                model = model.restore(container)?;
                if purpose == Purpose::Learn && linear(&model).is_predict_only() {
                    model = with_blank_accumulators(linear(&model), settings)?;
                }
            }
        }
        // Each run's passes start from the full learning rate.
        let mut state = LinearState { decay: 1.0, ..linear(&model).state().clone() };
        if let Clip::Fixed { min, max } = settings.linear.clip {
            (state.min_score, state.max_score) = (min, max);
        }
        linear_mut(&mut model).set_state(state)?;
        Ok(model)
    }

    /// Whether it is Vowpal Wabbit's and has only weights, so that any update rule suits it.
    fn is_bare_import(&self) -> bool {
        matches!(&self.contents, Contents::Imported(imported) if imported.is_predict_only())
    }

    /// Refuses settings under which the weights would mean something else.
    fn check_fits(&self, new: &Settings) -> Result<()> {
        let old = &self.settings;
        let same_task = match (old.task, new.task) {
            (
                Task::OneAgainstAll { classes, indexing, .. },
                Task::OneAgainstAll { classes: new_classes, indexing: new_indexing, .. },
            ) => classes == new_classes && (indexing.is_none() || indexing == new_indexing),
            (old, new) => old.label_format() == new.label_format(),
        };
        let accumulators =
            |Settings { linear, .. }: &Settings| (linear.rule.adaptive, linear.rule.normalized);
        [
            (same_task, "--oaa or --indexing"),
            (old.linear.bits == new.linear.bits, "-b"),
            (old.text.hashing == new.text.hashing, "--hash or --hash_seed"),
            (self.is_bare_import() || accumulators(old) == accumulators(new), "update rule"),
        ]
        .into_iter()
        .try_for_each(|(same, what)| {
            Error::unless(same, format_args!("the saved model has another {what}; leave that out"))
        })
    }
}

pub(crate) fn untrained<P: Problem>(settings: &Settings) -> Result<Model<P>> {
    Ok(Registry::default().build(&settings.stack()?)?.into_model()?)
}

/// A model that can learn, with the weights of one that cannot.
fn with_blank_accumulators<P: Problem>(trained: &Linear, settings: &Settings) -> Result<Model<P>> {
    let mut settings = settings.clone();
    (settings.linear.initial_weights, settings.linear.initial_intercept) = Default::default();
    let (mut model, old) = (untrained::<P>(&settings)?, trained.state());
    for (index, sub, slot) in trained.slots() {
        model.stack_mut().set_weight(index, sub, old.penalties.applied_to(slot.weight))?;
    }
    let blank = linear(&model).state().clone();
    let state = LinearState { min_score: old.min_score, max_score: old.max_score, ..blank };
    linear_mut(&mut model).set_state(state)?;
    Ok(model)
}

/// The file's form of a model.
pub(crate) fn to_container<P: Problem>(
    model: &Model<P>,
    settings: &Settings,
    counters: &Counters,
) -> Result<Container> {
    let mut container = model.to_container()?.with_kind(ModelKind::Vw);
    container.insert_json(SETTINGS_SECTION, settings)?;
    container.insert_json(COUNTERS_SECTION, counters)?;
    Ok(container)
}

pub(crate) fn linear<P: Problem>(model: &Model<P>) -> &Linear {
    model.layer().expect("`Settings::stack` starts from a linear learner")
}

pub(crate) fn linear_mut<P: Problem>(model: &mut Model<P>) -> &mut Linear {
    model.layer_mut().expect("`Settings::stack` starts from a linear learner")
}
