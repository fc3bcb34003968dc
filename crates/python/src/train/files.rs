//! Tables in files or in memory, and how to read them.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use arrow_array::{ArrayRef, RecordBatch};
use mlkit::pipeline::table::{DecimalMark, Header, Input, Table};
use mlkit::train::{self, DateOrder};
use pyo3::prelude::*;
use pyo3_arrow::{PyArray, PyTable};
use serde::Deserialize;

use crate::calls::{from_plain, held};
use crate::error::Result;

/// What messages call a table in memory.
const IN_MEMORY: &str = "the table";

/// The fields of `mlkit.Files`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reading {
    separator: Option<char>,
    decimal: Option<DecimalMark>,
    encoding: Option<String>,
    header: Option<HeaderLine>,
    quotes: bool,
    date_order: Option<DateOrder>,
    skip_bad_rows: bool,
    max_line_bytes: Option<usize>,
    max_columns: Option<usize>,
    threads: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a header is a line's number from 1, or False")]
enum HeaderLine {
    Number(NonZeroU64),
    Exists(bool),
}

impl Reading {
    fn apply(self, files: train::Files) -> Result<train::Files> {
        let mut table = Table::new().quotes(self.quotes).header(match self.header {
            Some(HeaderLine::Number(line)) => Header::Line(line),
            Some(HeaderLine::Exists(false)) => Header::Absent,
            _ => Header::Find,
        });
        table = self.separator.into_iter().try_fold(table, Table::separator)?;
        table = self.encoding.as_deref().into_iter().try_fold(table, Table::encoding)?;
        table = self.decimal.into_iter().fold(table, Table::decimal_mark);
        table = self.max_line_bytes.into_iter().fold(table, Table::max_line_bytes);
        table = self.max_columns.into_iter().fold(table, Table::max_columns);
        table = self.threads.into_iter().fold(table, Table::threads);
        Ok(files.table(table).skip_bad_rows(self.skip_bad_rows).date_order(self.date_order))
    }
}

#[pyclass(frozen, module = "mlkit._native")]
pub(crate) struct Files(pub(crate) train::Files);

#[pymethods]
impl Files {
    #[staticmethod]
    fn at(paths: Vec<PathBuf>, reading: &Bound<'_, PyAny>) -> PyResult<Self> {
        let reading: Reading = from_plain(reading)?;
        held(|| reading.apply(train::Files::new(paths)).map(Self))
    }

    /// The columns of any Arrow table, then some more. All are shared, and none is copied.
    #[staticmethod]
    fn in_memory(
        table: Option<PyTable>,
        columns: Vec<(String, PyArray)>,
        reading: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let reading: Reading = from_plain(reading)?;
        let columns = columns.into_iter().map(|(name, array)| (name, array.into_inner().0));
        held(|| {
            let (batches, schema) = table.map(PyTable::into_inner).unzip();
            let empty = schema.map(RecordBatch::new_empty);
            let batches: Vec<_> = batches.into_iter().flatten().chain(empty).collect();
            let input = Input::arrow(IN_MEMORY, joined(&batches, &columns.collect::<Vec<_>>())?)?;
            reading.apply(input.into()).map(Self)
        })
    }

    /// The rows that the last reading skipped, and what was wrong with the first.
    fn bad_rows(&self) -> (u64, Option<String>) {
        let skipped = self.0.input().bad_rows();
        (skipped.count, skipped.first.map(|row| row.to_string()))
    }
}

/// Gives each batch its part of `columns`.
fn joined(batches: &[RecordBatch], columns: &[(String, ArrayRef)]) -> Result<Vec<RecordBatch>> {
    if columns.is_empty() {
        return Ok(batches.to_vec());
    }
    let nullable = |(name, array)| (name, array, true);
    let extra = RecordBatch::try_from_iter_with_nullable(columns.iter().cloned().map(nullable))?;
    if batches.is_empty() {
        return Ok(vec![extra]);
    }
    let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
    if rows != extra.num_rows() {
        let (name, count) = (&columns[0].0, extra.num_rows());
        return Err(crate::error::Failure::data(format_args!(
            "the table has {rows} rows, and `{name}` has {count}"
        )));
    }
    let mut start = 0;
    let join = |batch: &RecordBatch| {
        let part = extra.slice(start, batch.num_rows());
        start += batch.num_rows();
        let named = [batch, &part].into_iter().flat_map(|batch| {
            let names = batch.schema_ref().fields().iter().map(|field| field.name().clone());
            names.zip(batch.columns().iter().cloned())
        });
        Ok(RecordBatch::try_from_iter_with_nullable(named.map(nullable))?)
    };
    batches.iter().map(join).collect()
}
