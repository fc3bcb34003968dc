//! Works out, from a tokenizer's decoder, which bytes each token stands for.
//!
//! Invariant: nothing here knows the [`Options`](crate::Options).

use tokenizers::decoders::{Decode, Decoder as Step};
use tokenizers::pipeline::Model;

/// A token's share of the text.
#[derive(Default)]
pub(crate) struct Piece {
    pub(crate) bytes: Vec<u8>,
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

/// The steps of the tokenizer's decoder, with sequences laid flat.
pub(crate) fn steps(tokenizer: &tokenizers::Tokenizer) -> Vec<&Step> {
    fn flat(step: &Step) -> Vec<&Step> {
        match step {
            Step::Sequence(steps) => steps.iter().flat_map(flat).collect(),
            step => vec![step],
        }
    }
    tokenizer.get_decoder().map(flat).unwrap_or_default()
}

/// Such a model holds bytes, and `tokenizers` never runs its decoder.
fn holds_bytes(tokenizer: &tokenizers::Tokenizer) -> bool {
    matches!(tokenizer.get_model(), Model::BPE(model) if model.is_byte_level())
}

impl Recipe {
    /// None if a token's text can depend on its neighbours.
    pub(crate) fn of(tokenizer: &tokenizers::Tokenizer) -> Option<Self> {
        if holds_bytes(tokenizer) {
            return Some(Self { byte_level: true, ..Self::default() });
        }
        let mut recipe = Self { spaced: tokenizer.get_decoder().is_none(), ..Self::default() };
        let mut steps = steps(tokenizer).into_iter().peekable();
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
    pub(crate) fn piece(&self, token: &Token, is_first: bool) -> tokenizers::Result<Piece> {
        let text = |text: String| Piece { bytes: text.into_bytes(), is_fallback: false };
        if token.is_literal {
            return Ok(text(token.spelling.clone()));
        }
        let mut tokens = vec![String::new(); usize::from(!is_first)];
        tokens.push(token.spelling.clone());
        let mut tokens =
            self.steps.iter().try_fold(tokens, |tokens, step| step.decode_chain(tokens))?;
        let spelling = tokens.pop().unwrap_or_default();
        if self.byte_level
            && let Some(bytes) = spelling.chars().map(byte_of).collect()
        {
            return Ok(Piece { bytes, is_fallback: false });
        }
        if self.byte_fallback
            && let Some(byte) = fallback_byte(&spelling)
        {
            return Ok(Piece { bytes: vec![byte], is_fallback: true });
        }
        Ok(text(if self.spaced && !is_first { format!(" {spelling}") } else { spelling }))
    }
}

/// An entry of the vocabulary.
#[derive(Clone)]
pub(crate) struct Token {
    pub(crate) spelling: String,
    /// The decoder does not see it.
    is_literal: bool,
}

/// The tokens by id, with gaps where the vocabulary has them.
pub(crate) fn vocabulary(tokenizer: &tokenizers::Tokenizer) -> Vec<Option<Token>> {
    let mut tokens = Vec::new();
    let is_literal = holds_bytes(tokenizer);
    let learned = tokenizer.get_vocab(false).map(|(spelling, id)| (id, spelling, false));
    let added = tokenizer.get_added_vocabulary().get_added_tokens_decoder();
    let added = added.filter_map(|(id, _)| Some((id, tokenizer.id_to_token(id)?, is_literal)));
    for (id, spelling, is_literal) in learned.chain(added) {
        let id = id as usize;
        tokens.resize(tokens.len().max(id + 1), None);
        if !is_literal || tokens[id].is_none() {
            tokens[id] = Some(Token { spelling, is_literal });
        }
    }
    tokens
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
