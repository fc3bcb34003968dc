//! BLEU, as sacreBLEU defines it.

mod tokenize;

use std::fmt;

use serde::{Deserialize, Serialize};
pub use tokenize::BleuTokenizer;

use crate::counting::Scratch;
use crate::error::names;
use crate::metric::{Row, Segment, Sums};
use crate::text::{case, lowercase_if, yes_or_no};
use crate::{Details, Error, Result};

const ORDERS: usize = 4;

// The columns of a row.
const MATCHES: usize = 0;
const TOTALS: usize = MATCHES + ORDERS;
const REFERENCE_LENGTH: usize = TOTALS + ORDERS;
const REFERENCE_BYTES: usize = REFERENCE_LENGTH + 1;
const HAN_BYTES: usize = REFERENCE_BYTES + 1;
const KANA_BYTES: usize = HAN_BYTES + 1;
pub(crate) const WIDTH: usize = KANA_BYTES + 1;

/// The settings of BLEU, over n-grams of 1 to 4 words and with the closest reference length.
///
/// A sentence's score leaves out the orders that the sentence is too short for; a corpus's does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Bleu {
    tokenizer: Option<BleuTokenizer>,
    lowercase: bool,
    smoothing: Smoothing,
}

/// What stands in for the precision of an order with no match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Smoothing {
    /// `exp`: half a match, then a quarter, and so on.
    #[default]
    Exp,
    /// `floor`: a tenth of a match.
    Floor,
    /// `add-k`: every order past the first gets one more n-gram, which matches.
    AddOne,
    /// `none`: the score is 0.
    None,
}

names!(Smoothing, "smoothing", "exp" => Exp, "floor" => Floor, "add-k" => AddOne, "none" => None);

impl Bleu {
    /// By default `13a`, and then references that are mostly Chinese or Japanese are an error.
    pub fn tokenizer(self, tokenizer: impl Into<Option<BleuTokenizer>>) -> Self {
        Self { tokenizer: tokenizer.into(), ..self }
    }

    /// Whether case is ignored. By default it counts.
    pub fn lowercase(self, lowercase: bool) -> Self {
        Self { lowercase, ..self }
    }

    /// By default, [`Smoothing::Exp`].
    pub fn smoothing(self, smoothing: Smoothing) -> Self {
        Self { smoothing, ..self }
    }

    fn tokenizer_in_use(self) -> BleuTokenizer {
        self.tokenizer.unwrap_or(BleuTokenizer::V13a)
    }

    pub(crate) fn measure(self, segment: Segment, scratch: &mut Scratch, row: &mut Row) {
        let Scratch { words, ngrams, .. } = scratch;
        words.clear();
        for text in segment.texts() {
            words.push(|out| {
                self.tokenizer_in_use().write(&lowercase_if(self.lowercase, text), out)
            });
        }
        let words = words.number();
        ngrams.count_matches(words, 1..words.count(), &mut row[MATCHES..TOTALS]);
        for order in 0..ORDERS {
            row[TOTALS + order] = words.ngrams(0, order + 1);
        }
        let lengths = (1..words.count()).map(|reference| words.ngrams(reference, 1));
        row[REFERENCE_LENGTH] =
            lengths.min_by_key(|&length| (length.abs_diff(row[TOTALS]), length)).unwrap_or(0);
        if self.tokenizer.is_none() {
            segment.references.iter().for_each(|reference| count_scripts(reference, row));
        }
    }

    /// Refuses to go by default where the default gives a meaningless number.
    pub(crate) fn check_scripts(sums: &Sums) -> Result<()> {
        let (han, kana) = (sums[HAN_BYTES], sums[KANA_BYTES]);
        if 2 * (han + kana) <= sums[REFERENCE_BYTES] {
            return Ok(());
        }
        Err(if 10 * kana > han {
            Error::ChooseTokenizer { language: "Japanese", choose: BleuTokenizer::Char }
        } else {
            Error::ChooseTokenizer { language: "Chinese", choose: BleuTokenizer::Zh }
        })
    }

    pub(crate) fn evaluate(self, sums: &Sums, is_sentence: bool) -> (f64, Details) {
        let counts: [u64; ORDERS] = std::array::from_fn(|order| sums[MATCHES + order] as u64);
        let totals: [u64; ORDERS] = std::array::from_fn(|order| sums[TOTALS + order] as u64);
        let (hypothesis_length, reference_length) = (totals[0], sums[REFERENCE_LENGTH] as u64);
        let brevity_penalty = if hypothesis_length < reference_length {
            (1.0 - reference_length as f64 / hypothesis_length as f64).exp()
        } else {
            1.0
        };

        let (mut product, mut orders, mut share) = (1.0, 0, 1.0);
        for order in 0..ORDERS {
            let added = u64::from(self.smoothing == Smoothing::AddOne && order > 0);
            let matches = match (counts[order] + added, self.smoothing) {
                _ if totals[order] + added == 0 => break,
                (0, Smoothing::Exp) => {
                    share /= 2.0;
                    share
                }
                (0, Smoothing::Floor) => 0.1,
                (matches, _) => matches as f64,
            };
            product *= matches / (totals[order] + added) as f64;
            orders += 1;
        }
        let score = if counts[0] > 0 && (is_sentence || orders == ORDERS) {
            100.0 * brevity_penalty * product.powf(1.0 / orders as f64)
        } else {
            0.0
        };
        (
            score,
            Details::Bleu { counts, totals, brevity_penalty, hypothesis_length, reference_length },
        )
    }

    pub(crate) fn sign(self, is_sentence: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (case, effective) = (case(self.lowercase), yes_or_no(is_sentence));
        write!(
            f,
            "case:{case}|eff:{effective}|tok:{}|smooth:{}",
            self.tokenizer_in_use(),
            self.smoothing
        )
    }
}

/// Counts in bytes, as a Chinese character says about as much as three Latin letters.
fn count_scripts(text: &str, row: &mut Row) {
    row[REFERENCE_BYTES] += text.len() as u64;
    if text.is_ascii() {
        return;
    }
    for letter in text.chars() {
        let column = match u32::from(letter) {
            0x3040..=0x30ff | 0xff66..=0xff9f => KANA_BYTES,
            0x3400..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x3ffff => HAN_BYTES,
            _ => continue,
        };
        row[column] += letter.len_utf8() as u64;
    }
}
