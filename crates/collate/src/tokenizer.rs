//! Hugging Face's tokenizers as encoders.

use std::cell::RefCell;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use tokenizers::{EncodeOptions, Token, Tokenizer};

use crate::error::cannot_read;
use crate::{Encode, EncodeError, Error, Result};

const PAD_SPELLINGS: [&str; 3] = ["<pad>", "[PAD]", "<|pad|>"];
const EOS_SPELLINGS: [&str; 5] = ["</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>", "[SEP]"];

/// The library allocates several times a line to add the special tokens itself.
static OPTIONS: LazyLock<EncodeOptions> = LazyLock::new(|| {
    EncodeOptions::default().without_padding().without_truncation().with_add_special_tokens(false)
});

thread_local! {
    /// Spares an allocation for each line.
    static TOKENS: RefCell<Vec<Token>> = const { RefCell::new(Vec::new()) };
}

/// Loads a `tokenizer.json`, or the one in a model's folder.
///
/// # Errors
///
/// If it cannot be read or understood.
pub fn open_tokenizer(path: impl AsRef<Path>) -> Result<Tokenizer> {
    let path = path.as_ref();
    let path = if path.is_dir() { path.join("tokenizer.json") } else { path.to_owned() };
    let bytes: Box<dyn Read> = mlkit_files::open(&path)?;
    let json = io::read_to_string(bytes).map_err(cannot_read(&path))?;
    tokenizers::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|source| Error::Tokenizer { path, source })
}

/// The padding and truncation in a tokenizer's file are not applied: those are a collator's.
impl Encode for Tokenizer {
    fn encode(&self, line: &str, ids: &mut Vec<u32>) -> Result<(), EncodeError> {
        let template = self.get_post_processor().single();
        TOKENS.with_borrow_mut(|tokens| {
            tokens.clear();
            self.encode_into(line, &OPTIONS, tokens)?;
            ids.extend(template.prefix.iter().map(|&(token, _)| u32::from(token)));
            ids.extend(tokens.iter().copied().map(u32::from));
            ids.extend(template.suffix.iter().map(|&(token, _)| u32::from(token)));
            Ok(())
        })
    }

    /// The token that the file names for it, or else one of the usual spellings.
    fn pad_id(&self) -> Option<u32> {
        special(self, "pad_token", &PAD_SPELLINGS)
    }

    /// The token that the file names for it, or else one of the usual spellings.
    fn eos_id(&self) -> Option<u32> {
        special(self, "eos_token", &EOS_SPELLINGS)
    }
}

fn special(tokenizer: &Tokenizer, role: &str, spellings: &[&str]) -> Option<u32> {
    let mut candidates = tokenizer.get_token_for_role(role).into_iter().chain(spellings.to_vec());
    candidates.find_map(|spelling| tokenizer.token_to_id(spelling))
}
