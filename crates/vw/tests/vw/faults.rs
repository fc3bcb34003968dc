//! Input on which Vowpal Wabbit is silently wrong.

use rstest::rstest;

use crate::common::{Folder, clicks};
use crate::text::gzip;

#[rstest]
#[case::decimal_comma("1 |a x:1,5 y", "", "column 8: the value `1,5` is not a finite number")]
#[case::time_of_day("1 |a t:12:30", "", "column 8: the value `12:30`")]
#[case::space_after_colon("1 |a x: y", "", "column 8: there is no value")]
#[case::nan_value("1 |a x:nan", "", "column 8: the value `nan`")]
#[case::infinite_value("1 |a x:-inf", "", "column 8: the value `-inf`")]
#[case::huge_value("1 |a x:1e20", "", "column 8: the value `1e20` comes to over")]
#[case::huge_when_scaled("1 |a:1e10 x:1e10", "", "column 13: the value `1e10` comes to over")]
#[case::bad_scale("1 |a:b x", "", "column 6: the scale `b`")]
#[case::scale_without_name("1 |:2 x", "", "column 4: a scale needs a namespace")]
#[case::word_label("yes |a x", "", "column 1: the label `yes`")]
#[case::nan_label("nan |a x", "", "column 1: the label `nan`")]
#[case::infinite_label("inf |a x", "", "column 1: the label `inf`")]
#[case::range_label("1-2 |a x", "", "column 1: the label `1-2`")]
#[case::comma_label("1,5 |a x", "", "column 1: the label `1,5`")]
#[case::negative_importance("1 -2 |a x", "", "column 3: the importance -2")]
#[case::unquoted_tag("1 first |a x", "", "column 3: the importance `first`")]
#[case::bad_base("1 1 nan |a x", "", "column 5: the base `nan`")]
#[case::fourth_number("1 1 0 4 |a x", "", "column 7: `4` comes after")]
#[case::label_touches_bar("1|a x", "", "column 1: `1` touches the `|`")]
#[case::csv("1,0.5,red", "", "column 1: the line `1,0.5,red` has no `|`; it looks like CSV")]
#[case::libsvm(
    "1 3:0.5 7:1",
    "",
    "column 1: the line `1 3:0.5 7:1` has no `|`; it looks like libsvm"
)]
#[case::json(r#"{"a": "x |y"}"#, "", "column 1: the line looks like JSON")]
#[case::binary("1 |a x\0y", "", "column 7: the byte 0x00 is not text")]
#[case::third_label(" 2 |a x", "--loss_function logistic", "column 2: the label is 2")]
#[case::third_binary_label("0.5 |a x", "--binary", "column 1: the label is 0.5")]
#[case::negative_count("-1 |a x", "--loss_function poisson", "column 1: the label is -1")]
#[case::class_too_high("5 |a x", "--oaa 3", "column 1: the class 5 is not from 1 to 3")]
#[case::class_too_low("0 |a x", "--oaa 3 --indexing 1", "column 1: the class 0 is not from 1")]
#[case::fractional_class("1.5 |a x", "--oaa 3", "column 1: the class `1.5`")]
fn a_bad_line_stops_the_run_unless_it_may_be_skipped(
    #[case] line: &str,
    #[case] flags: &str,
    #[case] expected: &str,
) {
    let folder = Folder::with(format!("1 |a x\n\n{line}\n1 |a y\n"));
    folder.write("model", "earlier");
    let run = format!("-d @data -f @model -p @out {flags}");
    folder.assert_refuses(&run, &format!("data: line 3, {expected}"));
    assert_eq!((folder.read("model"), folder.files().len()), ("earlier".into(), 2));

    let ran = folder.run(&format!("{run} --skip_bad_lines -c --passes 2 --holdout_off"));
    assert_eq!((ran.summary.bad_lines, ran.summary.seen.examples), (1, 4));
    assert!(ran.log.contains("bad lines skipped = 1"));
    folder.assert_refuses(&format!("{run} -c"), &format!("data: line 3, {expected}"));
}

#[test]
fn lines_are_counted_in_their_own_file() {
    let folder = Folder::with(clicks(10, 1));
    folder.write("second", clicks(7000, 2) + "oops |a\n");
    folder.assert_refuses("-d @data @second", "second: line 7001, column 1");
}

#[test]
fn a_product_that_is_too_large_names_its_line() {
    Folder::with("1 |a x\n1 |a x:1e15\n").assert_refuses("-d @data -q aa", "data: line 2");
}

#[rstest]
#[case::gzip(gzip(&clicks(3000, 1)))]
#[case::zstd(zstd::encode_all(clicks(3000, 1).as_bytes(), 0).unwrap())]
fn a_cut_compressed_file_is_refused(#[case] whole: Vec<u8>, #[values(1, 5000)] lost: usize) {
    let folder = Folder::with(&whole[..whole.len() - lost]);
    folder.assert_refuses("-d @data -f @model --skip_bad_lines -c", ": cannot read on");
    assert_eq!(folder.files(), ["data"]);
}

#[rstest]
fn training_needs_a_label(#[values("", "|a x\n'tag|a y\n")] data: &str) {
    let folder = Folder::with(data);
    folder.assert_refuses("-d @data", "had a label");
    folder.write("good", "1 |a x\n");
    folder.run("-d @good -f @model");
    folder.assert_refuses("-d @data -i @model -f @model", "had a label");
    assert_eq!(folder.run("-d @data -i @model").summary.average_loss, None);
}

#[test]
fn a_number_that_touches_the_bar_after_a_label_is_a_tag() {
    assert_eq!(Folder::with("1 5|a x\n").predictions("-d @data"), "0 5\n");
}

#[rstest]
fn zero_is_the_negative_class(#[values("logistic", "hinge")] loss: &str) {
    let (signs, flags) = (clicks(50, 1), format!("-d @data --loss_function {loss}"));
    let zeros = Folder::with(signs.replace("-1 '", "0 '"));
    assert_eq!(zeros.predictions(&flags), Folder::with(signs).predictions(&flags));
    assert_eq!(zeros.run(&format!("{flags} --passes 2")).log.matches("negative class").count(), 1);
}

#[rstest]
fn every_data_file_is_read(#[values("-d @a @b", "-d @a -d @b", "@a @b")] flags: &str) {
    let (first, second) = (clicks(20, 1), clicks(20, 2));
    let folder = Folder::with(format!("{first}{second}"));
    folder.write("a", first.trim_end());
    folder.write("b", gzip(&second));
    assert_eq!(folder.predictions(flags), folder.predictions("-d @data"));
}

#[rstest]
#[case::cross("-q UI", "no namespace starts with `U`")]
#[case::ignored("--ignore z", "no namespace starts with `z`")]
#[case::full_name("--full_name_interactions user|advert", "no namespace is called `advert`")]
fn a_flag_that_never_matched_is_pointed_out(#[case] flags: &str, #[case] expected: &str) {
    let folder = Folder::with(clicks(5, 1));
    assert!(folder.run(&format!("-d @data {flags}")).log.contains(expected));
    assert!(!folder.run("-d @data -q ua --ignore u").log.contains("warning"));
}

#[test]
fn data_never_chooses_a_path() {
    let folder = Folder::with("");
    folder.write("data", folder.expand("1 |a x\nsave_@other\n'save_@other|\n1 |a y\nbad\n"));
    folder.assert_refuses("-d @data", "line 5");
    assert_eq!(folder.files(), ["data"]);

    folder.assert_refuses("-d @data -f @model", "line 5");
    assert_eq!(folder.files(), ["data", "model"]);
    folder.run("-d @data --examples 1 -f @first");
    let test = |model| folder.predictions(&format!("-d @data --examples 1 -t -i @{model}"));
    assert_eq!(test("model"), test("first"));
}

#[rstest]
fn no_output_replaces_the_data(
    #[values("-p", "-f", "--cache_file", "--readable_model")] flag: &str,
) {
    Folder::with("1 |a x\n")
        .assert_refuses(&format!("-d @data {flag} @data"), "would be overwritten");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_run() {
    let folder = Folder::with(clicks(5, 1));
    folder.assert_refuses("-d @data -p /dev/full -f @model", "/dev/full: cannot write");
    assert_eq!(folder.files(), ["data"]);
}
