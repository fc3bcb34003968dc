//! Works out, from a tokenizer's decoder, which bytes each token stands for.
//!
//! Invariant: nothing here knows the [`Options`](crate::Options).

use std::borrow::Cow;

use tokenizers::decoders::{Decode, Decoder as Step};
use tokenizers::piece_normalizers::PrependScheme;

use crate::definition::{Definition, Token};

/// A token's share of the text.
#[derive(Default)]
pub(crate) struct Piece<'a> {
    pub(crate) bytes: Cow<'a, [u8]>,
    /// Whether it was spelled like `<0x0A>`, for a decoder with byte fallback.
    pub(crate) is_fallback: bool,
}

/// A decoder whose text is its tokens' pieces, end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    /// The steps that see a token at a time, and at most whether it is the first.
    steps: Vec<Step>,
    /// Tokens are spelled with a printable letter for each byte.
    pub(crate) byte_level: bool,
    pub(crate) byte_fallback: bool,
    /// A letter of which up to so many go from the start of the whole text.
    pub(crate) lead: Option<(char, usize)>,
    /// With no decoder, `tokenizers` puts spaces between the tokens.
    spaced: bool,
}

impl Recipe {
    /// None if a token's text can depend on its neighbours.
    pub(crate) fn of(definition: &Definition) -> Option<Self> {
        if definition.holds_bytes {
            return Some(Self { byte_level: true, ..Self::default() });
        }
        let mut recipe = Self { spaced: definition.decoder.is_none(), ..Self::default() };
        let mut steps = definition.steps().into_iter().peekable();
        let is_local = |step: &&Step| {
            matches!(step, Step::Replace(_) | Step::Metaspace(_) | Step::WordPiece(_))
        };
        recipe.steps.extend(std::iter::from_fn(|| steps.next_if(is_local)).cloned());
        recipe.byte_level = steps.next_if(|step| matches!(step, Step::ByteLevel(_))).is_some();
        recipe.byte_fallback = !recipe.byte_level
            && steps.next_if(|step| matches!(step, Step::ByteFallback(_))).is_some();
        if steps.next_if(|step| matches!(step, Step::Fuse(_))).is_some()
            && let Some(Step::Strip(strip)) =
                steps.next_if(|step| matches!(step, Step::Strip(strip) if strip.stop == 0))
        {
            recipe.lead = Some((strip.content, strip.start));
        }
        steps.next().is_none().then_some(recipe)
    }

    /// Whether a token's piece can be another at the start of a text.
    pub(crate) fn minds_the_start(&self) -> bool {
        self.spaced || self.steps.iter().any(|step| !matches!(step, Step::Replace(_)))
    }

    /// The piece of a token that starts a text, or of one that follows another.
    pub(crate) fn piece<'a>(
        &self,
        token: &'a Token,
        is_first: bool,
    ) -> tokenizers::Result<Piece<'a>> {
        let spelling = Cow::Borrowed(token.spelling.as_str());
        let text =
            self.steps.iter().try_fold(spelling, |text, step| apply(step, text, is_first))?;
        if self.byte_level
            && !token.is_literal
            && let Some(bytes) = text.chars().map(byte_of).collect()
        {
            return Ok(Piece { bytes, is_fallback: false });
        }
        if self.byte_fallback
            && let Some(byte) = fallback_byte(&text)
        {
            return Ok(Piece { bytes: vec![byte].into(), is_fallback: true });
        }
        let bytes = match text {
            text if self.spaced && !is_first => [b" ", text.as_bytes()].concat().into(),
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        };
        Ok(Piece { bytes, is_fallback: false })
    }
}

/// What a step makes of one token. Tokens that it merely spaces are not worth a call to it.
fn apply<'a>(step: &Step, token: Cow<'a, str>, is_first: bool) -> tokenizers::Result<Cow<'a, str>> {
    let is_word = |text: &str| !text.contains([' ', '.', '?', '!', ',', '\'']);
    Ok(match step {
        Step::Metaspace(step) if !token.contains(step.get_replacement()) => token,
        Step::Metaspace(step) => {
            let is_prepended = is_first && step.prepend_scheme != PrependScheme::Never;
            token.replace(step.get_replacement(), if is_prepended { "" } else { " " }).into()
        }
        Step::WordPiece(_) if is_first && is_word(&token) => token,
        Step::WordPiece(step) if is_word(&token) => token
            .strip_prefix(&step.prefix)
            .map_or_else(|| [" ", &token].concat(), str::to_owned)
            .into(),
        step => {
            let tokens = (!is_first).then(String::new).into_iter().chain([token.into_owned()]);
            step.decode_chain(tokens.collect())?.pop().unwrap_or_default().into()
        }
    })
}

/// GPT-2's alphabet: printable Latin-1 stands for itself, and the other bytes, in order, for the
/// letters from U+0100.
fn byte_of(letter: char) -> Option<u8> {
    let byte = match u32::from(letter) {
        code @ (0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff) => code,
        code @ 0x100..=0x120 => code - 0x100,
        code @ 0x121..=0x142 => code - 0x121 + 0x7f,
        0x143 => 0xad,
        _ => return None,
    };
    Some(byte as u8)
}

fn fallback_byte(spelling: &str) -> Option<u8> {
    let digits = spelling.strip_prefix("<0x")?.strip_suffix('>')?;
    u8::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 2)
}
