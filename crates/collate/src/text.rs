//! Lines of text into token sequences, on all cores.

use std::iter;
use std::path::Path;
use std::sync::Arc;

use mlkit_files::{available_threads, parallel_map};

use crate::lines::{MAX_LINE_BYTES, lines};
use crate::sequences::Store;
use crate::{EncodeError, Error, Result, Sequences};

/// The lines that a worker takes at a time.
const BLOCK_LINES: usize = 512;

/// Turns text into token ids: a [`Dictionary`](crate::Dictionary) or, with the feature
/// `tokenizers`, a `tokenizers::Tokenizer`.
pub trait Encode {
    /// Appends the ids of `line` to `ids`, with its special tokens and no padding.
    ///
    /// # Errors
    ///
    /// If the line cannot be encoded.
    fn encode(&self, line: &str, ids: &mut Vec<u32>) -> Result<(), EncodeError>;
}

/// The padding and truncation in a tokenizer's file are not applied: those are a collator's.
#[cfg(feature = "tokenizers")]
impl Encode for tokenizers::Tokenizer {
    fn encode(&self, line: &str, ids: &mut Vec<u32>) -> Result<(), EncodeError> {
        let options = tokenizers::EncodeOptions::default().without_padding().without_truncation();
        let mut tokens = Vec::new();
        self.encode_into(line, &options, &mut tokens)?;
        ids.extend(tokens.into_iter().map(u32::from));
        Ok(())
    }
}

/// How a text file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextOptions {
    /// The threads that tokenise; one a core by default. The result does not depend on it.
    pub threads: usize,
    /// The longest line. 64 MiB by default.
    pub max_line_bytes: usize,
}

impl Default for TextOptions {
    fn default() -> Self {
        Self { threads: available_threads().get(), max_line_bytes: MAX_LINE_BYTES }
    }
}

impl Sequences {
    /// Tokenises a UTF-8 file, which may be compressed, into a sequence for each line.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or a line is too long, is not UTF-8 or cannot be encoded.
    pub fn from_text(
        path: impl AsRef<Path>,
        encoder: Arc<impl Encode + Send + Sync + ?Sized + 'static>,
        options: &TextOptions,
    ) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let origin = Some(path.display().to_string());
        let mut lines = lines(&path, options.max_line_bytes)?.fuse();
        let blocks = iter::from_fn(move || {
            let block: Vec<_> = lines.by_ref().take(BLOCK_LINES).collect();
            (!block.is_empty()).then_some(block)
        });
        let encoded = parallel_map(blocks, options.threads, move |block| -> Result<_> {
            let (mut ids, mut ends) = (Vec::new(), Vec::new());
            for numbered in block {
                let (line, text) = numbered?;
                let refuse = |source| Error::Encode { path: path.clone(), line, source };
                encoder.encode(&text, &mut ids).map_err(refuse)?;
                ends.push(ids.len());
            }
            Ok((ids, ends))
        });

        let (mut ids, mut bounds) = (Vec::new(), vec![0]);
        for block in encoded {
            let (block_ids, ends) = block?;
            bounds.extend(ends.iter().map(|end| ids.len() + end));
            ids.extend(block_ids);
        }
        Ok(Self { origin, store: Store::Memory(ids), bounds })
    }
}
