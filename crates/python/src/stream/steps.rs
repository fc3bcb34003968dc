//! The steps of `stream` that need no Python.

use std::iter;
use std::sync::Arc;

use mlkit::stream::{Origin, Result, Sample, Stream};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::calls::{from_plain, held};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Select(Vec<String>),
    Rename(Vec<(String, String)>),
    RemoveExtensionsFromKeys,
    SkipKeys,
}

#[derive(Clone)]
#[pyclass(frozen, module = "mlkit._native")]
pub(crate) struct Steps(Arc<Vec<Step>>);

type Samples<'a> = Box<dyn Iterator<Item = Result<Sample>> + 'a>;

pub(crate) fn stepped<'a>(
    steps: &'a Steps,
    samples: impl Iterator<Item = Result<Sample>> + 'a,
) -> Samples<'a> {
    steps.0.iter().fold(Box::new(samples), |samples, step| match step {
        Step::Select(names) => Box::new(samples.select(names)),
        Step::Rename(pairs) => Box::new(samples.rename(pairs.iter().map(|(from, to)| (from, to)))),
        Step::RemoveExtensionsFromKeys => Box::new(samples.remove_extensions_from_keys()),
        Step::SkipKeys => Box::new(samples.skip_keys()),
    })
}

#[pymethods]
impl Steps {
    #[new]
    fn new(steps: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Arc::new(from_plain(steps)?)))
    }

    /// The new and the old name of each field that is left, for a sample whose values are Python's.
    fn names(&self, key: &str, url: String, names: Vec<String>) -> PyResult<Vec<(String, String)>> {
        let sample = Sample::new(key).with_origin(Origin::Url(url));
        let sample = names.iter().fold(sample, |sample, name| sample.with(name, name.clone()));
        let left = held(|| Ok(stepped(self, iter::once(Ok(sample))).next().transpose()?))?;
        let fields = left.iter().flat_map(Sample::fields);
        Ok(fields.map(|it| (it.name().into(), String::from_utf8_lossy(it.data()).into())).collect())
    }
}

impl Steps {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
