//! Scores every row of some files. A bad row that is to be skipped keeps its place, and is marked.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use itertools::Itertools;
use mlkit_pipeline::table::BadRows;
use mlkit_pipeline::{Accept, Data, Rows, with_rows};

use crate::auto::FEATURES;
use crate::step::{PREDICTION, PROBABILITIES};
use crate::{Files, Model, Result};

const BAD_ROW: &str = "mlkit.bad_row";

pub(super) fn marking() -> BadRows {
    BadRows::Mark(BAD_ROW.to_owned())
}

impl Model {
    /// The prediction, any probabilities, the features if it `explains`, and any marks.
    pub(super) fn scored(&self, files: &Files, explains: bool) -> Result<Data> {
        let data = self.load_with(files, [], marking())?;
        let columns = [
            Some(PREDICTION),
            (!self.classes().is_empty()).then_some(PROBABILITIES),
            explains.then_some(FEATURES),
            data.shape().names().contains(&BAD_ROW).then_some(BAD_ROW),
        ];
        Ok(self.chain.transform_columns(&data, columns.into_iter().flatten())?)
    }
}

/// Calls `read` with a scored batch less its marks, and with what tells whether a row is bad.
pub(super) fn with_scored_rows<T>(
    scored: &RecordBatch,
    read: impl FnOnce(&Rows<'_>, &dyn Fn(usize) -> bool) -> Result<T>,
) -> Result<T> {
    let marks = scored.column_by_name(BAD_ROW).map(|marks| marks.as_boolean());
    let others = (0..scored.num_columns() - usize::from(marks.is_some())).collect_vec();
    let scored = scored.project(&others).map_err(mlkit_pipeline::Error::from)?;
    let is_bad = |row| marks.is_some_and(|marks| marks.value(row));
    with_rows(&scored, Accept::Any, |rows| read(rows, &is_bad))?
}
