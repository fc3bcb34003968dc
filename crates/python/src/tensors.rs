//! Takes tensors without importing their library.

use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// A tensor, from any device, as an array. Anything else stays as it is.
pub(crate) fn as_array_or_list<'py>(given: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, is_plain) = (given.py(), given.is_instance_of::<PyList>());
    if is_plain || given.is_instance_of::<PyUntypedArray>() || !given.hasattr(intern!(py, "cpu"))? {
        return Ok(given.clone());
    }
    given.call_method0(intern!(py, "cpu"))?.call_method0(intern!(py, "numpy"))
}
