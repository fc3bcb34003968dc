//! The forms that a sample's fields may take, and language tags.

use std::error::Error as _;

use mlkit_collate::{Dictionary, PairCollator};
use mlkit_feed::*;
use mlkit_stream::Sample;
use ndarray::arr1;
use ndarray_npy::{WritableElement, WriteNpyExt};
use rstest::rstest;

use crate::{Shards, formats, rows, settings};

fn npy<T: WritableElement + Clone>(ids: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    arr1(ids).write_npy(&mut bytes).unwrap();
    bytes
}

fn first(input: ShardInput, settings: Settings) -> Result<Batch> {
    Feed::new(input, settings)?.epoch(0)?.next().unwrap()
}

fn read(data: Vec<u8>, field: &str, is_text: bool) -> Result<Batch> {
    let shards = Shards::of([Sample::new("key").with("x", data)]);
    let words = is_text.then(|| Dictionary::from_lines(["a b"]));
    first(
        words.into_iter().fold(shards.input(field), ShardInput::tokenizer),
        settings(formats()[2]),
    )
}

#[rstest]
#[case::text("a b".into(), "x", true)]
#[case::marked_text("\u{feff}a b\r\n".into(), "y;x", true)]
#[case::text_in_json(r#"{"translation": {"en": "a b"}}"#.into(), "x#/translation/en", true)]
#[case::list("\u{feff}[4, 5, 2]\n".into(), "x", false)]
#[case::list_in_json(r#"{"ids": [4, 5, 2]}"#.into(), "x#/ids", false)]
#[case::narrow_array(npy(&[4_u16, 5, 2]), "x", false)]
#[case::wide_array(npy(&[4_i64, 5, 2]), "x", false)]
fn a_field_gives_ids(#[case] data: Vec<u8>, #[case] field: &str, #[case] is_text: bool) {
    assert_eq!(rows(&read(data, field, is_text).unwrap(), &["input_ids"]), [[4, 5, 2]]);
}

#[rstest]
#[case::absent("a".into(), "y", true, "has no field `y`")]
#[case::latin1(vec![0xe9], "x", true, "is not UTF-8")]
#[case::no_tokenizer("a b".into(), "x", false, "give a tokenizer")]
#[case::negative(npy(&[-100_i64]), "x", false, "array of token ids")]
#[case::no_such_key("{}".into(), "x#/en", true, "leads to nothing")]
#[case::null(r#"{"en": null}"#.into(), "x#/en", true, "is not a string")]
fn a_bad_field_names_its_sample(
    #[case] data: Vec<u8>,
    #[case] field: &str,
    #[case] is_text: bool,
    #[case] want: &str,
) {
    let message = read(data, field, is_text).unwrap_err().to_string();
    assert!(message.contains("000.tar: sample `key`") && message.contains(want), "{message}");
}

#[test]
fn steps_run_in_order_before_tokenising() {
    let shards = Shards::of([Sample::new("0").with("x", "A B"), Sample::new("1").with("x", "B")]);
    let lower = |sample: Sample| {
        let text = sample.text("x")?.to_lowercase();
        Ok(Some(sample.with("y", text)))
    };
    let input = shards.input("y").transform(lower).filter(|sample| Ok(sample.text("y")? == "b"));
    let batch =
        first(input.tokenizer(Dictionary::from_lines(["a b"])), settings(formats()[2])).unwrap();
    assert_eq!((rows(&batch, &["input_ids"]), batch.id.to_vec()), (vec![vec![5, 2]], vec![1]));
}

fn tagged(pairs: &[[&'static str; 2]]) -> Result<Batch> {
    let sample = |(number, &[ids, language]): (usize, &[&'static str; 2])| {
        Sample::new(format!("key{number}")).with("ids", ids).with("language", language)
    };
    let shards = Shards::of(pairs.iter().enumerate().map(sample));
    let ids = [("de".to_owned(), 91), ("fr".to_owned(), 92)].into();
    let settings = Settings {
        source_tag: Some(Tag::Id(90)),
        target_tag: Some(Tag::Field { field: "language".into(), ids }),
        ..settings(Format::Fairseq(PairCollator::default()))
    };
    first(shards.input("ids").target("ids"), settings)
}

#[test]
fn each_row_gets_its_own_language() {
    let batch = tagged(&[["[7, 2]", "fr\n"], ["[8, 9, 2]", "de"]]).unwrap();
    assert_eq!(rows(&batch, &["src_tokens"]), [[8, 9, 90], [1, 7, 90]]);
    assert_eq!(rows(&batch, &["prev_output_tokens"]), [[91, 8, 9], [92, 7, 1]]);
    assert_eq!(rows(&batch, &["target"]), [[8, 9, 2], [7, 2, 1]]);
    assert_eq!(batch.keys, ["key1", "key0"]);
}

#[rstest]
#[case::language(["[7, 2]", "is"], "which has no tag")]
#[case::eos(["[7, 3]", "de"], "has 3 where 2 is to be replaced")]
#[case::pad(["[1, 2]", "de"], "holds the pad id")]
fn a_bad_pair_is_named(#[case] pair: [&'static str; 2], #[case] want: &str) {
    let error = tagged(&[["[7, 2]", "fr"], pair]).unwrap_err();
    let message = format!("{error}: {}", error.source().map_or(String::new(), <_>::to_string));
    assert!(message.contains("`key1`") && message.contains(want), "{message}");
}

#[test]
fn a_sample_that_is_marked_to_skip_is_left_out_and_counted() {
    let sample = |id: &str| {
        Sample::new(id).with("x", format!("[7, 1{id}]")).with("keys_to_skip", id.to_owned())
    };
    let shards = Shards::of(["0", "1"].map(sample));
    let mut batches =
        Feed::new(shards.input("x"), settings(formats()[2])).unwrap().epoch(0).unwrap();
    let all = crate::all(&mut batches);
    assert_eq!(rows(&all[0], &["input_ids"]), [[7, 10]]);
    assert_eq!((all.len(), batches.tally().filtered), (1, 1));
}
