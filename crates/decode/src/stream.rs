//! Decodes ids as they arrive. Each stage of decoding holds back what later ids could change.

use std::mem;

use crate::decoder::{Method, delegate, without_lead};
use crate::table::{Joined, Traits};
use crate::tidy::{self, Cleaner};
use crate::utf8::{push_lossy, unfinished_len};
use crate::{Decoder, Id, Result};

/// Gives text as soon as no later id can change it. The pieces join to [`Decoder::decode`]'s text.
///
/// It holds back an unfinished character or run of byte tokens, and spaces that clean-up or
/// stripping may yet delete. A decoder that works on the whole text, such as a `Replace` after a
/// `Fuse`, gives nothing before [`flush`](Self::flush).
#[derive(Clone, Debug)]
#[doc(alias = "DecodeStream", alias = "TextStreamer")]
pub struct Stream {
    decoder: Decoder,
    progress: Progress,
    joined: Joined,
    cleaner: Cleaner,
    out: String,
}

/// How far the text has come, and what waits at each stage.
#[derive(Clone, Debug, Default)]
struct Progress {
    pushed: usize,
    ids: Vec<u32>,
    has_joined: bool,
    lead: Option<(char, usize)>,
    bytes: Vec<u8>,
    untidy: String,
    has_text: bool,
    spaces: String,
}

impl Decoder {
    /// Starts decoding a sequence whose ids are still to come.
    pub fn stream(&self) -> Stream {
        Stream {
            decoder: self.clone(),
            progress: Progress::default(),
            joined: Joined::default(),
            cleaner: Cleaner::default(),
            out: String::new(),
        }
    }
}

impl Stream {
    /// Takes the next ids, and gives the text that they make certain, which may be empty.
    ///
    /// # Errors
    ///
    /// As [`Decoder::decode`]. If an id is refused, none of `ids` is taken.
    pub fn push<I: Id>(&mut self, ids: &[I]) -> Result<&str> {
        let earlier = self.progress.pushed;
        let vetted = self.decoder.vet(ids);
        vetted.map_err(|error| error.at(|at| at.position = at.position.map(|at| earlier + at)))?;
        self.progress.pushed += ids.len();
        self.progress.ids.extend(self.decoder.vocabulary()?.kept(ids));
        self.advance(false)?;
        Ok(&self.out)
    }

    /// Ends the sequence, and gives the rest of its text. The stream is then ready for another.
    ///
    /// # Errors
    ///
    /// If there is no tokenizer, or its decoder fails.
    pub fn flush(&mut self) -> Result<&str> {
        let result = self.advance(true);
        self.progress = Progress::default();
        result.map(|()| self.out.as_str())
    }

    fn advance(&mut self, is_end: bool) -> Result<()> {
        self.join(is_end)?;
        let Progress { untidy, has_text, spaces, .. } = &mut self.progress;
        self.out.clear();
        self.out.extend(spaces.drain(..));
        if self.decoder.vocabulary()?.cleans_up {
            let settled = if is_end { untidy.len() } else { tidy::settled_len(untidy) };
            self.out.push_str(self.cleaner.clean_up(untidy.drain(..settled).as_str()));
        } else {
            self.out.extend(untidy.drain(..));
        }
        if self.decoder.options.strip {
            if !*has_text {
                self.out
                    .drain(..self.out.len() - self.out.trim_start_matches(tidy::is_space).len());
            }
            spaces.extend(self.out.drain(self.out.trim_end_matches(tidy::is_space).len()..));
            *has_text |= !self.out.is_empty();
        }
        Ok(())
    }

    /// Turns the ids whose text is certain into text that is yet to be cleaned up.
    fn join(&mut self, is_end: bool) -> Result<()> {
        let Progress { ids, has_joined, lead, bytes, untidy, .. } = &mut self.progress;
        let (vocabulary, text) = (self.decoder.vocabulary()?, &mut self.out);
        match &vocabulary.method {
            Method::Copy(recipe) => {
                let is_open =
                    |id: &&u32| !is_end && vocabulary.table.traits(**id).has(Traits::FALLBACK);
                let settled = ids.len() - ids.iter().rev().take_while(is_open).count();
                let (settled, is_start) = (ids.drain(..settled), !*has_joined);
                if is_start {
                    (*lead, *has_joined) = (recipe.lead, settled.len() > 0);
                }
                vocabulary.join(settled.as_slice(), is_start, &mut self.joined);
                let text = if recipe.byte_level {
                    bytes.extend(self.joined.bytes());
                    let whole = bytes.len() - if is_end { 0 } else { unfinished_len(bytes) };
                    text.clear();
                    push_lossy(bytes.drain(..whole).as_slice(), text);
                    text
                } else {
                    vocabulary.mend(recipe, settled.as_slice(), is_start, &mut self.joined, text)
                };
                untidy.push_str(without_lead(text, lead));
            }
            Method::Delegate { definition, is_pairwise: true } if !ids.is_empty() => {
                // The last id stays, as the neighbour of the next.
                let given = usize::from(mem::replace(has_joined, true));
                let given = delegate(definition, &ids[..given])?.len();
                untidy.push_str(&delegate(definition, ids)?[given..]);
                ids.drain(..ids.len() - 1);
            }
            Method::Delegate { definition, .. } if is_end => {
                untidy.push_str(&delegate(definition, ids)?)
            }
            Method::Delegate { .. } => {}
        }
        Ok(())
    }
}
