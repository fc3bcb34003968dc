//! On random ids, one-shot decoding agrees with `tokenizers`, and streaming with one-shot decoding.

use mlkit_decode::tokenizers::{self, DecodeOptions};
use mlkit_decode::{Decoder, IGNORE_ID, Options, Tokenizer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rstest::rstest;
use serde_json::{Value, json};

use crate::samples::{self, decoder, raw, words};

fn sequence(steps: Value) -> Value {
    words(json!({"type": "Sequence", "decoders": steps}))
}

/// Adds a token that the model has, and a new one that declares a wrong id.
fn with_normalized_additions(mut json: Value) -> Value {
    json["normalizer"] = json!({"type": "Prepend", "prepend": "▁"});
    for content in ["z", "<new>"] {
        let mut token = samples::added(9000, content, false);
        token["normalized"] = true.into();
        json["added_tokens"].as_array_mut().unwrap().push(token);
    }
    json
}

/// Clean-up and stripping, as transformers and Python spell them.
fn tidied(text: &str) -> String {
    let patterns = [" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"];
    let clean = patterns
        .iter()
        .fold(text.to_owned(), |text, pattern| text.replace(pattern, pattern.trim()));
    clean
        .trim_matches(|letter: char| letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter))
        .to_owned()
}

#[rstest]
#[case::byte_level(samples::byte_level())]
#[case::byte_fallback(samples::byte_fallback())]
#[case::unigram(samples::unigram())]
#[case::word_piece(samples::word_piece())]
#[case::normalized_additions(with_normalized_additions(samples::byte_fallback()))]
#[case::normalized_bytes(with_normalized_additions(samples::byte_level()))]
#[case::no_decoder(words(Value::Null))]
#[case::word_endings(words(json!({"type": "BPEDecoder", "suffix": "</w>"})))]
#[case::endings_inside_words(words(json!({"type": "BPEDecoder", "suffix": "a"})))]
#[case::speech(words(json!({"type": "CTC", "pad_token": "<pad>", "word_delimiter_token": "|", "cleanup": true})))]
#[case::bytes_of_words(words(json!({"type": "ByteLevel", "add_prefix_space": true, "trim_offsets": true})))]
#[case::never_prepended(words(json!({"type": "Metaspace", "replacement": "_", "prepend_scheme": "never"})))]
#[case::empty_pieces(sequence(json!([
    {"type": "Replace", "pattern": {"Regex": "a+"}, "content": ""}, {"type": "ByteFallback"},
])))]
#[case::long_lead(sequence(json!([{"type": "Fuse"}, {"type": "Strip", "content": "a", "start": 3, "stop": 0}])))]
#[case::strips_each_token(sequence(json!([{"type": "Strip", "content": "_", "start": 1, "stop": 0}])))]
#[case::across_tokens(sequence(json!([
    {"type": "Fuse"}, {"type": "Replace", "pattern": {"String": "ab"}, "content": " "},
])))]
fn every_way_gives_the_same_text(#[case] json: Value) {
    let oracle = tokenizers::from_str(&json.to_string()).unwrap();
    let size = oracle.get_vocab_size(true) as i64;
    let converted = Decoder::new(&Tokenizer::try_from(&oracle).unwrap(), raw()).unwrap();
    let decoders = [
        decoder(&json, raw().skip_special_tokens(false)),
        converted,
        decoder(&json, Options::scrolls()),
    ];
    // The last tokens are the longer ones, and these are the bytes of `é`, `€` and a space.
    let telling = prop::sample::select(vec![0xc3, 0xa9, 0xe2, 0x82, 0xac, 0x20]);
    let bytes =
        (telling, prop::sample::select(vec![0, 3])).prop_map(|(byte, offset)| byte + offset);
    let id = prop_oneof![4 => 0..size, 4 => (size - 30).max(0)..size + 2, 3 => bytes, 1 => Just(IGNORE_ID)];

    let config = Config {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let check = |(ids, step): (Vec<i64>, usize)| {
        let known: Vec<_> =
            ids.iter().filter(|id| (0..size).contains(id)).map(|&id| id as u32).collect();
        let expected = |options| match oracle.decode_tokens(&known, &options).is_empty() {
            true => String::new(),
            false => oracle.decode(&known, &options).unwrap(),
        };
        let plain = expected(DecodeOptions::default());
        let texts = [expected(DecodeOptions::keep_specials()), plain.clone(), tidied(&plain)];
        for (decoder, text) in decoders.iter().zip(texts) {
            prop_assert_eq!(&decoder.decode(&ids).unwrap(), &text);
            let mut stream = decoder.stream();
            let pieces: String =
                ids.chunks(step).map(|ids| stream.push(ids).unwrap().to_owned()).collect();
            prop_assert_eq!(pieces + stream.flush().unwrap(), text);
        }
        Ok(())
    };
    TestRunner::new(config).run(&(prop::collection::vec(id, 0..24), 1..4usize), check).unwrap();
}

#[test]
fn clean_up_is_the_ten_replacements() {
    let decoder = decoder(&samples::byte_level(), Options::scrolls());
    let config = Config {
        cases: 5000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    };
    let check = |text: String| {
        prop_assert_eq!(decoder.decode(text.as_bytes()).unwrap(), tidied(&text));
        let mut stream = decoder.stream();
        let pieces: String =
            text.bytes().map(|byte| stream.push(&[byte]).unwrap().to_owned()).collect();
        prop_assert_eq!(pieces + stream.flush().unwrap(), tidied(&text));
        Ok(())
    };
    TestRunner::new(config).run(&"( | | '|'|' |n|t|s|m|ve|re|[.?!,x]){0,12}", check).unwrap();
}
