//! Agreement with other parsers, on random input.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use csv::{QuoteStyle, ReaderBuilder, Terminator, WriterBuilder};
use itertools::Itertools;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{BadRows, Table, TableLoader};
use mlkit_pipeline::{Column, Kind};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use crate::support::{cells, input, read_input, threads};

type Cells = Vec<Vec<Option<String>>>;

const NAMES: [&str; 3] = ["a", "b", "c"];

fn as_text(table: &Table, content: &[u8]) -> Cells {
    let shape = NAMES.map(|name| Column::new(name, Kind::Text)).into_iter().collect();
    let data = TableLoader::new(&shape, table).unwrap().load(&input(content)).unwrap();
    cells(&data.collect().unwrap())
}

fn written(rows: &[Vec<String>], separator: u8, quote_all: bool, end: Terminator) -> Vec<u8> {
    let style = if quote_all { QuoteStyle::Always } else { QuoteStyle::Necessary };
    let mut builder = WriterBuilder::new();
    let mut writer =
        builder.delimiter(separator).quote_style(style).terminator(end).from_writer(vec![]);
    writer.write_record(NAMES).unwrap();
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

fn by_the_oracle(content: &[u8], separator: u8) -> Cells {
    let records = ReaderBuilder::new().delimiter(separator).from_reader(content).into_records();
    let cell = |cell: &str| (!cell.is_empty()).then(|| cell.to_owned());
    records.map(|record| record.unwrap().iter().map(cell).collect()).collect()
}

#[rstest]
fn quoted_line_ends_cross_blocks(#[values(1, 2, 7, 32)] count: usize) {
    let mut random = fastrand::Rng::with_seed(count as u64);
    let mut cell = |longest: usize| -> String {
        (0..random.usize(..longest))
            .map(|_| random.choice("xé,\"\n\r".chars().collect_vec()).unwrap())
            .collect()
    };
    let mut rows = (0..6000).map(|_| vec![cell(4), cell(150), cell(20)]).collect_vec();
    rows[3000][1] = "one\r\n\"cell\", longer than a block\n".repeat(20_000);
    let content = written(&rows, b',', false, Terminator::CRLF);
    assert!(as_text(&threads(count), &content) == by_the_oracle(&content, b','));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn cells_are_those_of_the_csv_crate(
        rows in vec(vec("|[xé1]{1,40}|[xé1,;|\"\n\r]{1,6}|x[x \t,\"\n]{0,80}x", 3), 0..12),
        separator in select(b",;\t|".to_vec()),
        quote_all: bool,
        end in select(vec![Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')]),
    ) {
        let content = written(&rows, separator, quote_all, end);
        prop_assert_eq!(as_text(&threads(1), &content), by_the_oracle(&content, separator));
    }

    #[test]
    fn values_are_those_of_serde_json(rows in vec(vec(".{0,24}", 3), 1..6)) {
        let object = |row: &Vec<String>| serde_json::json!({"a": row[0], "b": row[1], "c": row[2]});
        let cell = |cell: &String| (!cell.is_empty()).then(|| cell.clone());
        let expected: Cells = rows.iter().map(|row| row.iter().map(cell).collect()).collect();
        prop_assert_eq!(as_text(&threads(1), rows.iter().map(object).join("\n").as_bytes()), expected);
    }

    #[test]
    fn numbers_are_those_of_the_standard_library(
        numbers in vec("-?(0|[1-9][0-9]{0,10})(\\.[0-9]{1,11}(e-[0-9]{1,2})?)?", 1..40),
        mark in select(vec![".", ","]),
    ) {
        let content = format!("a;b\n0.5;x\n{};x\n", numbers.join(";x\n")).replace('.', mark);
        let batch = read_input(&threads(1), &input(content)).unwrap();
        let values = &batch.column(0).as_primitive::<Float64Type>().values()[1..];
        let expected = numbers.iter().map(|number| number.parse::<f64>().unwrap().to_bits());
        prop_assert_eq!(values.iter().map(|it| it.to_bits()).collect_vec(), expected.collect_vec());
    }

    #[test]
    fn each_row_of_noise_is_kept_or_counted(
        start in select(vec!["", "a,b\n", "{\"a\":1}\n{\"a\":"]),
        noise in vec(select(b"ab1.,;\t\"\"\n\n\r {}:\\\xc3\xa9\0".to_vec()), 0..150),
    ) {
        let input = input([start.as_bytes(), &noise].concat());
        let read = |mode| read_input(&threads(1).bad_rows(mode), &input).map(|it| it.num_rows());
        if let Ok(all) = read(BadRows::Mark("bad".into())) {
            let kept = read(BadRows::Skip).unwrap();
            prop_assert_eq!(kept as u64 + input.bad_rows().count, all as u64);
            prop_assert_eq!(read(BadRows::Fail).is_ok(), kept == all);
        }
    }
}
