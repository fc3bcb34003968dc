//! Samples as dictionaries, in the manner of WebDataset.

use mlkit::stream::{Bytes, Key, Origin, Sample};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyDict, PyString};

/// How many of the latest origins keep their string. A shuffle draws from several shards at a time.
const ORIGINS: usize = 16;

/// Makes dictionaries, and keeps the strings that they have in common.
#[derive(Default)]
pub(crate) struct Dictionaries {
    /// The name that each position had last.
    names: Vec<(String, Py<PyString>)>,
    urls: Vec<(Origin, Py<PyString>)>,
}

impl Dictionaries {
    pub(crate) fn of<'py>(
        &mut self,
        py: Python<'py>,
        sample: &Sample,
    ) -> PyResult<Bound<'py, PyDict>> {
        let dictionary = PyDict::new(py);
        dictionary.set_item(intern!(py, "__key__"), text_of(py, sample.key())?)?;
        dictionary.set_item(intern!(py, "__url__"), self.url(py, sample.origin()))?;
        for (at, field) in sample.fields().iter().enumerate() {
            if self.names.get(at).is_none_or(|(name, _)| name != field.name()) {
                self.names.truncate(at);
                self.names.push((field.name().into(), PyString::new(py, field.name()).unbind()));
            }
            dictionary.set_item(&self.names[at].1, PyBytes::new(py, field.data()))?;
        }
        Ok(dictionary)
    }

    fn url(&mut self, py: Python<'_>, origin: &Origin) -> &Py<PyString> {
        let at = self.urls.iter().position(|(known, _)| known == origin).unwrap_or_else(|| {
            self.urls.truncate(ORIGINS - 1);
            self.urls.insert(0, (origin.clone(), PyString::new(py, &origin.url()).unbind()));
            0
        });
        &self.urls[at].1
    }
}

/// Bytes that are not UTF-8 are escaped as in Python's file names, so they can be written back.
pub(crate) fn text_of<'py>(py: Python<'py>, key: &Key) -> PyResult<Bound<'py, PyAny>> {
    match str::from_utf8(key.as_bytes()) {
        Ok(text) => Ok(PyString::new(py, text).into_any()),
        Err(_) => {
            PyBytes::new(py, key.as_bytes()).call_method1("decode", ("utf-8", "surrogateescape"))
        }
    }
}

/// The sample of a key, a URL, and the names and bytes of its fields.
pub(crate) fn sample_of(given: &Bound<'_, PyAny>) -> PyResult<Sample> {
    let (key, url, fields): (PyBackedBytes, String, Vec<(PyBackedStr, PyBackedBytes)>) =
        given.extract()?;
    let sample = Sample::new(key).with_origin(Origin::Url(url));
    Ok(fields
        .into_iter()
        .fold(sample, |all, (name, data)| all.with(&name, Bytes::from_owner(data))))
}
