//! A fitted loader on other files.

use std::num::NonZeroUsize;

use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{BadRows, Table, TableLoader};
use mlkit_pipeline::{Column, Error, Kind, Scan};
use rstest::rstest;

use crate::support::{assert_says, fit, input, load, shown};

const TRAINING: &str = "unit_price,code\n1.5,007\n";

#[rstest]
#[case::reordered("code,unit_price\n12,2.5\n")]
#[case::extras("x,unit_price,x,code\nq,2.5,q,12\n")]
#[case::respelled(" Unit Price ,CODE\n2.5,12\n")]
#[case::exact_name_first("Code,unit_price,code\nq,2.5,12\n")]
#[case::under_a_title_as_wide("Sales,May\nunit_price,code\n2.5,12\n")]
#[case::zero_led_number("unit_price,code\n02.5,12\n")]
#[case::json("{\"code\": 12, \"x\": [], \"Unit_Price\": 2.5}\n")]
fn finds_columns_by_name(#[case] content: &str) {
    assert_eq!(load(&fit(TRAINING), content).unwrap(), "unit_price|code / 2.5|12");
}

#[rstest]
#[case::misspelled("unit_prize,code\n1,2\n", &["reading t", "`unit_price`", "`unit_prize`"])]
#[case::all_missing("p,q\n1,2\n", &["t: ", "`unit_price`, `code`", "`p`, `q`"])]
#[case::name_as_a_value("p,q\ncode,2\n", &["`unit_price`, `code`"])]
#[case::two_candidates("unit_price,Code,CODE\n1,2,3\n", &["`Code`", "`CODE`", "`code`"])]
#[case::twice("unit_price,code,code\n1,2,3\n", &["columns 2 and 3"])]
#[case::json("{\"unit_price\": 1}\n", &["reading t", "`code`"])]
fn names_what_it_cannot_find(#[case] content: &str, #[case] parts: &[&str]) {
    assert_says(fit(TRAINING).load(&input(content)), parts);
}

#[test]
fn narrows_and_changes_kinds() {
    let loader = fit(TRAINING).select(["code"]).unwrap();
    assert_eq!(load(&loader, "code\n012\n").unwrap(), "code / 012");
    assert_eq!(loader.column_name("CODE").unwrap(), "code");
    assert!(matches!(loader.select(["cost"]), Err(Error::MissingColumn { .. })));
    let loader = loader.with_kind("code", Kind::Number).unwrap();
    assert_eq!(load(&loader, "code\n012\n").unwrap(), "code / 12.0");
}

#[test]
fn is_made_from_a_shape() {
    let shape =
        [Column::new("b", Kind::Text), Column::new("a", Kind::Number)].into_iter().collect();
    let loader = TableLoader::new(&shape, &Table::new()).unwrap();
    assert_eq!(loader.shape().unwrap(), shape);
    assert_eq!(load(&loader, "a,b\n1,2\n").unwrap(), "b|a / 2|1.0");
}

#[test]
fn a_saved_loader_keeps_its_columns_and_decimal_mark() {
    let table = Table::new().bad_rows(BadRows::Skip);
    let json = serde_json::to_string(&table.fit(&input("a;b\n0,5;x\n")).unwrap()).unwrap();
    let opened: TableLoader = serde_json::from_str(&json).unwrap();
    assert_eq!(load(&opened, "a;b\n1,234;7\n").unwrap(), "a|b / 1.234|7");
    assert_eq!(load(&opened, "a,b\n1.234,7\n").unwrap(), "a|b / 1.234|7");
    assert_says(load(&opened, "a,b\nword,7\n"), &["line 2", "`word`"]);
}

#[test]
fn a_scan_makes_only_the_wanted_columns() {
    let scan = |loader: &TableLoader, columns| {
        let data = loader.load(&input("a,b,c\nword,x,2\n")).unwrap();
        let mut tasks = data.source().scan(&Scan { columns, threads: NonZeroUsize::MIN }).unwrap();
        shown(&tasks.next().unwrap().unwrap()().unwrap())
    };
    let loader = fit("a,b,c\n1,x,2\n");
    assert_eq!(scan(&loader, vec![2, 1]), "c|b / 2.0|x");
    let marking = loader.with_settings(&Table::new().bad_rows(BadRows::Mark("bad".into())));
    assert_eq!(scan(&marking, vec![3, 1]), "bad|b / true|_");
}
