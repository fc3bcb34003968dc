//! A model and its dialect, behind an interface that is the same for every problem.

use std::any::Any;

use mlkit_files::Container;
use mlkit_learner::{Layer, Model, Notes, Progress, Report, Role, Stored, Totals};

use super::{Dialect, Made, PredictionOf};
use crate::model::{self, Purpose};
use crate::report::Log;
use crate::{Answer, Error, Label, Result, SavedModel, Settings, Task};

/// What became of an example.
pub(crate) struct Taken {
    pub(crate) is_labelled: bool,
    pub(crate) features: usize,
    /// What it adds to the sum of labels.
    pub(crate) label_sum: f64,
}

/// Why an example was not taken.
pub(crate) enum Refusal {
    /// Its label does not suit the model, which is unchanged.
    Label(String),
    Learner(mlkit_learner::Error),
}

/// The methods on a prediction are about the latest example's.
pub(crate) trait Engine: Any + Send + Sync {
    /// With `needs_label`, an example that has none is passed over.
    fn take(
        &mut self,
        example: &Stored<'_, Label>,
        role: Role,
        needs_label: bool,
        log: &mut Log<'_>,
    ) -> Result<Taken, Refusal>;

    fn write(&self, tag: &[u8], out: &mut Vec<u8>);
    fn write_raw(&self, tag: &[u8], out: &mut Vec<u8>);
    fn score(&self, sub: usize) -> Option<f32>;
    fn cell(&self) -> String;
    fn answer(&self) -> Answer;
    fn notes(&self) -> Notes;

    fn totals(&self) -> &Totals;
    fn totals_mut(&mut self) -> &mut Totals;
    fn summary(&self, validates: bool) -> Vec<String>;
    fn settle(&self, task: &mut Task);

    fn stack(&self) -> &dyn Layer;
    fn stack_mut(&mut self) -> &mut dyn Layer;
    fn progress(&self) -> Progress;
    fn end_pass(&mut self);
    fn end_examples(&mut self);
    fn to_container(&self) -> Result<Container>;

    /// A copy of the model without what only learning needs.
    fn reduced(&self) -> Result<(Box<dyn Layer>, Container)>;

    /// Goes back to a saved model, and keeps the totals.
    fn revert(&mut self, saved: &SavedModel, settings: &Settings) -> Result<()>;

    /// See [`Model::merge_since`].
    fn merge(&mut self, other: &dyn Engine, start: Option<&dyn Engine>) -> Result<()>;
}

struct Speaking<D: Dialect> {
    dialect: D,
    model: Model<D::Problem>,
    totals: Totals,
}

pub(super) fn new<D: Dialect>(
    dialect: D,
    settings: &Settings,
    saved: Option<&SavedModel>,
    purpose: Purpose,
) -> Result<Box<dyn Engine>> {
    let mut model = match saved {
        Some(saved) => saved.build(settings, purpose)?,
        None => model::untrained(settings)?,
    };
    model.stack_mut().init_driver()?;
    Ok(Box::new(Speaking { dialect, model, totals: Totals::default() }))
}

impl<D: Dialect> Speaking<D> {
    #[inline]
    fn made<'a>(&'a self, tag: &'a [u8]) -> Made<'a, PredictionOf<D>> {
        Made { prediction: self.model.prediction(), notes: self.model.notes(), tag }
    }

    fn model_of(engine: &dyn Engine) -> Result<&Model<D::Problem>> {
        let unlike = || Error::Settings("the models give different kinds of prediction".into());
        Ok(&(engine as &dyn Any).downcast_ref::<Self>().ok_or_else(unlike)?.model)
    }
}

impl<D: Dialect> Engine for Speaking<D> {
    fn take(
        &mut self,
        example: &Stored<'_, Label>,
        role: Role,
        needs_label: bool,
        log: &mut Log<'_>,
    ) -> Result<Taken, Refusal> {
        let (Self { dialect, model, totals }, header) = (self, example.header());
        dialect.start_example(header.shape);
        let label = header
            .label
            .map_or(Ok(None), |label| dialect.admit(label, log))
            .map_err(Refusal::Label)?;
        if needs_label && label.is_none() {
            return Ok(Taken { is_labelled: false, features: 0, label_sum: 0.0 });
        }
        let mut report = Report::default();
        report.totals = *totals;
        let shape = dialect.shape().unwrap_or(header.shape);
        let outcome = model
            .take(example, shape, label.as_ref(), role, &mut report)
            .map_err(Refusal::Learner)?;
        *totals = report.totals;
        let label_sum = dialect.account(&outcome, totals);
        Ok(Taken { is_labelled: label.is_some(), features: outcome.features, label_sum })
    }

    fn write(&self, tag: &[u8], out: &mut Vec<u8>) {
        self.dialect.write(self.made(tag), out);
    }

    fn write_raw(&self, tag: &[u8], out: &mut Vec<u8>) {
        self.dialect.write_raw(self.made(tag), out);
    }

    fn score(&self, sub: usize) -> Option<f32> {
        self.dialect.score(self.model.prediction(), sub)
    }

    fn cell(&self) -> String {
        self.dialect.cell(self.model.prediction())
    }

    fn answer(&self) -> Answer {
        self.dialect.answer(self.model.prediction())
    }

    fn notes(&self) -> Notes {
        *self.model.notes()
    }

    fn totals(&self) -> &Totals {
        &self.totals
    }

    fn totals_mut(&mut self) -> &mut Totals {
        &mut self.totals
    }

    fn summary(&self, validates: bool) -> Vec<String> {
        self.dialect.summary(validates)
    }

    fn settle(&self, task: &mut Task) {
        self.dialect.settle(task);
    }

    fn stack(&self) -> &dyn Layer {
        self.model.stack()
    }

    fn stack_mut(&mut self) -> &mut dyn Layer {
        self.model.stack_mut()
    }

    fn progress(&self) -> Progress {
        self.model.progress()
    }

    fn end_pass(&mut self) {
        self.model.end_pass();
    }

    fn end_examples(&mut self) {
        self.model.end_examples();
    }

    fn to_container(&self) -> Result<Container> {
        Ok(self.model.to_container()?)
    }

    fn reduced(&self) -> Result<(Box<dyn Layer>, Container)> {
        let model = self.model.clone().into_predict_only()?;
        let container = model.to_container()?;
        Ok((model.into_stack(), container))
    }

    fn revert(&mut self, saved: &SavedModel, settings: &Settings) -> Result<()> {
        saved.build(settings, Purpose::Learn).map(|model| self.model = model)
    }

    fn merge(&mut self, other: &dyn Engine, start: Option<&dyn Engine>) -> Result<()> {
        Ok(match start {
            Some(start) => self.model.merge_since(Self::model_of(other)?, Self::model_of(start)?),
            None => self.model.merge(Self::model_of(other)?),
        }?)
    }
}
