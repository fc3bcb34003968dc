//! JSON Lines.

use mlkit_pipeline::table::{BadRows, DecimalMark, Look, Table};
use rstest::rstest;

use crate::support::{assert_says, fit, load, read, threads};

#[rstest]
#[case::any_order(r#"{"a":1,"b":"x"}~~ { "b" : "y" , "a" : -2.5e1 } ~"#, "a|b / 1.0|x / -25.0|y")]
#[case::missing(r#"{"a":null,"b":""}~{}~{"a":1,"b":"NA"}"#, "a|b / _|_ / _|_ / 1.0|NA")]
#[case::escapes(r#"{"\u00e9":"\"\n\ud83d\ude00\\"}"#, "é / \"\n😀\\")]
#[case::nested(r#"{"a":[1,{"b":"]"}],"c":true}"#, r#"a|c / [1,{"b":"]"}]|true"#)]
#[case::long_id(r#"{"a":12345678901234567891}~{"a":1}"#, "a / 12345678901234567891 / 1")]
#[case::numbers_in_strings(r#"{"a":"1.5","b":"007"}"#, "a|b / 1.5|007")]
#[case::python(r#"{"a":NaN,"b":"NaN"}~{"a":-Infinity,"b":"x"}"#, "a|b / _|NaN / -inf|x")]
fn reads_objects(#[case] content: &str, #[case] rows: &str, #[values("\n", "\r\n")] end: &str) {
    assert_eq!(read(&Table::new(), content.replace('~', end)).unwrap(), rows);
}

#[rstest]
#[case::cut(r#"{"a":2"#, "it ends where `,` or `}` should be")]
#[case::cut_string(r#"{"a":"x"#, "string at byte 6")]
#[case::trailing_comma(r#"{"a":2,}"#, "a name in quotes at byte 8")]
#[case::two_objects(r#"{"a":2}{"a":2}"#, "the end of the line")]
#[case::list("[2]", "expected `{`")]
#[case::broken_number(r#"{"a":2.}"#, "a value at byte 6")]
#[case::broken_list(r#"{"a":[2}"#, "a whole list")]
#[case::key_twice(r#"{"a":2,"a":2}"#, "key `a` twice")]
fn a_bad_line_fails_or_is_skipped(#[case] bad: &str, #[case] reason: &str) {
    let content = format!("{{\"a\":1}}\n{bad}\n{{\"a\":3}}\n");
    assert_says(read(&Table::new(), &content), &["t, line 2: ", reason]);
    assert_eq!(read(&Table::new().bad_rows(BadRows::Skip), &content).unwrap(), "a / 1.0 / 3.0");
}

#[rstest]
fn a_late_key_is_a_column(#[values(1, 2, 7, 32)] count: usize) {
    let content = format!("{}{{\"b\":2}}\n", format!("{{\"a\":\"{:40}\"}}\n", "x").repeat(30_000));
    assert!(read(&threads(count).look(Look::Head), &content).unwrap().ends_with(" / _|2.0"));
    assert!(load(&fit("b\n1\n"), &content).unwrap().ends_with(" / _ / 2.0"));
}

#[test]
fn the_decimal_mark_is_for_strings() {
    let table = Table::new().decimal_mark(DecimalMark::Comma);
    assert_eq!(read(&table, r#"{"a":1.234,"b":"1,234"}"#).unwrap(), "a|b / 1.234|1.234");
}

#[test]
fn one_array_is_explained() {
    assert_says(read(&Table::new(), "[\n {\"a\": 1}\n]"), &["one JSON array", "one object a line"]);
}
