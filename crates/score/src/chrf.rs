//! chrF and chrF++, as sacreBLEU defines them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Details;
use crate::counting::{Ngrams, Scratch, Sequences};
use crate::metric::{Row, Segment, Sums};
use crate::text::{case, is_space, lowercase_if};

const CHARACTER_ORDERS: usize = 6;
const WORD_ORDERS: usize = 2;

/// For each order, a row has the n-grams of the hypothesis, of the reference, and of both.
const COLUMNS: usize = 3;

/// The settings of chrF, over n-grams of 1 to 6 characters with white space left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Chrf {
    pub(crate) words: bool,
    lowercase: bool,
    beta: u8,
}

impl Default for Chrf {
    fn default() -> Self {
        Self::CHARACTERS
    }
}

impl Chrf {
    pub(crate) const CHARACTERS: Self = Self { words: false, lowercase: false, beta: 2 };

    /// chrF++, which counts words and pairs of words too.
    pub const fn plus_plus() -> Self {
        Self { words: true, ..Self::CHARACTERS }
    }

    /// Whether case is ignored. By default it counts.
    pub fn lowercase(self, lowercase: bool) -> Self {
        Self { lowercase, ..self }
    }

    /// How many times recall matters as much as precision. By default, 2.
    pub fn beta(self, beta: u8) -> Self {
        Self { beta, ..self }
    }

    fn word_orders(self) -> usize {
        if self.words { WORD_ORDERS } else { 0 }
    }

    pub(crate) fn width(self) -> usize {
        COLUMNS * (CHARACTER_ORDERS + self.word_orders())
    }

    pub(crate) fn measure(self, segment: Segment, scratch: &mut Scratch, row: &mut Row) {
        let Scratch { words, letters, numbering, ngrams, .. } = scratch;
        letters.clear();
        words.clear();
        for text in segment.texts().map(|text| lowercase_if(self.lowercase, text)) {
            push_letters(&text, letters);
            if self.words {
                words.push(|out| write_words(&text, out));
            }
        }
        let mut table = numbering.start(letters.symbols.len());
        letters.symbols.iter_mut().for_each(|letter| *letter = table.number((*letter).into()));
        let words = self.words.then(|| words.number());

        let mut best = f64::NEG_INFINITY;
        for reference in 1..letters.count() {
            let mut counts = Row::default();
            let (of_letters, of_words) = counts.split_at_mut(COLUMNS * CHARACTER_ORDERS);
            count::<CHARACTER_ORDERS>(ngrams, letters, reference, of_letters);
            if let Some(words) = words {
                count::<WORD_ORDERS>(ngrams, words, reference, of_words);
            }
            let (score, _) = self.f_score(counts.map(|count| count as f64));
            if score > best {
                (best, *row) = (score, counts);
            }
        }
    }

    pub(crate) fn evaluate(self, sums: &Sums) -> (f64, Details) {
        self.f_score(sums.map(|sum| sum as f64))
    }

    fn f_score<const N: usize>(self, counts: [f64; N]) -> (f64, Details) {
        let (mut precision, mut recall, mut orders) = (0.0, 0.0, 0.0);
        for &[hypothesis, reference, matches] in counts[..self.width()].as_chunks().0 {
            if hypothesis > 0.0 && reference > 0.0 {
                precision += matches / hypothesis;
                recall += matches / reference;
                orders += 1.0;
            }
        }
        if precision == 0.0 {
            return (0.0, Details::Overlap { precision, recall });
        }
        let (precision, recall, weight) =
            (precision / orders, recall / orders, f64::from(self.beta).powi(2));
        let score = (1.0 + weight) * precision * recall / (weight * precision + recall);
        (100.0 * score, Details::Overlap { precision: 100.0 * precision, recall: 100.0 * recall })
    }

    pub(crate) fn sign(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (case, words, beta) = (case(self.lowercase), self.word_orders(), self.beta);
        write!(f, "case:{case}|eff:yes|nc:{CHARACTER_ORDERS}|nw:{words}|space:no|beta:{beta}")
    }
}

fn count<const ORDERS: usize>(
    ngrams: &mut Ngrams,
    texts: &Sequences,
    reference: usize,
    counts: &mut [u64],
) {
    let mut matches = [0; ORDERS];
    ngrams.count_matches(texts, reference..reference + 1, &mut matches);
    for ((order, matches), counts) in (1..).zip(matches).zip(counts.as_chunks_mut().0) {
        // An order that the reference is too short for does not count against the hypothesis.
        *counts = match texts.ngrams(reference, order) {
            0 => [0; COLUMNS],
            in_reference => [texts.ngrams(0, order), in_reference, matches],
        };
    }
}

fn push_letters(text: &str, Sequences { symbols, ends }: &mut Sequences) {
    let mut end = symbols.len();
    symbols.resize(end + text.len(), 0);
    for letter in text.chars() {
        symbols[end] = letter.into();
        // Spaces come too irregularly to branch on.
        end += usize::from(if letter.is_ascii() {
            ASCII_SPACES >> letter as u32 & 1 == 0
        } else {
            !is_space(letter)
        });
    }
    symbols.truncate(end);
    ends.push(end);
}

/// A bit for each of U+0009 to U+000D and U+001C to U+0020.
const ASCII_SPACES: u128 = 0b11111 << 0x09 | 0b11111 << 0x1c;

/// Sets one mark apart from each word: its last if it ends with one, or else its first.
fn write_words(text: &str, out: &mut Vec<u8>) {
    for word in text.split(is_space) {
        let (head, tail) = word.as_bytes().split_at(match word.as_bytes() {
            [.., last] if last.is_ascii_punctuation() => word.len() - 1,
            [first, ..] if first.is_ascii_punctuation() => 1,
            _ => 0,
        });
        for part in [head, tail].into_iter().filter(|part| !part.is_empty()) {
            out.extend_from_slice(part);
            out.push(b' ');
        }
    }
}
