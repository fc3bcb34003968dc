//! Small tokenizers of each family.

use mlkit_decode::{CleanUp, Decoder, Options, Tokenizer};
use serde_json::{Map, Value, json};

/// The options that leave the text as `tokenizers` gives it.
pub(crate) fn raw() -> Options {
    Options::default().clean_up(CleanUp::Never).strip(false)
}

pub(crate) fn decoder(json: &Value, options: Options) -> Decoder {
    Decoder::new(&Tokenizer::from_json(&json.to_string()).unwrap(), options).unwrap()
}

/// The ids of tokens, which are given with spaces between them.
pub(crate) fn ids(json: &Value, tokens: &str) -> Vec<i64> {
    let tokenizer = mlkit_decode::tokenizers::from_str(&json.to_string()).unwrap();
    let id = |token: &str| {
        token.parse().unwrap_or_else(|_| tokenizer.token_to_id(token).unwrap().into())
    };
    tokens.split_whitespace().map(id).collect()
}

fn numbered(tokens: impl IntoIterator<Item: Into<String>>) -> Map<String, Value> {
    tokens.into_iter().zip(0..).map(|(token, id)| (token.into(), json!(id))).collect()
}

pub(crate) fn added(id: usize, content: &str, special: bool) -> Value {
    json!({
        "id": id, "content": content, "special": special,
        "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
    })
}

/// A token for each byte, with the byte as its id, and then a few longer ones.
pub(crate) fn byte_level() -> Value {
    let mut hidden = '\u{100}'..;
    let letter = |byte: u8| match byte {
        0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff => char::from(byte).to_string(),
        _ => hidden.next().unwrap().to_string(),
    };
    let words = [
        "Hello",
        "Ġworld",
        "ĠĠĠ",
        "Ġpass",
        "Ġ!=",
        "Ġ?",
        "Quoi",
        "ðŁ",
        "¦Ģ",
        "Ġ'",
        &"Ġ=".repeat(40),
    ];
    let vocabulary = numbered((0..=255).map(letter).chain(words.map(str::to_owned)));
    let next = vocabulary.len();
    let step = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
    json!({
        "added_tokens": [added(next, "<end>", true), added(next + 1, "<café au lait>", false)],
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
        "pre_tokenizer": step,
        "decoder": step,
    })
}

/// As Llama's.
pub(crate) fn byte_fallback() -> Value {
    let specials = ["<unk>", "<s>", "</s>"];
    let bytes = (0..=255).map(|byte| format!("<0x{byte:02X}>"));
    let letters = || ('a'..='z').map(String::from);
    let words = ["▁".to_owned()]
        .into_iter()
        .chain(letters())
        .chain(letters().map(|letter| format!("▁{letter}")));
    json!({
        "added_tokens": specials.iter().enumerate().map(|(id, token)| added(id, token, true)).collect::<Vec<_>>(),
        "model": {
            "type": "BPE", "unk_token": "<unk>", "byte_fallback": true,
            "vocab": numbered(specials.map(String::from).into_iter().chain(bytes).chain(words)),
            "merges": letters().map(|letter| format!("▁ {letter}")).collect::<Vec<_>>(),
        },
        "decoder": {"type": "Sequence", "decoders": [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Strip", "content": " ", "start": 1, "stop": 0},
        ]},
    })
}

pub(crate) fn unigram() -> Value {
    let tokens = "<pad> </s> <unk> ▁Hello ▁world ▁ ▁▁a▁b . ▁. ▁? , ' ▁' n t n't ▁n s m ve re v r e ▁кот 猫 \u{1c} \u{3000}";
    json!({
        "added_tokens": [added(0, "<pad>", true), added(1, "</s>", true), added(2, "<unk>", true)],
        "model": {
            "type": "Unigram", "unk_id": 2,
            "vocab": tokens.split(' ').map(|token| json!([token, -1.0])).collect::<Vec<_>>(),
        },
        "decoder": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
    })
}

pub(crate) fn word_piece() -> Value {
    let tokens = "[PAD] [UNK] [CLS] read ##ing ## don ' t n't 's s . , ! zero five ##. é";
    json!({
        "added_tokens": [added(0, "[PAD]", true), added(1, "[UNK]", true), added(2, "[CLS]", true)],
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": numbered(tokens.split(' ')),
        },
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
    })
}

/// Whole words, under any decoder.
pub(crate) fn words(decoder: Value) -> Value {
    let tokens = "<unk> <pad> | a b ab</w> a</w> </w> _a .</w> '</w> Ġb Ã © <0xC3> <0xA9> ##a";
    json!({
        "added_tokens": [added(0, "<unk>", true)],
        "model": {"type": "WordLevel", "unk_token": "<unk>", "vocab": numbered(tokens.split(' '))},
        "decoder": decoder,
    })
}
