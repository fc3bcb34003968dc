//! Parquet.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Date32Array, DictionaryArray, Float32Array, Int64Array,
    LargeStringArray, ListArray, RecordBatch, StringArray, TimestampSecondArray,
};
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{BadRows, Input, Table};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use rstest::rstest;

use crate::support::{assert_says, filler, fit, input, load, read, read_input, threads};

fn written(batch: &RecordBatch) -> Vec<u8> {
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(7000)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn column(array: impl arrow_array::Array + 'static) -> Vec<u8> {
    written(&RecordBatch::try_from_iter([("a", Arc::new(array) as ArrayRef)]).unwrap())
}

#[rstest]
#[case::integers(column(Int64Array::from(vec![Some(1), None])), "1.0 / _")]
#[case::long_ids(column(Int64Array::from(vec![1, (1 << 53) + 1])), "1 / 9007199254740993")]
#[case::floats(column(Float32Array::from(vec![0.5, f32::NAN])), "0.5 / _")]
#[case::strings(column(LargeStringArray::from(vec!["12", ""])), "12 / _")]
#[case::dictionary(column(DictionaryArray::<Int32Type>::from_iter(["x", "x"])), "x / x")]
#[case::bytes(column(BinaryArray::from_vec(vec![b"x", b"\xff"])), "x / ff")]
#[case::booleans(column(BooleanArray::from(vec![true, false])), "true / false")]
#[case::dates(column(Date32Array::from(vec![1])), "1970-01-02")]
#[case::times(column(TimestampSecondArray::from(vec![1]).with_timezone("UTC")), "1970-01-01T00:00:01")]
#[case::lists(column(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), None])), "[1] / _")]
fn types_become_numbers_or_text(#[case] file: Vec<u8>, #[case] rows: &str) {
    assert_eq!(read(&Table::new(), file).unwrap(), format!("a / {rows}"));
}

#[rstest]
fn gives_the_rows_of_the_csv_file(#[values(1, 2, 7, 32)] count: usize) {
    let csv = input(format!("a,b,c\n{}", filler(20_000).replace('\n', ",0.5\n")));
    let expected = read_input(&Table::new(), &csv).unwrap();
    let file = input(written(&expected.project(&[2, 0, 1]).unwrap()));
    let data = threads(count).fit(&csv).unwrap().load(&file).unwrap();
    assert_eq!(data.collect().unwrap(), expected);
    assert_eq!(data.count().unwrap(), 20_000);
}

#[test]
fn batches_in_memory_are_read_as_their_file_would_be() {
    let rows = read_input(&Table::new(), &input(format!("a,b\n{}", filler(9000)))).unwrap();
    let batches = vec![rows.slice(0, 0), rows.slice(0, 5000), rows.slice(5000, 4000)];
    let in_memory = Input::arrow("t", batches).unwrap();
    assert_eq!(read_input(&Table::new(), &in_memory).unwrap(), rows);
    assert!(Input::arrow("t", vec![rows.clone(), rows.project(&[1]).unwrap()]).is_err());
}

#[test]
fn takes_the_kinds_of_the_loader() {
    assert_eq!(load(&fit("a\nx\n"), column(Int64Array::from(vec![12]))).unwrap(), "a / 12");
    let strings = column(StringArray::from(vec!["1.5", "NA", "word"]));
    assert_says(load(&fit("a\n1\n"), &strings), &["t, row 3: ", "`word`"]);
    let skipping = fit("a\n1\n").with_settings(&Table::new().bad_rows(BadRows::Skip));
    assert_eq!(load(&skipping, &strings).unwrap(), "a / 1.5 / _");
}

#[test]
fn a_cut_file_is_an_error() {
    let file = column(Int64Array::from(vec![1]));
    assert_says(read(&Table::new(), &file[..file.len() - 9]), &["t: ", "is the copy complete?"]);
}
