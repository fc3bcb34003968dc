//! Finds the special tokens that transformers keeps beside `tokenizer.json`.

use serde_json::{Map, Value};

pub(crate) const SIDE_FILES: [&str; 2] = ["tokenizer_config.json", "special_tokens_map.json"];

/// The spellings of the tokens that a side file calls special.
pub(crate) fn special_tokens(settings: &Map<String, Value>) -> Vec<&str> {
    let mut tokens = Vec::new();
    for (key, value) in settings {
        match key.as_str() {
            "bos_token" | "eos_token" | "unk_token" | "sep_token" | "pad_token" | "cls_token"
            | "mask_token" => tokens.push(value),
            "additional_special_tokens" | "extra_special_tokens" => tokens.extend(members(value)),
            "added_tokens_decoder" => {
                tokens.extend(members(value).filter(|token| token["special"] == true));
            }
            _ => {}
        }
    }
    tokens.into_iter().filter_map(|token| token.as_str().or(token["content"].as_str())).collect()
}

fn members(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(Map::values))
}
