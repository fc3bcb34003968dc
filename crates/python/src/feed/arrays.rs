//! Hands the arrays of a batch to NumPy, with no copy.

use mlkit::feed::{Arrays, Batch};
use numpy::IntoPyArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::stream::text_of;

const NET_INPUT: [&str; 4] = ["src_tokens", "src_lengths", "prev_output_tokens", "src_lang_id"];

/// What a model of fairseq or transformers takes. Each array passes through `convert`, if given.
pub(super) fn dictionary_of<'py>(
    py: Python<'py>,
    batch: Batch,
    with_ids: bool,
    convert: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let (dictionary, mut net_input) = (PyDict::new(py), None);
    if with_ids {
        let keys = batch.keys.iter().map(|key| text_of(py, key));
        dictionary.set_item(intern!(py, "keys"), keys.collect::<PyResult<Vec<_>>>()?)?;
    }
    if let Arrays::Fairseq(arrays) = &batch.arrays {
        dictionary.set_item(intern!(py, "nsentences"), arrays.nsentences())?;
        dictionary.set_item(intern!(py, "ntokens"), arrays.ntokens)?;
        dictionary.set_item(intern!(py, "net_input"), &*net_input.insert(PyDict::new(py)))?;
    }
    for (name, array) in batch.into_named_arrays() {
        if name != "id" || with_ids || net_input.is_some() {
            let array = array.into_pyarray(py).into_any();
            let array = convert.map_or_else(|| Ok(array.clone()), |it| it.call1((&array,)))?;
            let within = net_input.as_ref().filter(|_| NET_INPUT.contains(&name));
            within.unwrap_or(&dictionary).set_item(name, array)?;
        }
    }
    Ok(dictionary)
}
