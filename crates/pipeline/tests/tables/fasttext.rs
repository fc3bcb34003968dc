use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{BadRows, Input, Table};
use rstest::rstest;

use crate::support::{assert_says, fit, load, read, shown};

#[rstest]
#[case::one_label("__label__a some words\n__label__b more", "a|some words / b|more")]
#[case::several_labels("__label__a __label__b x\n", "a b|x")]
#[case::other_spaces("__label__a\u{a0}__label__b\u{3000}x\n", "a b|x")]
#[case::label_last("x, \"y\t__label__a\n", "a|x, \"y")]
#[case::mark_inside_a_word("__label__a x__label__b\n", "a|x__label__b")]
#[case::numbers_stay_text("__label__01 5\n__label__2\t6\n", "01|5 / 2|6")]
#[case::gaps("__label__a\n\nwords\n__label__b x\n", "a|_ / _|_ / _|words / b|x")]
#[case::saved_on_windows("\u{feff}__label__a x\r\n\u{feff}__label__b y\r\n", "a|x / b|y")]
fn a_line_is_its_labels_and_its_text(#[case] content: &str, #[case] rows: &str) {
    assert_eq!(read(&Table::new(), content).unwrap(), format!("label|text / {rows}"));
}

#[rstest]
#[case::column_of_that_name("__label__,b\nx,y\n", "__label__|b / x|y")]
#[case::labels_in_a_column("a,b\n__label__x,y\n", "a|b / __label__x|y")]
fn a_table_may_have_the_mark(#[case] content: &str, #[case] want: &str) {
    assert_eq!(read(&Table::new(), content).unwrap(), want);
}

#[rstest]
#[case::bare_lines("one, two\n\"three\n", "text / one, two / \"three")]
#[case::csv("id,Text\n1,\"one, two\"\n", "text / one, two")]
#[case::json("{\"text\": \"one\"}\n", "text / one")]
fn its_loader_reads_text_with_no_labels(#[case] content: &str, #[case] want: &str) {
    let loader = fit("__label__a x\n").select(["text"]).unwrap();
    assert_eq!(load(&loader, content).unwrap(), want);
}

#[test]
fn a_csv_file_is_never_taken_for_bare_lines() {
    let loader = fit("__label__a x\n").select(["text"]).unwrap();
    assert_says(loader.load(&Input::bytes("new.csv", "id,body\n1,x\n")), &["`text`", "`body`"]);
}

#[rstest]
#[case::unnamed(b"__label__ b x", "no name")]
#[case::not_utf8(b"__label__b caf\xe9", "UTF-8")]
fn a_bad_line_is_named_or_skipped(#[case] line: &[u8], #[case] cause: &str) {
    let input = Input::bytes("t", [b"__label__a x\n", line].concat());
    let read = |table: Table| table.fit(&input)?.load(&input)?.collect();
    assert_says(read(Table::new()), &["line 2", cause]);
    assert_eq!(shown(&read(Table::new().bad_rows(BadRows::Skip)).unwrap()), "label|text / a|x");
}
