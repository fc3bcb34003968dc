//! Public models' tokenizers, against what `tokenizers` and transformers gave for the corpus's ids.

use std::path::PathBuf;
use std::{env, fs};

use mlkit_decode::{Decoder, Options, Tokenizer};
use rstest::rstest;
use serde::Deserialize;

use crate::samples::{byte_fallback, raw};

#[derive(Deserialize)]
struct Case {
    kind: String,
    ids: Vec<i64>,
    raw: String,
    text: String,
}

/// transformers' Whisper class also deletes timestamps and a prompt, which are no special tokens.
#[rstest]
#[case("google-t5/t5-small", 0)]
#[case("FacebookAI/xlm-roberta-base", 0)]
#[case("google-bert/bert-base-uncased", 0)]
#[case("google-bert/bert-base-multilingual-cased", 0)]
#[case("openai-community/gpt2", 0)]
#[case("facebook/bart-large-cnn", 0)]
#[case("openai/whisper-tiny", 55)]
#[case("HuggingFaceTB/SmolLM2-135M-Instruct", 0)]
#[case("byte-fallback", 0)]
#[ignore = "needs the corpus and the hub; `cargo xtask ci readback` runs it"]
fn recorded_ids_give_the_recorded_text(#[case] model: &str, #[case] exceptions: usize) {
    let (tokenizer, name) = match model.split_once('/') {
        Some((_, name)) => (Tokenizer::open(model).unwrap(), name),
        None => (Tokenizer::from_json(&byte_fallback().to_string()).unwrap(), model),
    };
    let [plain, scrolls] =
        [raw(), Options::scrolls()].map(|options| Decoder::new(&tokenizer, options).unwrap());
    let corpus = PathBuf::from(env::var_os("MLKIT_CORPUS").expect("MLKIT_CORPUS is set"));
    let cases = fs::read_to_string(corpus.join(format!("decode/{name}.jsonl"))).unwrap();
    assert!(!cases.is_empty());

    let (mut stream, mut unlike) = (scrolls.stream(), Vec::new());
    for case in cases.lines().map(|line| serde_json::from_str::<Case>(line).unwrap()) {
        assert_eq!(plain.decode(&case.ids).unwrap(), case.raw, "{:?}", case.ids);
        let text = scrolls.decode(&case.ids).unwrap();
        let pieces: String =
            case.ids.iter().map(|&id| stream.push(&[id]).unwrap().to_owned()).collect();
        assert_eq!(pieces + stream.flush().unwrap(), text);
        if text != case.text {
            assert!(
                ["added", "random"].contains(&case.kind.as_str()),
                "{text:?} is not {:?}",
                case.text
            );
            unlike.push(case.ids);
        }
    }
    assert_eq!(unlike.len(), exceptions, "{unlike:?}");
}
