//! The steps of a training over parts, which Spark and `partial_fit` take.

use mlkit::train::parts;
use pyo3::prelude::*;

use super::trainer::Settings;
use super::{Files, Model};
use crate::calls::{from_plain, held, released};
use crate::error::Failure;

#[pyclass(module = "mlkit._native")]
pub(crate) struct Census(pub(super) parts::Census);

#[pymethods]
impl Census {
    #[new]
    #[pyo3(signature = (json = None))]
    fn new(json: Option<&str>) -> PyResult<Self> {
        let census = json.map(serde_json::from_str).transpose().map_err(Failure::data)?;
        Ok(Self(census.unwrap_or_default()))
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        held(|| Ok((serde_json::to_string(&self.0)?,)))
    }

    fn add(&mut self, files: &Files, settings: &Bound<'_, PyAny>, bytes: u64) -> PyResult<()> {
        let (py, settings) = (settings.py(), from_plain::<Settings>(settings)?);
        let part = released(py, || {
            Ok(parts::Census::of(&settings.trainer(files, None)?, &files.0, bytes)?)
        })?;
        self.0.merge(&part);
        Ok(())
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }

    fn sample_share(&self) -> f64 {
        self.0.sample_share()
    }

    fn rows(&self) -> u64 {
        self.0.rows()
    }
}

#[pyclass(module = "mlkit._native")]
pub(super) struct Refinement {
    start: Py<Model>,
    refinement: parts::Refinement,
}

#[pymethods]
impl Refinement {
    #[new]
    #[pyo3(signature = (start, state = None))]
    fn new(py: Python<'_>, start: Py<Model>, state: Option<&[u8]>) -> PyResult<Self> {
        let model = &start.get().model;
        let refinement = released(py, || match state {
            Some(state) => Ok(parts::Refinement::from_bytes(model, state)?),
            None => Ok(parts::Refinement::of(model)?),
        })?;
        Ok(Self { start, refinement })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Py<Model>, Vec<u8>)> {
        Ok((self.start.clone_ref(py), self.state(py)?))
    }

    fn state(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        released(py, || Ok(self.refinement.to_bytes()?))
    }

    fn learn(&mut self, py: Python<'_>, files: &Files) -> PyResult<()> {
        released(py, || Ok(self.refinement.learn(&files.0)?))
    }

    fn merge_since(&mut self, py: Python<'_>, other: &Self, start: &Self) -> PyResult<()> {
        released(py, || Ok(self.refinement.merge_since(&other.refinement, &start.refinement)?))
    }

    fn model(&self, py: Python<'_>) -> PyResult<Model> {
        released(py, || Model::new(self.refinement.model()?))
    }
}
