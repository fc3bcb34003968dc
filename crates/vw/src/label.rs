//! The kinds of label: how each is written in text, and in a cache.

use mlkit_learner::Header;
use serde::{Deserialize, Serialize};

use crate::Fault;
use crate::error::quoted;
use crate::text::Word;

/// A label as the data has it. Whether it suits a model is for that model to say.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Label {
    /// A finite number.
    Number(f32),
    /// A class, counted from 0 or from 1.
    Class(u32),
}

/// How the words before a line's tag are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LabelFormat {
    /// `label [importance [base]]`
    Simple,
    /// `class [importance]`
    Multiclass,
}

impl LabelFormat {
    /// Reads a label's words, of which there are none if the example has no label.
    #[inline]
    pub(crate) fn parse<'a>(self, words: &[Word<'_>]) -> Result<Header<'a, Label>, Fault> {
        let Some((first, rest)) = words.split_first() else { return Ok(Header::default()) };
        let (label, most, parts) = match self {
            Self::Simple => {
                (Label::Number(first.finite("label")?), 3, "label, importance and base")
            }
            Self::Multiclass => (Label::Class(class(first)?), 2, "class and importance"),
        };
        if let Some(extra) = words.get(most) {
            let found = quoted(extra.bytes());
            return Err(extra.fault(format_args!(
                "{found} comes after the {parts}; start a tag with `'`, and features with `|`"
            )));
        }
        Ok(Header {
            importance: rest.first().map_or(Ok(1.0), importance)?,
            offset: rest.get(1).map_or(Ok(0.0), |word| word.finite("base"))?,
            ..Header::labelled(label)
        })
    }

    /// Takes from `words` what [`Label::encode`] wrote.
    #[inline]
    pub(crate) fn decode(self, words: &mut &[u32]) -> Option<Label> {
        let word = *words.split_off_first()?;
        Some(match self {
            Self::Simple => Label::Number(f32::from_bits(word)),
            Self::Multiclass => Label::Class(word),
        })
    }
}

impl Label {
    #[inline]
    pub(crate) fn encode(&self, words: &mut Vec<u32>) {
        match *self {
            Self::Number(number) => words.push(number.to_bits()),
            Self::Class(class) => words.push(class),
        }
    }
}

fn importance(word: &Word<'_>) -> Result<f32, Fault> {
    let importance = word.finite("importance")?;
    if importance < 0.0 {
        return Err(word.fault(format_args!("the importance {importance} must not be negative")));
    }
    Ok(importance)
}

fn class(word: &Word<'_>) -> Result<u32, Fault> {
    let text = word.bytes();
    // A table's exporter writes the class 3 as `3.0`.
    let digits = str::from_utf8(text.strip_suffix(b".0").unwrap_or(text)).ok();
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        word.fault(format_args!("the class {} is not a whole number, such as 3", quoted(text)))
    })
}
