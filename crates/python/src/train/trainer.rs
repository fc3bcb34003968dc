//! The settings of `mlkit.train`.

use std::num::NonZeroU32;

use mlkit::train::{ColumnType, Holdout, Task, Trainer};
use pyo3::prelude::*;
use serde::Deserialize;

use super::parts::Census;
use super::{Files, Model};
use crate::calls::{from_plain, released};
use crate::error::{Failure, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    label: Option<String>,
    task: Option<Task>,
    types: Vec<(String, ColumnType)>,
    weight: Option<String>,
    split_by_time: Option<String>,
    split_by_group: Option<String>,
    passes: Option<NonZeroU32>,
    seed: u64,
}

impl Settings {
    pub(crate) fn trainer(self, files: &Files, validation: Option<&Files>) -> Result<Trainer> {
        let label = match self.label {
            Some(label) => label,
            None => files.0.label()?.map(str::to_owned).ok_or_else(|| {
                Failure::setting("say which column to predict, with label=\"COLUMN\"")
            })?,
        };
        let holdout = match (self.split_by_time, self.split_by_group, validation) {
            (None, None, None) => Holdout::Random,
            (Some(column), None, None) => Holdout::ByTime(column),
            (None, Some(column), None) => Holdout::ByGroup(column),
            (None, None, Some(files)) => Holdout::Validation(Box::new(files.0.clone())),
            _ => Err(Failure::setting("give one of validation, split_by_time and split_by_group"))?,
        };
        let mut trainer = Trainer::new(label).seed(self.seed).holdout(holdout);
        for (column, column_type) in self.types {
            trainer = trainer.column(column, column_type);
        }
        trainer = self.task.into_iter().fold(trainer, Trainer::task);
        trainer = self.weight.into_iter().fold(trainer, Trainer::weight);
        Ok(self.passes.into_iter().fold(trainer, Trainer::passes))
    }
}

#[pyfunction]
#[pyo3(signature = (files, validation, settings, census = None))]
pub(super) fn train(
    py: Python<'_>,
    files: &Files,
    validation: Option<&Files>,
    settings: &Bound<'_, PyAny>,
    census: Option<&Census>,
) -> PyResult<Model> {
    let settings: Settings = from_plain(settings)?;
    released(py, || {
        let trainer = settings.trainer(files, validation)?;
        let trainer =
            census.map(|census| census.0.clone()).into_iter().fold(trainer, Trainer::with_census);
        Model::new(trainer.fit(&files.0)?)
    })
}
