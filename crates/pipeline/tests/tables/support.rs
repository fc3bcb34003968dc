use std::num::NonZeroUsize;

use arrow_array::RecordBatch;
use arrow_cast::display::array_value_to_string;
use itertools::Itertools;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{self, Input, Table, TableLoader};
use mlkit_pipeline::{Error, Kind, Result};

pub(crate) fn input(content: impl AsRef<[u8]>) -> Input {
    Input::bytes("t", content.as_ref())
}

pub(crate) fn threads(count: usize) -> Table {
    Table::new().threads(NonZeroUsize::new(count).unwrap())
}

pub(crate) fn fit(content: impl AsRef<[u8]>) -> TableLoader {
    Table::new().fit(&input(content)).unwrap()
}

pub(crate) fn read_input(table: &Table, input: &Input) -> Result<RecordBatch> {
    table.fit(input)?.load(input)?.collect()
}

pub(crate) fn read(table: &Table, content: impl AsRef<[u8]>) -> Result<String> {
    Ok(shown(&read_input(table, &input(content))?))
}

pub(crate) fn load(loader: &TableLoader, content: impl AsRef<[u8]>) -> Result<String> {
    Ok(shown(&loader.load(&input(content))?.collect()?))
}

/// The values of each row. Numbers always have a point, which tells them from text.
pub(crate) fn cells(batch: &RecordBatch) -> Vec<Vec<Option<String>>> {
    let row = |row| {
        let columns = batch.columns().iter();
        columns
            .map(|it| it.is_valid(row).then(|| array_value_to_string(it, row).unwrap()))
            .collect()
    };
    (0..batch.num_rows()).map(row).collect()
}

/// A batch as `name|name / cell|cell / ...`, with `_` for a missing value.
pub(crate) fn shown(batch: &RecordBatch) -> String {
    let names = batch.schema_ref().fields().iter().map(|field| field.name()).join("|");
    let rows = cells(batch).into_iter();
    let rows = rows.map(|row| row.iter().map(|cell| cell.as_deref().unwrap_or("_")).join("|"));
    [names].into_iter().chain(rows).join(" / ")
}

pub(crate) fn kinds(loader: &TableLoader) -> Vec<Kind> {
    loader.shape().unwrap().columns().iter().map(|column| column.kind).collect()
}

/// `count` rows of a number and a word. 100,000 of them are more than an input's head.
pub(crate) fn filler(count: usize) -> String {
    (0..count).map(|row| format!("{row},some words {}\n", row % 7)).collect()
}

pub(crate) fn table_error<T: std::fmt::Debug>(result: Result<T>) -> table::Error {
    match result {
        Err(Error::Table(error)) => error,
        other => panic!("not a table's error: {other:?}"),
    }
}

#[track_caller]
pub(crate) fn assert_says<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
