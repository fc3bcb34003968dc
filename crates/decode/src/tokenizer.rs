//! Loads a tokenizer, and knows which of its tokens are special.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use crate::side_files::{SIDE_FILES, special_tokens};
use crate::{Error, Result};

pub(crate) const TOKENIZER_FILE: &str = "tokenizer.json";

/// A model's vocabulary and way of joining tokens. Give it to [`Decoder::new`](crate::Decoder::new).
#[derive(Clone)]
pub struct Tokenizer {
    pub(crate) inner: tokenizers::Tokenizer,
    pub(crate) special: BTreeSet<u32>,
}

impl Tokenizer {
    /// Loads a `tokenizer.json`, a model's folder, or else the model of that name on the hub.
    ///
    /// A folder and a hub model also give the special tokens of `tokenizer_config.json` and
    /// `special_tokens_map.json`. A name may end in `@revision`. Downloads need the feature `hub`;
    /// they share the cache of Hugging Face's own clients, and follow the same `HF_*` variables.
    ///
    /// # Errors
    ///
    /// If there is no such tokenizer, or it cannot be downloaded, read or understood.
    #[doc(alias = "from_pretrained", alias = "from_file")]
    pub fn open(name_or_path: impl AsRef<Path>) -> Result<Self> {
        let path = name_or_path.as_ref();
        if path.is_dir() {
            return Self::from_folder(path);
        }
        if path.exists() {
            return Self::from_file(path);
        }
        let name = path.display().to_string();
        if !is_model_name(&name) {
            return Err(Error::NotFound { name });
        }
        #[cfg(feature = "hub")]
        return Self::from_folder(&crate::hub::Hub::from_env().fetch(&name)?);
        #[cfg(not(feature = "hub"))]
        Err(Error::NoHub { name })
    }

    /// Loads the contents of a `tokenizer.json`.
    ///
    /// # Errors
    ///
    /// If `tokenizers` does not understand it.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::parse(json, "the JSON given")
    }

    /// Makes more tokens special, by their spelling. Those that the vocabulary lacks are passed over.
    #[must_use]
    pub fn with_special_tokens(mut self, tokens: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let ids = tokens.into_iter().filter_map(|token| self.inner.token_to_id(token.as_ref()));
        self.special.extend(ids);
        self
    }

    fn parse(json: &str, origin: impl fmt::Display) -> Result<Self> {
        tokenizers::from_str(json)
            .map(Self::from)
            .map_err(|source| Error::Tokenizer { origin: origin.to_string(), source })
    }

    fn from_file(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)?, path.display())
    }

    fn from_folder(folder: &Path) -> Result<Self> {
        let path = folder.join(TOKENIZER_FILE);
        if !path.exists() {
            return Err(Error::NoTokenizerFile { origin: folder.display().to_string() });
        }
        let mut tokenizer = Self::from_file(&path)?;
        for path in SIDE_FILES.iter().map(|name| folder.join(name)).filter(|path| path.exists()) {
            let settings = serde_json::from_str(&read_text(&path)?)
                .map_err(|source| Error::SideFile { origin: path.display().to_string(), source })?;
            tokenizer = tokenizer.with_special_tokens(special_tokens(&settings));
        }
        Ok(tokenizer)
    }
}

impl From<tokenizers::Tokenizer> for Tokenizer {
    fn from(inner: tokenizers::Tokenizer) -> Self {
        let added = inner.get_added_vocabulary().get_added_tokens_decoder();
        let special = added.filter(|(_, token)| token.special).map(|(id, _)| id);
        // Many files keep the default of `[PAD]` as 0 where 0 is some other token.
        let pad = inner
            .get_padding()
            .filter(|padding| inner.token_to_id(&padding.pad_token) == Some(padding.pad_id));
        let special = special.chain(pad.map(|padding| padding.pad_id)).collect();
        Self { inner, special }
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer")
            .field("tokens", &self.inner.get_vocab_size(true))
            .field("decoder", &self.inner.get_decoder())
            .finish_non_exhaustive()
    }
}

fn read_text(path: &Path) -> Result<String> {
    let bytes: Box<dyn Read> = mlkit_files::open(path)?;
    io::read_to_string(DecodeReaderBytes::new(bytes))
        .map_err(|source| mlkit_files::Error::Read { path: path.to_owned(), source }.into())
}

/// Whether this is `model` or `owner/model`, with or without `@revision`, and so no mistyped path.
fn is_model_name(name: &str) -> bool {
    let is_word = |part: &str| {
        part.starts_with(|letter: char| letter.is_ascii_alphanumeric() || letter == '_')
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let (model, revision) = name.split_once('@').unwrap_or((name, "main"));
    model.split('/').count() <= 2
        && !model.ends_with(".json")
        && model.split('/').chain(revision.split('/')).all(is_word)
}
