//! The options, and faults that people have reported of other decoders.

use mlkit_decode::{Error, Options};
use rstest::rstest;
use serde_json::{Value, json};

use crate::samples::{byte_fallback, byte_level, decoder, ids, unigram, word_piece, words};

#[rstest]
#[case::ignore_value_is_dropped(unigram(), Options::default(), "▁Hello ▁world -100", "Hello world")]
#[case::text_after_the_end_is_kept(
    unigram(),
    Options::default(),
    "▁Hello </s> ▁world",
    "Hello world"
)]
#[case::specials_can_be_kept(unigram(), Options::default().skip_special_tokens(false), "▁Hello </s>", "Hello</s>")]
#[case::pad_text_does_not_leak(byte_level(), Options::default().pad_id(33), "Hello ! -100", "Hello")]
#[case::indentation_survives(byte_level(), Options::default().strip(false), "ĠĠĠ Ġpass", "    pass")]
#[case::code_is_not_cleaned_up(byte_level(), Options::default(), "n Ġ!= 32 48", "n != 0")]
#[case::french_is_not_cleaned_up(byte_level(), Options::default(), "Quoi Ġ?", "Quoi ?")]
#[case::scrolls_cleans_up(byte_level(), Options::scrolls(), "Quoi Ġ?", "Quoi?")]
#[case::word_piece_is_cleaned_up(word_piece(), Options::default(), "don ' t", "don't")]
#[case::word_piece_leaves_a_space_in_numbers(
    word_piece(),
    Options::default(),
    "zero . five",
    "zero. five"
)]
#[case::strips_as_python(byte_level(), Options::default(), "28 Hello 31 10", "Hello")]
fn options_shape_the_text(
    #[case] json: Value,
    #[case] options: Options,
    #[case] tokens: &str,
    #[case] text: &str,
) {
    assert_eq!(decoder(&json, options).decode(&ids(&json, tokens)).unwrap(), text);
}

#[test]
fn an_id_past_the_vocabulary_is_dropped_and_counted() {
    let decoder = decoder(&unigram(), Options::default().pad_id(999));
    assert_eq!(
        decoder.decode(&ids(&unigram(), "▁Hello 32110 ▁world 999 -100")).unwrap(),
        "Hello world"
    );
    assert_eq!(decoder.unknown_ids(), 1);
}

#[rstest]
#[case::negative(Options::default(), -1, "position 1: -1 is no token id")]
#[case::far_below(Options::default(), i64::MIN, "position 1: -9223372036854775808 is no token id")]
#[case::over_32_bits(Options::default(), 1 << 32, "position 1: 4294967296 is no token id")]
#[case::not_ignored(Options::default().ignore_pad_token_for_loss(false), -100, "position 1: found -100")]
#[case::strict(Options::default().strict(true), 500, "position 1: the tokenizer has no token 500")]
fn a_bad_id_is_named(#[case] options: Options, #[case] id: i64, #[case] start: &str) {
    let decoder = decoder(&unigram(), options);
    let message = decoder.decode(&[3, id]).unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");

    let mut stream = decoder.stream();
    stream.push(&[3]).unwrap();
    assert_eq!(stream.push(&[id]).unwrap_err().to_string(), message);
}

#[test]
fn an_unsigned_id_does_not_wrap_to_the_ignore_value() {
    let error = decoder(&unigram(), Options::default()).decode(&[u64::MAX - 99]).unwrap_err();
    assert!(matches!(error, Error::BadId { .. }), "{error}");
}

#[rstest]
#[case::holds_back_half_a_character(byte_level(), "a ðŁ ¦Ģ b", &["a", "", "🦀", "b", ""])]
#[case::ends_inside_a_character(byte_level(), "a ðŁ", &["a", "", "\u{fffd}"])]
#[case::a_hopeless_byte_comes_at_once(byte_level(), "255 a", &["\u{fffd}", "a", ""])]
#[case::keeps_spaces(unigram(), "▁Hello ▁world", &["Hello", " world", ""])]
#[case::waits_for_the_end_of_a_run(byte_fallback(), "▁a <0xC3> <0xA9> b", &["a", "", "", "éb", ""])]
#[case::waits_for_clean_up(word_piece(), "don ' t", &["don", "", "'t", ""])]
#[case::word_endings(words(json!({"type": "BPEDecoder", "suffix": "</w>"})), "a ab</w> b", &["a", "ab", " b", ""])]
fn a_stream_gives_text_once_it_is_certain(
    #[case] json: Value,
    #[case] tokens: &str,
    #[case] pieces: &[&str],
) {
    let mut stream = decoder(&json, Options::default()).stream();
    for _sequence in 0..2 {
        let mut given: Vec<_> =
            ids(&json, tokens).iter().map(|&id| stream.push(&[id]).unwrap().to_owned()).collect();
        given.push(stream.flush().unwrap().to_owned());
        assert_eq!(given, pieces);
    }
}
