//! Rows that cannot be read, and limits.

use mlkit_pipeline::Kind;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{BadRowCount, BadRows, Error, Fault, Place, Table};
use rstest::rstest;

use crate::support::{assert_says, filler, input, read, read_input, shown, table_error, threads};

#[rstest]
#[case::short(b"2", &["has 1 cell,", "has 2"])]
#[case::long(b"2,y,z", &["has 3 cells"])]
#[case::unclosed(b"2,\"y", &["not closed"])]
#[case::text_after_quote(b"\"2,y\"z", &["not closed"])]
#[case::legacy(b"2,K\xf6ln", &["0xf6", "--encoding"])]
#[case::word(b"two,y", &["column `a`", "`two`", "leave the cell empty"])]
#[case::overflow(b"12e45678,y", &["`12e45678`"])]
fn fails_or_is_skipped_or_marked(
    #[case] bad: &[u8],
    #[case] parts: &[&str],
    #[values("\n", "\r\n", "\r")] end: &str,
) {
    let lines: [&[u8]; 6] = [b"a,b", b"1,\"x", b"x\"", bad, b"3,\"z\"", b""];
    let input = input(lines.join(end.as_bytes()));
    let read = |mode| read_input(&Table::new().kind("a", Kind::Number).bad_rows(mode), &input);
    assert_says(read(BadRows::Fail), &[&["t, line 4: "], parts].concat());

    assert_eq!(shown(&read(BadRows::Skip).unwrap()), format!("a|b / 1.0|x{end}x / 3.0|z"));
    let BadRowCount { count, first } = input.bad_rows();
    assert_eq!((count, first.unwrap().place), (1, Place::Line(4)));

    let marked = shown(&read(BadRows::Mark("bad".into())).unwrap());
    assert_eq!(marked, format!("a|b|bad / 1.0|x{end}x|false / _|_|true / 3.0|z|false"));
}

#[rstest]
fn counts_and_places_hold_across_blocks(#[values(1, 2, 7, 32)] count: usize) {
    let good = filler(30_000);
    let input = input(format!("a,b\n{good}x,y\n{good}1,\"open\n{good}1\n{good}"));
    let table = threads(count).kind("a", Kind::Number);
    let loader = table.clone().bad_rows(BadRows::Skip).fit(&input).unwrap();
    let data = loader.load(&input).unwrap();

    // Counting wants no column, and must still drop the row with the bad cell.
    assert_eq!(data.count().unwrap(), 120_000);
    assert_eq!(data.collect().unwrap().num_rows(), 120_000);
    data.batches().unwrap().next().unwrap().unwrap();
    let BadRowCount { count, first } = input.bad_rows();
    assert_eq!((count, first.unwrap().place), (3, Place::Line(30_002)));

    let strict = loader.with_settings(&table).load(&input).unwrap();
    assert_says(strict.collect(), &["line 30002", "`x`"]);
}

#[test]
fn an_unclosed_quote_costs_one_row_even_past_the_limit() {
    let input = input(format!("a,b\n1,\"open\n{}", filler(100_000)));
    let table = Table::new().max_line_bytes(600_000).bad_rows(BadRows::Skip);
    assert_eq!(read_input(&table, &input).unwrap().num_rows(), 100_000);
    assert_eq!(input.bad_rows().first.unwrap().fault, Fault::UnclosedQuote);
}

#[rstest]
#[case::in_a_block("a,b\n1,x\n2,", 100, 3)]
#[case::over_blocks("a,b\n1,x\n2,", 1 << 20, 3)]
#[case::short_header("a,", 100, 1)]
#[case::long_header("a,", 1 << 20, 1)]
fn a_long_line_needs_a_higher_limit(#[case] start: &str, #[case] size: usize, #[case] at: u64) {
    let content = format!("{start}{}\n", "y".repeat(size - 2));
    assert!(read(&Table::new().max_line_bytes(size), &content).unwrap().ends_with("yyy"));
    let error = table_error(read(&Table::new().max_line_bytes(size - 1), &content));
    assert!(matches!(error, Error::LineTooLong { line, .. } if line == at), "{error}");
}

#[rstest]
#[case("a,b,c\n1,2,3\n")]
#[case("{\"a\":1,\"b\":2}\n{\"c\":3}\n")]
fn many_columns_need_a_higher_limit(#[case] content: &str) {
    assert!(read(&Table::new().max_columns(3), content).unwrap().starts_with("a|b|c"));
    assert_says(read(&Table::new().max_columns(2), content), &["limit of 2", "--max-columns"]);
}
