//! Which cells are numbers, and which columns.

use mlkit_pipeline::Kind::{self, Number, Text};
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{BadRows, Error, Look, Place, Table};
use rstest::rstest;

use crate::support::{assert_says, filler, fit, input, kinds, load, read, table_error};

#[rstest]
#[case("0", "0.0")]
#[case("-12", "-12.0")]
#[case("+3", "3.0")]
#[case("123456789", "123456789.0")]
#[case("9007199254740991", "9007199254740991.0")]
#[case(".5", "0.5")]
#[case("5.", "5.0")]
#[case("1e5", "100000.0")]
#[case("1.5E-3", "0.0015")]
#[case("-inf", "-inf")]
#[case("−2.5", "-2.5")]
#[case("(2.5)", "-2.5")]
#[case("2.5-", "-2.5")]
#[case("-$1'234.5", "-1234.5")]
#[case("NA", "_")]
#[case("n/a", "_")]
#[case("NaN", "_")]
#[case("NULL", "_")]
#[case("?", "_")]
#[case("#DIV/0!", "_")]
fn is_a_number(#[case] cell: &str, #[case] value: &str) {
    let rows = read(&Table::new(), format!("a,b\n1,x\n{cell},y\n")).unwrap();
    assert_eq!(rows, format!("a|b / 1.0|x / {value}|y"));
}

#[rstest]
fn makes_its_column_text(
    #[values(
        "007",
        "-01",
        "00.5",
        "9007199254740993",
        "12345678901234567890",
        "1e5f",
        "12e45678",
        "12345e67",
        "0x1f",
        "2024-01-02",
        "1.2.2024",
        "12:30",
        "12 34",
        "--1",
        "5%",
        "$",
        "true"
    )]
    cell: &str,
) {
    let rows = read(&Table::new(), format!("a,b\n1,x\nNA,y\n{cell},z\n")).unwrap();
    assert_eq!(rows, format!("a|b / 1|x / NA|y / {cell}|z"));
}

#[test]
fn a_column_with_no_value_takes_anything_later() {
    let loader = fit("a,b\n,1\n,2\n");
    assert_eq!(load(&loader, "a,b\nword,1\n2.5,2\n").unwrap(), "a|b / word|1.0 / 2.5|2.0");
}

#[rstest]
fn a_late_change_is_seen_or_reported(
    #[values("word", "007", "12345678901234567890")] late: &str,
    #[values(BadRows::Fail, BadRows::Skip)] bad_rows: BadRows,
) {
    let input = input(format!("a,b\n{}{late},x\n", filler(100_000)));
    let table = Table::new().bad_rows(bad_rows);
    assert_eq!(kinds(&table.fit(&input).unwrap()), [Text, Text]);

    let guessed = table.look(Look::Head).fit(&input).unwrap();
    assert_eq!(kinds(&guessed), [Number, Text]);
    match table_error(guessed.load(&input).unwrap().collect()) {
        Error::WrongGuess { place, column, value, .. } => {
            assert_eq!((place, &*column, &*value), (Place::Line(100_002), "a", late));
        }
        other => panic!("{other:?}"),
    }
}

#[rstest]
#[case("2.5", Number)]
#[case("word", Text)]
#[case("", Text)]
fn the_head_reaches_to_a_first_value(#[case] late: &str, #[case] kind: Kind) {
    let input = input(format!("a,b,c\n{}1,x,{late}\n", filler(100_000).replace('\n', ",\n")));
    for look in [Look::All, Look::Head] {
        assert_eq!(kinds(&Table::new().look(look).fit(&input).unwrap()), [Number, Text, kind]);
    }
}

#[test]
fn a_late_decimal_comma_is_a_number() {
    let content = format!("a;b\n{}2,5;x\n", filler(100_000).replace(',', ";"));
    assert!(read(&Table::new(), content).unwrap().ends_with(" / 2.5|x"));
}

#[test]
fn a_set_kind_overrules_the_cells() {
    let table = Table::new().kind("A", Number).kind("b", Text);
    assert_eq!(read(&table, "a,b\n007,1.50\n").unwrap(), "a|b / 7.0|1.50");
    assert_says(read(&table, "a,c\n1,2\n"), &["`b`", "`c`"]);
    assert_says(read(&Table::new().kind("a", Kind::Vector), "a\n1\n"), &["`a`", "vectors"]);
}

#[test]
fn a_word_among_numbers_is_pointed_out() {
    let loader = fit(format!("a,b\n{}Total,x\n", filler(20)));
    let [stray] = loader.strays() else { panic!("{:?}", loader.strays()) };
    assert_eq!(
        (stray.place.clone(), &*stray.column, &*stray.value),
        (Place::Line(22), "a", "Total")
    );
}
