//! A trained model of a table.

use std::path::PathBuf;
use std::sync::Mutex;

use mlkit::files::Container;
use mlkit::pipeline::Value;
use mlkit::train::{self, Prediction, RowPredictor};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pyo3::{IntoPyObjectExt, intern};

use super::Files;
use crate::calls::{held, released, to_plain};
use crate::error::Result;

#[pyclass(frozen, module = "mlkit._native")]
pub(crate) struct Model {
    pub(crate) model: train::Model,
    /// Locked only by a thread that keeps the GIL meanwhile.
    rows: Mutex<RowPredictor>,
}

impl Model {
    pub(crate) fn new(model: train::Model) -> Result<Self> {
        Ok(Self { rows: Mutex::new(model.row_predictor()?), model })
    }
}

/// A value of a row, as it is or spelled as a file would have it.
enum Cell<'py> {
    Plain(Value<'static>),
    Text(Bound<'py, PyString>),
}

impl<'py> Cell<'py> {
    fn of(value: Bound<'py, PyAny>, wants_number: bool) -> PyResult<Self> {
        let py = value.py();
        if let Ok(text) = value.cast::<PyString>() {
            return Ok(Self::Text(text.clone()));
        } else if let Ok(truth) = value.extract::<bool>() {
            let text = if truth { intern!(py, "true") } else { intern!(py, "false") };
            return Ok(Self::Text(text.clone()));
        }
        // Not-a-number, not-a-time and pandas' NA are all unequal to themselves.
        let equals_itself = value.rich_compare(&value, pyo3::pyclass::CompareOp::Eq)?;
        if value.is_none() || !equals_itself.extract().unwrap_or(false) {
            return Ok(Self::Plain(Value::Missing));
        }
        let is_exact_text = !wants_number && value.hasattr(intern!(py, "__index__"))?;
        Ok(match value.extract::<f64>() {
            Ok(number) if !is_exact_text => Self::Plain(number.into()),
            _ => Self::Text(value.str()?),
        })
    }

    fn value(&self) -> PyResult<Value<'_>> {
        Ok(match self {
            Self::Plain(value) => *value,
            Self::Text(text) => Value::Text(text.to_str()?),
        })
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        released(py, || Self::new(train::Model::open(path)?))
    }

    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        released(py, || {
            Self::new(train::Model::from_container(Container::from_bytes(bytes, "the bytes")?)?)
        })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        released(py, || Ok((self.model.to_container()?.to_bytes(),)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        released(py, || Ok(self.model.save(path)?))
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_plain(py, self.model.summary())
    }

    fn unlabelled_rows(&self) -> u64 {
        self.model.summary().unlabelled_rows
    }

    /// The names of the classes, and whether they were numbers.
    fn classes(&self) -> (&[String], bool) {
        (self.model.classes(), self.model.label_is_number())
    }

    fn inputs(&self) -> Vec<&str> {
        self.model.inputs().collect()
    }

    /// The numbers or the classes, the probabilities, the explanations and the bad rows.
    fn predictions<'py>(
        &self,
        py: Python<'py>,
        files: &Files,
        explains: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let all = released(py, || Ok(self.model.predictions(&files.0, explains)?))?;
        let first = if self.model.classes().is_empty() {
            all.numbers.into_pyarray(py).into_any()
        } else {
            all.classes.into_pyarray(py).into_any()
        };
        let (each, why) = (all.probabilities.into_pyarray(py), all.explanations.into_pyarray(py));
        (first, each, why, all.bad_rows).into_bound_py_any(py)
    }

    /// The number, or the probability of each class.
    fn predict_row<'py>(&self, row: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
        let used = self.model.summary().columns.iter().filter(|column| column.role.is_used());
        let mut cells = Vec::new();
        for column in used {
            if let Some(value) = row.get_item(&column.name)? {
                cells.push((&*column.name, Cell::of(value, column.role == train::Role::Number)?));
            }
        }
        let values = cells.iter().map(|(name, cell)| Ok((*name, cell.value()?)));
        let values = values.collect::<PyResult<Vec<_>>>()?;
        let scores = held(|| {
            let mut rows = self.rows.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            Ok(match rows.predict(&values)? {
                Prediction::Number(number) => vec![number],
                Prediction::Class { probabilities, .. } => {
                    probabilities.iter().copied().map(f64::from).collect()
                }
            })
        })?;
        scores.into_bound_py_any(row.py())
    }

    fn evaluate<'py>(&self, py: Python<'py>, files: &Files) -> PyResult<Bound<'py, PyAny>> {
        to_plain(py, &released(py, || Ok(self.model.evaluate(&files.0)?))?)
    }

    fn report(&self, py: Python<'_>, files: Option<&Files>) -> PyResult<String> {
        released(py, || {
            let quality = files.map(|files| self.model.evaluate(&files.0)).transpose()?;
            Ok(self.model.report(quality.as_ref()))
        })
    }
}
