//! Lists, arrays and tensors of token ids, into one flat store.

use mlkit::collate::{Sequences, SequencesBuilder};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};

use crate::error::Failure;
use crate::tensors::as_array_or_list;

pub(super) fn sequences_of(rows: &Bound<'_, PyAny>) -> PyResult<Sequences> {
    let (py, mut sequences, mut ids) = (rows.py(), SequencesBuilder::default(), Vec::new());
    for (number, row) in rows.try_iter()?.enumerate() {
        ids.clear();
        if read(&row?, &mut ids).is_none() {
            let wanted =
                "a list or 1-D array of whole token ids from 0 to 2³² - 1, with no padding";
            let error = PyErr::from(Failure::data(format!("sample {number}: is not {wanted}")));
            error.value(py).setattr("sample", number.to_string())?;
            return Err(error);
        }
        sequences.push(&ids);
        py.check_signals()?;
    }
    Ok(sequences.build())
}

fn read(row: &Bound<'_, PyAny>, ids: &mut Vec<u32>) -> Option<()> {
    let mut push = |id: Bound<'_, PyAny>| id.extract().ok().map(|id| ids.push(id));
    if let Ok(list) = row.cast::<PyList>() {
        return list.iter().try_for_each(push);
    }
    if row.is_instance_of::<PyBytes>() {
        return None;
    }
    let row = &as_array_or_list(row).ok()?;
    let types = [array::<i64>, array::<i32>, array::<u16>, array::<u32>];
    match types.iter().find_map(|read| read(row)) {
        Some(found) => found.map(|found| *ids = found),
        None => row.try_iter().ok()?.try_for_each(|id| push(id.ok()?)),
    }
}

/// If `row` is an array of this type: its ids, unless one is out of range.
fn array<T: Element + Copy + TryInto<u32>>(row: &Bound<'_, PyAny>) -> Option<Option<Vec<u32>>> {
    let array = row.cast::<PyArray1<T>>().ok()?.try_readonly().ok()?;
    let (array, mut fits) = (array.as_array(), true);
    let narrow = |&id: &T| id.try_into().inspect_err(|_| fits = false).unwrap_or(0);
    let ids = array.iter().map(narrow).collect();
    Some(fits.then_some(ids))
}
