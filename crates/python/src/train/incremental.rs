//! The linear model behind the scikit-learn estimators' `partial_fit`.

use mlkit::files::Container;
use mlkit::train::step::{self, Matrix};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::calls::{held, released};

/// The values, and for sparse rows their offsets and columns.
#[derive(FromPyObject)]
struct Arrays<'py>(
    PyReadonlyArray1<'py, f32>,
    Option<(PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>)>,
);

impl Arrays<'_> {
    fn matrix(&self) -> PyResult<Matrix<'_>> {
        let values = self.0.as_slice()?;
        let Some((offsets, columns)) = &self.1 else { return Ok(Matrix::Dense(values)) };
        Ok(Matrix::Sparse { offsets: offsets.as_slice()?, columns: columns.as_slice()?, values })
    }
}

#[pyclass(module = "mlkit._native")]
pub(super) struct Incremental(step::Incremental);

#[pymethods]
impl Incremental {
    #[staticmethod]
    fn untrained(width: u32, classes: Option<u32>, seed: u64) -> PyResult<Self> {
        held(|| {
            let model = match classes {
                Some(classes) => step::Incremental::classifier(width, classes),
                None => step::Incremental::regressor(width),
            };
            Ok(Self(model?.seed(seed)))
        })
    }

    #[new]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        held(|| {
            Ok(Self(step::Incremental::from_container(&Container::from_bytes(
                bytes,
                "the bytes",
            )?)?))
        })
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        held(|| Ok((self.0.to_container()?.to_bytes(),)))
    }

    fn learn(
        &mut self,
        rows: Arrays<'_>,
        labels: PyReadonlyArray1<'_, f64>,
        weights: Option<PyReadonlyArray1<'_, f64>>,
        passes: u32,
    ) -> PyResult<()> {
        let weights = weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let (py, matrix, labels) = (labels.py(), rows.matrix()?, labels.as_slice()?);
        released(py, || Ok(self.0.learn(matrix, labels, weights, passes)?))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: Arrays<'_>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let matrix = rows.matrix()?;
        Ok(released(py, || Ok(self.0.predict(matrix)?))?.into_pyarray(py))
    }
}
