//! Decides, one sample at a time, what a model keeps.

use std::sync::Arc;

use itertools::Itertools;
use mlkit_pipeline::Value;
use mlkit_pipeline::table::{self, BadRow, Fault, Record, read_number};
use mlkit_stream::{Sample, Stream, Transform};
use serde_json::json;

use super::columns::{Columns, Fields};
use crate::step::LIKELY;
use crate::{Error, Model, Prediction, Result, Role, RowPredictor, Task};

/// A model, and which of its classes to keep. Clones share the model.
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

    /// The buffers with which one thread judges samples.
    pub fn judge(&self) -> Judge {
        let required: foldhash::HashSet<_> = self.model.required_inputs().collect();
        let used = self.model.summary.columns.iter().filter(|column| column.role.is_used());
        let inputs = used.map(|column| Needed {
            name: column.name.clone(),
            is_required: required.contains(column.name.as_str()),
            is_number: column.role == Role::Number,
        });
        let predictor = self.model.row_predictor().expect("a trained chain ends in a prediction");
        Judge { filter: self.clone(), inputs: inputs.collect(), predictor }
    }

    /// All that decides the verdicts. The summary and the explainer follow from the weights, and are
    /// far smaller.
    pub(super) fn identity(&self) -> serde_json::Value {
        let Model { summary, explainer, .. } = &*self.model;
        json!([summary, explainer, self.keys, self.threshold, *self.fields])
    }
}

#[derive(Clone, Debug)]
struct Needed {
    name: String,
    is_required: bool,
    is_number: bool,
}

/// Gives the verdicts of a [`Filter`].
#[derive(Clone, Debug)]
pub struct Judge {
    filter: Filter,
    inputs: Vec<Needed>,
    predictor: RowPredictor,
}

impl Judge {
    /// Scores a sample.
    ///
    /// # Errors
    ///
    /// If it lacks a field that the model needs, or has the wrong sort of value there. The error names
    /// the sample.
    pub fn verdict(&mut self, sample: &Sample) -> Result<Verdict> {
        let Self { filter, inputs, predictor } = self;
        let columns = Columns::new(sample, &filter.fields);
        let bad =
            |fault| Error::Pipeline(table::Error::from(BadRow::of_record(&columns, fault)).into());
        let texts = inputs.iter().map(|input| columns.text(&input.name, input.is_required));
        let texts: Vec<_> = texts.try_collect().map_err(bad)?;
        if texts.iter().all(Option::is_none) {
            columns.text(&inputs[0].name, true).map_err(bad)?;
        }
        let row = inputs.iter().zip(&texts).map(|(Needed { name, is_number, .. }, text)| {
            let value = match text.as_deref() {
                Some(text) if *is_number => read_number(text).ok_or_else(|| Fault::NotANumber {
                    column: name.clone(),
                    value: text.chars().take(60).collect(),
                })?,
                text => Value::from(text),
            };
            Ok((name.as_str(), value))
        });
        let row: Vec<_> = row.try_collect().map_err(bad)?;

        let named = |source| Error::Sample { sample: sample.place(), source: Box::new(source) };
        let Prediction::Class { name, probabilities, .. } =
            predictor.predict(&row).map_err(named)?
        else {
            unreachable!("a filter's model has classes")
        };
        let own = filter.keys.iter().map(|&key| probabilities[key]);
        let score = match filter.model.summary.task {
            Task::Multilabel => own.fold(0.0, f32::max),
            _ => own.sum::<f32>().min(1.0),
        };
        let is_likeliest = || filter.keys.iter().any(|&key| filter.model.classes()[key] == name);
        let is_kept = filter.threshold.map_or_else(is_likeliest, |threshold| score >= threshold);
        Ok(Verdict { score, is_kept })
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
        let mut judge = filter.judge();
        self.transform(move |sample| {
            let verdict = judge.verdict(&sample).map_err(mlkit_stream::Error::other)?;
            Ok(verdict.is_kept.then_some(sample))
        })
    }
}

impl<S: Stream<Sample>> FilterByModel for S {}
