//! Files as people save them.

use std::num::NonZeroU64;

use mlkit_pipeline::table::{DecimalMark, Format, Header, Table};
use rstest::rstest;

use crate::support::{assert_says, fit, load, read};

const CLEAN: &str = "city,price,sold\nOslo,1234.5,3\nBern,0.25,\n";
const ROWS: &str = "city|price|sold / Oslo|1234.5|3.0 / Bern|0.25|_";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[rstest]
#[case::clean(CLEAN)]
#[case::tabs(CLEAN.replace(',', "\t"))]
#[case::semicolons(CLEAN.replace(',', ";"))]
#[case::bars(CLEAN.replace(',', "|"))]
#[case::crlf(CLEAN.replace('\n', "\r\n"))]
#[case::cr(CLEAN.replace('\n', "\r"))]
#[case::doubled_cr(CLEAN.replace('\n', "\r\r\n"))]
#[case::no_last_line_end(CLEAN.trim_end())]
#[case::blank_lines(format!("\n\n{}", CLEAN.replace('\n', "\n\n  \n")))]
#[case::padded(CLEAN.replace(',', " ,\t "))]
#[case::trailing_separators(CLEAN.replace('\n', ",\n"))]
#[case::trailing_separator_in_header(CLEAN.replacen('\n', ",\n", 1))]
#[case::trailing_separators_in_rows("city,price,sold\nOslo,1234.5,3,\nBern,0.25,,\n")]
#[case::all_quoted(
    "\"city\",\"price\",\"sold\"\n\"Oslo\",\"1234.5\",\"3\"\n\"Bern\",\"0.25\",\"\"\n"
)]
#[case::padded_quotes("city, \"price\" ,sold\n \"Oslo\" , \" 1234.5\",3\nBern,0.25, \"\"\n")]
#[case::decimal_commas("city;price;sold\nOslo;1234,5;3\nBern;0,25;\n")]
#[case::quoted_decimal_commas("city,price,sold\nOslo,\"1234,5\",3\nBern,\"0,25\",\n")]
#[case::thousands_commas(CLEAN.replace("1234.5", "\"1,234.5\""))]
#[case::thousands_points("city;price;sold\nOslo;1.234,5;3\nBern;0,25;\n")]
#[case::thousands_spaces("city;price;sold\nOslo;1\u{a0}234,5;3\nBern;0,25;\n")]
#[case::currency("city;price;sold\nOslo;1.234,50 €;3\nBern;0,25 €;\n")]
#[case::title(format!("Sales\n{CLEAN}"))]
#[case::padded_title(format!("Sales,,\n,,\n{CLEAN}"))]
#[case::title_with_a_comma(format!("Sales, 2024\n{CLEAN}"))]
#[case::title_over_semicolons(format!("Sales, by city, 2024\n{}", CLEAN.replace(',', ";")))]
#[case::comments(format!("# from: a, b, c, d\n# at: noon\n{CLEAN}"))]
#[case::group_names(format!("Place,Figures,\n{CLEAN}"))]
#[case::excel_hint(format!("sep=:\r\n{}", CLEAN.replace(',', ":")))]
#[case::unnamed_index(",city,price,sold\n0,Oslo,1234.5,3\n1,Bern,0.25,\n")]
#[case::joined_files(CLEAN.replace("Bern", "city,price,sold\nBern"))]
#[case::utf8_mark(format!("\u{feff}{CLEAN}"))]
#[case::utf16_le(utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes))]
#[case::utf16_be(utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes))]
fn gives_the_clean_result(#[case] content: impl AsRef<[u8]>) {
    assert_eq!(read(&Table::new(), &content).unwrap(), ROWS);
    assert_eq!(load(&fit(CLEAN), &content).unwrap(), ROWS);
}

#[rstest]
#[case::header_only("a,b\n", "a|b")]
#[case::header_with_no_line_end("a,b", "a|b")]
#[case::only_separators("a,b\n1,x\n,\n,,,\n", "a|b / 1.0|x / _|_ / _|_")]
#[case::one_column("a\n1\n\n2\n\n\n", "a / 1.0 / _ / 2.0")]
#[case::one_column_crlf("a\r\n1\r\n\r\n2\r\n\"\"\r\n", "a / 1.0 / _ / 2.0 / _")]
#[case::one_column_decimal_commas("a\n1,5\n2,25\n", "a / 1.5 / 2.25")]
#[case::one_column_with_a_comma("a\nyes\nno, never\nyes\n", "a / yes / no, never / yes")]
#[case::one_column_under_a_title("Sales\n\na\n1\n2\n", "a / 1.0 / 2.0")]
#[case::inches("a,b\n5\" pipe,1\n7\" pipe,2\n", "a|b / 5\" pipe|1.0 / 7\" pipe|2.0")]
#[case::quotation_first("a\tb\n\"Up\" or \"Her\"\t1\n", "a|b / \"Up\" or \"Her\"|1.0")]
#[case::padding_in_quotes("a,b\n\" x \",1\n", "a|b /  x |1.0")]
#[case::unnamed_middle_column("a,,c\nx,y,z\n", "a|column_2|c / x|y|z")]
#[case::years_as_names("Sales\ncity,2023,2024\nOslo,1,2\n", "city|2023|2024 / Oslo|1.0|2.0")]
#[case::commas_in_names("a, m;b, kg\n1,5;2,5\n", "a, m|b, kg / 1.5|2.5")]
#[case::list_beside_points("a,b\n\"1,2\",0.5\n", "a|b / 1,2|0.5")]
#[case::thousands_between_commas("a,b\n\"1,234\",5\n", "a|b / 1234.0|5.0")]
#[case::mark_shown_by_a_neighbour("a;b\n1.234;0,5\n", "a|b / 1234.0|0.5")]
#[case::a_mark_for_each_column("a;b\n1.5;0,5\n", "a|b / 1.5|0.5")]
#[case::named_like_parquet("PAR1,b\n1,2\n", "PAR1|b / 1.0|2.0")]
fn reads_odd_files(#[case] content: &str, #[case] rows: &str) {
    assert_eq!(read(&Table::new(), content).unwrap(), rows);
}

#[rstest]
#[case::separator(Table::new().separator(' ').unwrap(), b"a b\n1 x,y\n", "a|b / 1.0|x,y")]
#[case::comma(Table::new().decimal_mark(DecimalMark::Comma), b"a;b\n1.234;1,234\n", "a|b / 1234.0|1.234")]
#[case::point(Table::new().decimal_mark(DecimalMark::Point), b"a;b\n1.234;1,234\n", "a|b / 1.234|1234.0")]
#[case::encoding(Table::new().encoding("latin1").unwrap(), b"a,b\nK\xf6ln,1\n", "a|b / Köln|1.0")]
#[case::mark_beats_encoding(Table::new().encoding("latin1").unwrap(), "\u{feff}a\nö\n".as_bytes(), "a / ö")]
#[case::no_quotes(Table::new().quotes(false), b"a\tb\n\"x\t\"y\"\n", "a|b / \"x|\"y\"")]
#[case::no_header(Table::new().header(Header::Absent), b"1,x\n2,y\n", "column_1|column_2 / 1.0|x / 2.0|y")]
#[case::header_line(Table::new().header(Header::Line(NonZeroU64::new(2).unwrap())), b"p,q\na,b\nx,y\n", "a|b / x|y")]
#[case::format(Table::new().format(Format::Csv), b"{\"a,b\n1,2\n", "{\"a|b / 1.0|2.0")]
fn settings_overrule(#[case] table: Table, #[case] content: &[u8], #[case] rows: &str) {
    assert_eq!(read(&table, content).unwrap(), rows);
}

#[rstest]
#[case::empty(b"", &["t: is empty"])]
#[case::blank(b"\n \r\n", &["t: is empty"])]
#[case::duplicate_names(b"a,b,a \n1,2,3\n", &["columns 1 and 3", "`a`"])]
#[case::two_separators(b"a,b;c\nx,y;z\n", &["','", "';'", "--separator"])]
#[case::lone_point(b"a;b\n1;1.234\n", &["line 2", "`b`", "`1.234`", "--decimal"])]
#[case::lone_comma(b"a\tb\n1\t1,234\n", &["line 2", "`1,234`", "--decimal"])]
#[case::legacy_header(b"K\xf6ln,b\n1,2\n", &["line 1", "0xf6", "--encoding"])]
#[case::unmarked_utf16(b"a\0,\0b\0\n\0", &["line 1", "--encoding"])]
#[case::short_header(b"a,b\nx,y,z\nu,v,w\n", &["line 2", "3 cells", "has 2"])]
#[case::long_header(b"a,b,c\n1,2\n3,4\n", &["line 2", "2 cells", "has 3"])]
#[case::perhaps_shifted(b"a,b\nx,\nu,v\ny,z,\n", &["line 4", "3 cells"])]
#[case::workbook(b"PK\x03\x04\x14\0", &["workbook", "as CSV"])]
fn names_the_cause(#[case] content: &[u8], #[case] parts: &[&str]) {
    assert_says(read(&Table::new(), content), parts);
}

#[test]
fn refuses_impossible_settings() {
    assert_says(Table::new().separator('"'), &["cannot separate"]);
    assert_says(Table::new().encoding("klingon"), &["`klingon`", "windows-1252"]);
}
