//! The switches of decoding.

use std::num::NonZeroUsize;

/// When to delete the spaces before `.`, `?`, `!`, `,` and English contractions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[doc(alias = "clean_up_tokenization_spaces")]
pub enum CleanUp {
    /// Only for WordPiece, whose ids hold no spaces. Elsewhere it damages code and French.
    #[default]
    WordPiece,
    /// For every tokenizer.
    Always,
    /// For none. A WordPiece decoder's own clean-up, which its file sets, still applies.
    Never,
}

/// How a [`Decoder`](crate::Decoder) treats ids and text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) ignore: bool,
    pub(crate) skip_special: bool,
    pub(crate) clean_up: CleanUp,
    pub(crate) strip: bool,
    pub(crate) strict: bool,
    pub(crate) pad_id: Option<u32>,
    threads: Option<NonZeroUsize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            ignore: true,
            skip_special: true,
            clean_up: CleanUp::default(),
            strip: true,
            strict: false,
            pad_id: None,
            threads: None,
        }
    }
}

impl Options {
    /// What the SCROLLS benchmark does: the defaults, with clean-up for every tokenizer.
    pub fn scrolls() -> Self {
        Self::default().clean_up(CleanUp::Always)
    }

    /// Whether [`IGNORE_ID`](crate::IGNORE_ID) is dropped (the default) or is an error.
    pub fn ignore_pad_token_for_loss(self, ignore: bool) -> Self {
        Self { ignore, ..self }
    }

    /// Whether special tokens, the tokenizer's pad token among them, are dropped. By default they are.
    pub fn skip_special_tokens(self, skip_special: bool) -> Self {
        Self { skip_special, ..self }
    }

    /// When spaces are cleaned up. By default, for WordPiece only.
    pub fn clean_up(self, clean_up: CleanUp) -> Self {
        Self { clean_up, ..self }
    }

    /// Whether white space goes from both ends, as with Python's `strip`. By default it does.
    pub fn strip(self, strip: bool) -> Self {
        Self { strip, ..self }
    }

    /// Whether an id that the vocabulary lacks is an error. By default it is dropped and counted.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// An id to drop always, for padding that the tokenizer does not know of. By default, none.
    pub fn pad_id(self, pad_id: impl Into<Option<u32>>) -> Self {
        Self { pad_id: pad_id.into(), ..self }
    }

    /// The most threads that decode rows; no text depends on it. By default, one for each core.
    pub fn threads(self, threads: impl Into<Option<NonZeroUsize>>) -> Self {
        Self { threads: threads.into(), ..self }
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(mlkit_files::available_threads).get()
    }
}
