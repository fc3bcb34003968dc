//! Reads what decoding needs of a `tokenizer.json`.
//!
//! `tokenizers` loads the decoder and the added tokens. It is not given the model or the steps of
//! encoding: building those takes ten times as long as reading the vocabulary, and it refuses some.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, json};
use tokenizers::decoders::Decoder as Step;

/// Far above any model's vocabulary. It keeps a stray id from asking for gigabytes.
const MOST_IDS: usize = 1 << 24;

/// A vocabulary, and the way to join its tokens.
pub(crate) struct Definition {
    /// By id, with gaps where the vocabulary has them.
    pub(crate) tokens: Vec<Option<Token>>,
    pub(crate) decoder: Option<Step>,
    /// The model is a byte-level BPE, for which `tokenizers` runs no decoder.
    pub(crate) holds_bytes: bool,
    pub(crate) special: BTreeSet<u32>,
    /// The id of each added token, by the spelling that the file declares.
    pub(crate) added: HashMap<String, u32>,
}

#[derive(Clone)]
pub(crate) struct Token {
    pub(crate) spelling: String,
    /// It was added to a byte-level model, and is not spelled in that model's alphabet.
    pub(crate) is_literal: bool,
}

#[derive(Deserialize)]
struct File {
    model: Model,
    version: Option<String>,
    #[serde(default)]
    added_tokens: Vec<Value>,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    decoder: Value,
    #[serde(default)]
    padding: Value,
}

#[derive(Deserialize)]
struct Model {
    vocab: Tokens,
    merges: Option<IgnoredAny>,
    #[serde(default)]
    byte_level: bool,
}

impl Definition {
    pub(crate) fn parse(json: &str) -> tokenizers::Result<Self> {
        let file: File = serde_json::from_str(json)?;
        let (shell, holds_bytes) = (file.without_model()?, file.holds_bytes());
        let mut tokens = file.model.vocab;
        let declared: BTreeMap<_, _> =
            shell.get_added_vocabulary().get_added_tokens_decoder().collect();
        let wanted: BTreeSet<_> = declared.values().map(|token| token.content.as_str()).collect();
        let learned = spellings(&tokens.0).filter(|(spelling, _)| wanted.contains(spelling));
        let mut added: HashMap<_, _> =
            learned.map(|(spelling, id)| (spelling.to_owned(), id)).collect();

        // As in `tokenizers`, the tokens that the model lacks are numbered on from its size.
        let (mut next, mut special) = (spellings(&tokens.0).count() as u32.., BTreeSet::new());
        for (shell_id, token) in declared {
            let is_learned = added.contains_key(&token.content);
            let id = *added.entry(token.content).or_insert_with(|| next.next().unwrap_or(u32::MAX));
            special.extend(token.special.then_some(id));
            if !(holds_bytes && is_learned) {
                let spelling = shell.id_to_token(shell_id).unwrap_or_default();
                tokens.insert(id as usize, Token { spelling, is_literal: holds_bytes })?;
            }
        }

        // Many files keep the default of `[PAD]` as 0 where 0 is some other token.
        if let Some(id) = file.padding["pad_id"].as_u64()
            && let Some(Some(token)) = tokens.0.get(id as usize)
            && file.padding["pad_token"] == token.spelling
        {
            special.insert(id as u32);
        }
        Ok(Self {
            tokens: tokens.0,
            decoder: shell.get_decoder().cloned(),
            holds_bytes,
            special,
            added,
        })
    }

    /// The steps of the decoder, with sequences laid flat.
    pub(crate) fn steps(&self) -> Vec<&Step> {
        fn flat(step: &Step) -> Vec<&Step> {
            match step {
                Step::Sequence(steps) => steps.iter().flat_map(flat).collect(),
                step => vec![step],
            }
        }
        self.decoder.as_ref().map(flat).unwrap_or_default()
    }
}

/// Each token, with its id.
pub(crate) fn spellings(tokens: &[Option<Token>]) -> impl Iterator<Item = (&str, u32)> {
    tokens.iter().zip(0..).filter_map(|(token, id)| Some((token.as_ref()?.spelling.as_str(), id)))
}

impl File {
    fn without_model(&self) -> tokenizers::Result<tokenizers::Tokenizer> {
        // An added token that is matched after normalising is also decoded in that form.
        let is_normalized = self.added_tokens.iter().any(|token| token["normalized"] == true);
        let shell = json!({
            "version": self.version.as_deref().unwrap_or("1.0"),
            "model": {"type": "WordLevel", "vocab": {"\0\0": 0}, "unk_token": "\0\0"},
            "added_tokens": self.added_tokens,
            "normalizer": is_normalized.then_some(&self.normalizer),
            "decoder": self.decoder,
        });
        tokenizers::from_str(&shell.to_string())
    }

    fn holds_bytes(&self) -> bool {
        let members = self.pre_tokenizer["pretokenizers"].as_array().into_iter().flatten();
        let is_byte_level =
            members.chain([&self.pre_tokenizer]).any(|step| step["type"] == "ByteLevel");
        self.model.byte_level || (is_byte_level && self.model.merges.is_some())
    }
}

/// A map from token to id or, for Unigram, a list of tokens with their scores.
struct Tokens(Vec<Option<Token>>);

impl Tokens {
    fn insert(&mut self, id: usize, token: Token) -> Result<(), String> {
        if id >= MOST_IDS {
            return Err(format!("the id {id} is past the limit of {MOST_IDS} tokens"));
        }
        self.0.resize(self.0.len().max(id + 1), None);
        self.0[id] = Some(token);
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Tokens {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Tokens {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a vocabulary")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((spelling, id)) = entries.next_entry()? {
            self.insert(id, Token { spelling, is_literal: false }).map_err(de::Error::custom)?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((spelling, IgnoredAny)) = entries.next_element()? {
            self.0.push(Some(Token { spelling, is_literal: false }));
        }
        Ok(self)
    }
}
