//! Decides, one sample at a time, what a model keeps.

use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use mlkit_stream::{Sample, Stream, Transform};
use serde_json::json;

use super::columns::Fields;
use super::judge::Judge;
use crate::step::LIKELY;
use crate::{Error, Model, Result, Task};

/// A model, and which of its classes to keep. Clones share the model, and threads can share a filter.
///
/// A sample's *score* is the probability that it is of one of those classes. Where a sample can have
/// several classes, it is the highest of their probabilities.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    model: Arc<Model>,
    keys: Vec<usize>,
    threshold: Option<f32>,
    fields: Arc<Fields>,
    /// Buffers that no thread is using.
    idle: Arc<Mutex<Vec<Judge>>>,
}

/// What a [`Filter`] says about a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// From 0 to 1.
    pub score: f32,
    /// Whether it passes.
    pub is_kept: bool,
}

impl Filter {
    /// Keeps the samples whose likeliest class is one of `classes`; or where a sample can have several,
    /// those that score 0.5 or more. A name may start with `__label__`.
    ///
    /// # Errors
    ///
    /// If the model lacks one of the classes, or none is given.
    pub fn new(model: &Model, classes: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let known = model.classes();
        let unknown =
            |class: &str| Error::NoSuchClass { class: class.into(), classes: known.into() };
        let key = |class: &str| {
            let bare = class.strip_prefix("__label__").unwrap_or(class);
            let find = |name| known.iter().position(|known| known == name);
            find(class).or_else(|| find(bare)).ok_or_else(|| unknown(class))
        };
        let keys: Vec<_> = classes.into_iter().map(|class| key(class.as_ref())).try_collect()?;
        if keys.is_empty() {
            return Err(unknown(""));
        }
        Ok(Self {
            model: Arc::new(model.clone()),
            keys: keys.into_iter().sorted().dedup().collect(),
            threshold: (model.summary.task == Task::Multilabel).then_some(LIKELY),
            fields: Arc::default(),
            idle: Arc::default(),
        })
    }

    /// Keeps the samples that score this or more, whichever class is the likeliest.
    ///
    /// # Errors
    ///
    /// If `threshold` is not from 0 to 1.
    pub fn threshold(self, threshold: f32) -> Result<Self> {
        if !(0.0..=1.0).contains(&threshold) {
            return Err(Error::Threshold { threshold });
        }
        Ok(Self { threshold: Some(threshold), ..self })
    }

    /// Has a field of the samples, or a key in their JSON, stand for one of the model's columns.
    ///
    /// # Errors
    ///
    /// If the model has no such column.
    pub fn field(mut self, column: impl Into<String>, field: impl Into<String>) -> Result<Self> {
        let (column, inputs) = (column.into(), || self.model.inputs());
        if !inputs().contains(column.as_str()) {
            return Err(mlkit_pipeline::Error::missing_column("--field", &column, inputs()).into());
        }
        Arc::make_mut(&mut self.fields).insert(column, field.into());
        Ok(self)
    }

    /// Scores a sample.
    ///
    /// # Errors
    ///
    /// If it lacks a field that the model needs, or has the wrong sort of value there. The error names
    /// the sample.
    pub fn verdict(&self, sample: &Sample) -> Result<Verdict> {
        self.with_judge(|judge| self.verdict_of(judge, sample))
    }

    /// The filter as a test of samples, as `Stream::filter_samples` and the `ShardInput::filter` of
    /// `mlkit-feed` take one.
    pub fn predicate(
        &self,
    ) -> impl Fn(&Sample) -> mlkit_stream::Result<bool> + Send + Sync + use<> {
        let filter = self.clone();
        move |sample| Ok(filter.verdict(sample).map_err(mlkit_stream::Error::other)?.is_kept)
    }

    pub(super) fn verdicts(&self, samples: &[Sample]) -> Result<Vec<Verdict>> {
        self.with_judge(|judge| {
            samples.iter().map(|sample| self.verdict_of(judge, sample)).collect()
        })
    }

    fn with_judge<T>(&self, work: impl FnOnce(&mut Judge) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut judge = spare.map_or_else(|| Judge::new(&self.model), Ok)?;
        let result = work(&mut judge);
        idle().push(judge);
        result
    }

    fn verdict_of(&self, judge: &mut Judge, sample: &Sample) -> Result<Verdict> {
        let (likeliest, probabilities) = judge.classify(sample, &self.fields)?;
        let own = self.keys.iter().map(|&key| probabilities[key]);
        let score = match self.model.summary.task {
            Task::Multilabel => own.fold(0.0, f32::max),
            _ => own.sum::<f32>().min(1.0),
        };
        let is_likeliest = || self.keys.iter().any(|&key| self.model.classes()[key] == likeliest);
        let is_kept = self.threshold.map_or_else(is_likeliest, |threshold| score >= threshold);
        Ok(Verdict { score, is_kept })
    }

    /// All that decides the verdicts. The summary and the explainer follow from the weights, and are
    /// far smaller.
    pub(super) fn identity(&self) -> serde_json::Value {
        let Model { summary, explainer, .. } = &*self.model;
        json!([summary, explainer, self.keys, self.threshold, *self.fields])
    }
}

/// A [`Filter`] as a lazy step of a stream of samples.
pub trait FilterByModel: Stream<Sample> {
    /// Keeps the samples that `filter` does. As other steps, it holds no sample, so the stream can
    /// still be resumed.
    fn filter_by(
        self,
        filter: &Filter,
    ) -> Transform<
        Self,
        impl FnMut(Sample) -> mlkit_stream::Result<Option<Sample>> + Send + use<Self>,
    > {
        let is_kept = filter.predicate();
        self.transform(move |sample| Ok(is_kept(&sample)?.then_some(sample)))
    }
}

impl<S: Stream<Sample>> FilterByModel for S {}
