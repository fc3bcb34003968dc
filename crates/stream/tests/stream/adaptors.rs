use std::iter::once;

use mlkit_stream::{Error, Origin, Result, Sample, Stream, repeat_list};
use ndarray::{Array2, array};
use ndarray_npy::WriteNpyExt;
use rstest::rstest;

use crate::support::outline;

fn one(names: &[&str]) -> impl Iterator<Item = Result<Sample>> + use<> {
    once(Ok(names
        .iter()
        .fold(Sample::new("k"), |sample, name| sample.with(name, name.to_string()))))
}

fn result(mut samples: impl Iterator<Item = Result<Sample>>) -> Result<String> {
    samples.next().unwrap().map(|sample| outline(&sample))
}

#[rstest]
#[case::cycles(&[1, 2], 5, Some(vec![1, 2, 1, 2, 1]))]
#[case::cuts(&[1, 2, 3], 2, Some(vec![1, 2]))]
#[case::zero_of_nothing(&[], 0, Some(vec![]))]
#[case::some_of_nothing(&[], 1, None)]
fn a_list_is_repeated(#[case] items: &[u8], #[case] n: usize, #[case] want: Option<Vec<u8>>) {
    assert_eq!(repeat_list(items, n).ok().map(Iterator::collect), want);
}

#[rstest]
#[case::last_suffix("a.b.c", "a.b")]
#[case::no_dot("a", "a")]
#[case::leading_dot(".hidden", ".hidden")]
#[case::dot_in_a_folder("v1.2/img", "v1.2/img")]
fn an_extension_is_removed(#[case] name: &str, #[case] want: &str) {
    assert_eq!(result(one(&[name]).remove_extensions_from_keys()).unwrap(), format!("k: {want}"));
}

#[rstest]
#[case(["a.jpg", "a.json"])]
#[case(["txt", "txt.gz"])]
fn a_collision_names_both_fields(#[case] names: [&str; 2]) {
    let error = result(one(&names).remove_extensions_from_keys()).unwrap_err();
    assert!(matches!(error, Error::Collision { first, second, .. } if [&first, &second] == names));
}

#[rstest]
#[case::relative("s3://bucket/root", "0.tar", "s3://bucket/root/0.tar")]
#[case::slash("root/", "0.tar", "root/0.tar")]
#[case::no_root("", "0.tar", "0.tar")]
#[case::absolute("root", "/data/0.tar", "/data/0.tar")]
#[case::url("root", "https://example.org/0.tar", "https://example.org/0.tar")]
fn the_origin_becomes_one_string(#[case] root: &str, #[case] path: &str, #[case] want: &str) {
    let sample =
        Sample::new("k").with_origin(Origin::Shard { root: root.into(), path: path.into() });
    let sample = once(Ok(sample)).update_url().update_url().next().unwrap().unwrap();
    assert_eq!(*sample.origin(), Origin::Url(want.into()));
}

#[rstest]
#[case::one("1", Some(0))]
#[case::spaced(" 1\n", Some(0))]
#[case::zero("0", Some(1))]
#[case::two("2", Some(1))]
#[case::long("99999999999999999999999", Some(1))]
#[case::word("true", None)]
#[case::empty("", None)]
#[case::fraction("1.0", None)]
fn marked_samples_are_skipped(
    #[case] value: &'static str,
    #[case] kept: Option<usize>,
    #[values("keys_to_skip", "keys_to_skip.txt")] name: &str,
) {
    let samples: Result<Vec<_>> =
        once(Ok(Sample::new("k").with(name, value))).skip_keys().collect();
    assert_eq!(samples.ok().map(|samples| samples.len()), kept);
}

#[test]
fn fields_are_selected_and_renamed() {
    let names = ["png", "txt", "cls"];
    assert_eq!(result(one(&names).skip_keys().select(["cls", "jpg;png"])).unwrap(), "k: cls png");
    assert_eq!(
        result(one(&names).rename([("txt", "cls"), ("cls", "txt")])).unwrap(),
        "k: png cls txt"
    );
    assert!(matches!(result(one(&names).select(["jpg"])), Err(Error::NoField { .. })));
    assert!(matches!(result(one(&names).rename([("txt", "cls")])), Err(Error::Collision { .. })));
}

#[test]
fn steps_are_lazy_and_an_error_loses_no_item() {
    let numbers =
        (0..).map(|number| if number == 3 { Err(Error::other("three")) } else { Ok(number) });
    let batches = numbers
        .filter_samples(|&number| Ok(number != 1))
        .map_samples(|number| Ok(number * 10))
        .batch(3);
    let batches: Vec<_> = batches.take(3).map(Result::ok).collect();
    assert_eq!(batches, [None, Some(vec![0, 20, 40]), Some(vec![50, 60, 70])]);
}

#[test]
fn payloads_are_decoded_or_refused() {
    let (array, mut npy) = (array![[1_i32, 2], [3, 4]], Vec::new());
    array.write_npy(&mut npy).unwrap();
    let sample = Sample::new("k").with("npy", npy).with("cls", " -7\n");
    assert_eq!(sample.npy("npy").ok(), Some(array));
    assert_eq!(sample.integer("cls").unwrap(), -7);
    assert!(sample.npy("npy").map(|_: Array2<f32>| ()).is_err());
    assert_eq!(
        sample.text("npy").unwrap_err().to_string(),
        "sample `k`: the field `npy` is not UTF-8 text"
    );
}
