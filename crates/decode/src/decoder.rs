//! Decodes one sequence of ids: join the pieces, mend broken characters, clean up, strip.

use std::cell::RefCell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokenizers::decoders::{Decode, Decoder as Step};

use crate::definition::{Definition, spellings};
use crate::recipe::{Piece, Recipe};
use crate::table::{Joined, Table, Traits};
use crate::tidy::{self, Cleaner};
use crate::{CleanUp, Error, IGNORE_ID, Id, Options, Place, Result, Tokenizer};

/// Turns ids into text. Making one works through the whole vocabulary, so keep it.
///
/// Threads can share it, and clones share its tables and its count of
/// [`unknown_ids`](Self::unknown_ids).
#[derive(Clone)]
pub struct Decoder {
    pub(crate) options: Options,
    vocabulary: Option<Arc<Vocabulary>>,
}

/// A tokenizer, made ready for one choice of options.
pub(crate) struct Vocabulary {
    pub(crate) table: Table,
    /// The pieces that tokens have at the start of a text, if those differ.
    starts: Option<Table>,
    pub(crate) method: Method,
    pub(crate) cleans_up: bool,
    unknown_ids: AtomicU64,
}

pub(crate) enum Method {
    Copy(Recipe),
    /// The table only says which ids to drop.
    Delegate {
        definition: Arc<Definition>,
        /// A token only adds to the text, and what it adds depends only on the token before it.
        is_pairwise: bool,
    },
}

/// The buffers of decoding.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) joined: Joined,
    mended: String,
    cleaner: Cleaner,
}

thread_local! {
    pub(crate) static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Decoder {
    /// Works out the bytes of each token.
    ///
    /// # Errors
    ///
    /// If the tokenizer's decoder fails on one of its own tokens.
    pub fn new(tokenizer: &Tokenizer, options: Options) -> Result<Self> {
        let vocabulary = Vocabulary::new(tokenizer, options)
            .map_err(|source| Error::Decoder { place: Box::default(), source })?;
        Ok(Self { options, vocabulary: Some(Arc::new(vocabulary)) })
    }

    /// A decoder for maps and files that already hold text. Any id is an error.
    pub fn without_tokenizer(options: Options) -> Self {
        Self { options, vocabulary: None }
    }

    /// The text of one sequence.
    ///
    /// # Errors
    ///
    /// If an id is negative (but for [`IGNORE_ID`]) or over 32 bits, or the options refuse it.
    pub fn decode<I: Id>(&self, ids: &[I]) -> Result<String> {
        SCRATCH.with_borrow_mut(|scratch| self.text(ids, scratch).map(str::to_owned))
    }

    /// Adds the text of one sequence to `out`.
    ///
    /// # Errors
    ///
    /// As [`decode`](Self::decode); `out` is then as it was.
    pub fn decode_into<I: Id>(&self, ids: &[I], out: &mut String) -> Result<()> {
        SCRATCH.with_borrow_mut(|scratch| self.text(ids, scratch).map(|text| out.push_str(text)))
    }

    /// How many ids have been dropped so far because the vocabulary lacks them.
    pub fn unknown_ids(&self) -> u64 {
        self.vocabulary.as_ref().map_or(0, |known| known.unknown_ids.load(Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn vocabulary(&self) -> Result<&Vocabulary> {
        self.vocabulary.as_deref().ok_or_else(|| Error::NoTokenizer { place: Box::default() })
    }

    #[inline]
    pub(crate) fn stripped<'a>(&self, text: &'a str) -> &'a str {
        if self.options.strip { tidy::strip(text) } else { text }
    }

    pub(crate) fn text<'a, I: Id>(&self, ids: &[I], scratch: &'a mut Scratch) -> Result<&'a str> {
        if ids.is_empty() {
            return Ok("");
        }
        let (vocabulary, Scratch { joined, mended, cleaner }) = (self.vocabulary()?, scratch);
        vocabulary.join(ids, true, joined);
        let mut traits = joined.traits();
        if traits.has(Traits::FOREIGN) {
            self.vet(ids)?;
        }
        let text = match &vocabulary.method {
            Method::Copy(recipe) => {
                let text = vocabulary.mend(recipe, ids, true, joined, mended);
                without_lead(text, &mut recipe.lead.clone())
            }
            Method::Delegate { definition, .. } => {
                *mended = delegate(definition, &vocabulary.kept(ids).collect::<Vec<_>>())?;
                traits = Traits::UNTIDY;
                mended
            }
        };
        let is_untidy = vocabulary.cleans_up && traits.has(Traits::UNTIDY);
        Ok(self.stripped(if is_untidy { cleaner.clean_up(text) } else { text }))
    }

    /// Refuses or counts the ids that the vocabulary lacks.
    pub(crate) fn vet<I: Id>(&self, ids: &[I]) -> Result<()> {
        let (vocabulary, mut unknown) = (self.vocabulary()?, 0);
        let is_foreign = |&(_, &id): &(usize, &I)| vocabulary.table.traits(id).has(Traits::FOREIGN);
        for (position, id) in ids.iter().enumerate().filter(is_foreign) {
            let place = || Box::new(Place { position: Some(position), ..Place::default() });
            match u32::try_from(id.widen()) {
                Ok(id) if Some(id) == self.options.pad_id => {}
                Ok(id) if self.options.strict => {
                    return Err(Error::UnknownId { place: place(), id });
                }
                Ok(_) => unknown += 1,
                Err(_) if id.widen() == IGNORE_ID.widen() => {
                    return Err(Error::NotIgnored { place: place() });
                }
                Err(_) => return Err(Error::BadId { place: place(), id: id.widen() }),
            }
        }
        if unknown > 0 {
            vocabulary.unknown_ids.fetch_add(unknown, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").field("options", &self.options).finish_non_exhaustive()
    }
}

impl Vocabulary {
    fn new(tokenizer: &Tokenizer, options: Options) -> tokenizers::Result<Self> {
        let Tokenizer { definition, special } = tokenizer;
        let (tokens, steps, recipe) =
            (&definition.tokens, definition.steps(), Recipe::of(definition));
        let table = |is_first| -> tokenizers::Result<Table> {
            let piece = |token| match &recipe {
                Some(recipe) => recipe.piece(token, is_first),
                None => Ok(Piece::default()),
            };
            let mut table =
                Table::new(tokens.iter().map(|token| token.as_ref().map(piece).transpose()))?;
            let dropped = special.iter().filter(|_| options.skip_special).chain(&options.pad_id);
            let dropped = dropped.map(|&id| id.into()).chain(options.ignore.then_some(IGNORE_ID));
            dropped.for_each(|id| table.drop_id(id));
            Ok(table)
        };
        let starts = recipe.as_ref().is_some_and(Recipe::minds_the_start).then(|| table(true));
        let (starts, table) = (starts.transpose()?, table(false)?);

        let is_pairwise = || match steps.as_slice() {
            [Step::CTC(_)] => true,
            [Step::BPE(step)] => spellings(tokens).all(|(spelling, _)| {
                !spelling.strip_suffix(&step.suffix).unwrap_or(spelling).contains(&step.suffix)
            }),
            _ => false,
        };
        let method = match recipe {
            Some(recipe) => Method::Copy(recipe),
            None => {
                Method::Delegate { definition: Arc::clone(definition), is_pairwise: is_pairwise() }
            }
        };
        let cleans_up = match options.clean_up {
            CleanUp::WordPiece => steps.iter().any(|step| matches!(step, Step::WordPiece(_))),
            choice => choice == CleanUp::Always,
        };
        Ok(Self { table, starts, method, cleans_up, unknown_ids: AtomicU64::new(0) })
    }

    /// The ids that are not dropped.
    pub(crate) fn kept<I: Id>(&self, ids: &[I]) -> impl Iterator<Item = u32> {
        let kept = ids.iter().filter(|&&id| !self.table.traits(id).has(Traits::DROPPED));
        kept.map(|id| id.widen() as u32)
    }

    /// Fills `out` with the pieces of `ids`, which may be the start of a text.
    #[inline]
    pub(crate) fn join<I: Id>(&self, mut ids: &[I], is_start: bool, out: &mut Joined) {
        out.clear();
        if let Some(starts) = self.starts.as_ref().filter(|_| is_start) {
            let first = ids.iter().position(|&id| !self.table.traits(id).has(Traits::DROPPED));
            let head;
            (head, ids) = ids.split_at(first.map_or(0, |first| first + 1));
            starts.append(head, out);
        }
        self.table.append(ids, out);
    }

    /// The text of the pieces just joined, with U+FFFD for the bytes of broken characters.
    #[inline]
    pub(crate) fn mend<'a, I: Id>(
        &self,
        recipe: &Recipe,
        ids: &[I],
        is_start: bool,
        joined: &'a mut Joined,
        mended: &'a mut String,
    ) -> &'a str {
        mended.clear();
        if joined.plain_text().is_some() {
            return joined.plain_text().unwrap_or_default();
        }
        if !recipe.byte_fallback {
            joined.drain_lossy(mended);
            return mended;
        }
        // With byte fallback, one broken character spoils the whole run of byte tokens around it.
        let is_fallback = |id: u32| self.table.traits(id).has(Traits::FALLBACK);
        let kept: Vec<_> = self.kept(ids).collect();
        for (index, run) in kept.chunk_by(|&a, &b| is_fallback(a) == is_fallback(b)).enumerate() {
            self.join(run, is_start && index == 0, joined);
            match str::from_utf8(joined.bytes()) {
                Ok(text) => mended.push_str(text),
                Err(_) => mended.extend(run.iter().map(|_| char::REPLACEMENT_CHARACTER)),
            }
        }
        mended
    }
}

/// Takes the lead off the start of `text`, and leaves in it what is still to be taken off.
#[inline]
pub(crate) fn without_lead<'a>(mut text: &'a str, lead: &mut Option<(char, usize)>) -> &'a str {
    while let Some((letter, count @ 1..)) = *lead
        && !text.is_empty()
    {
        let rest = text.strip_prefix(letter);
        (*lead, text) = (rest.map(|_| (letter, count - 1)), rest.unwrap_or(text));
    }
    text
}

/// Lets `tokenizers` decode the ids.
pub(crate) fn delegate(definition: &Definition, ids: &[u32]) -> Result<String> {
    let Some(decoder) = definition.decoder.as_ref().filter(|_| !ids.is_empty()) else {
        return Ok(String::new());
    };
    let tokens = ids.iter().filter_map(|&id| definition.tokens[id as usize].as_ref());
    let tokens = tokens.map(|token| token.spelling.clone()).collect();
    // Its `Strip` panics on a token that is shorter than what it is to strip.
    catch_unwind(AssertUnwindSafe(|| decoder.decode(tokens)))
        .unwrap_or_else(|_| Err("it cannot take these tokens".into()))
        .map_err(|source| Error::Decoder { place: Box::default(), source })
}
