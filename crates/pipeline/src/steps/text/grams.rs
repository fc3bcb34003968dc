//! Finds the word and character n-grams of a text, as hashes. Saved models depend on these hashes.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

const WORD_SEED: u64 = 0x243f_6a88_85a3_08d3;
const CHARACTER_SEED: u64 = 0x1319_8a2e_0370_7344;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
fn mix(hash: u64, next: u64) -> u64 {
    let product = u128::from(hash ^ next) * u128::from(MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

/// Whether a term is made of words, rather than characters.
pub(super) fn is_words(term: u64) -> bool {
    term & 1 == 0
}

/// The lengths of n-gram to find. An empty range finds none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Grams {
    pub(super) words: RangeInclusive<usize>,
    pub(super) characters: RangeInclusive<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Buffers {
    letters: Vec<u64>,
    words: Vec<u64>,
    terms: Vec<u64>,
}

impl Grams {
    /// Every n-gram of the lower-cased text, as often as it occurs.
    ///
    /// A word is a run of letters and digits. Character n-grams lie within what white space parts,
    /// with a space at each end, so they also serve scripts that write no spaces.
    pub(super) fn find<'a>(&self, text: &str, buffers: &'a mut Buffers) -> &'a [u64] {
        let Buffers { letters, words, terms } = buffers;
        words.clear();
        terms.clear();
        for token in text.split_whitespace() {
            let mut word = None;
            letters.clear();
            letters.push(' '.into());
            let mut take = |letter: char| {
                letters.push(letter.into());
                if letter.is_alphanumeric() {
                    word = Some(mix(word.unwrap_or(WORD_SEED), letter.into()));
                } else {
                    words.extend(word.take());
                }
            };
            for letter in token.chars().chain([' ']) {
                if letter.is_ascii() {
                    take(letter.to_ascii_lowercase())
                } else {
                    letter.to_lowercase().for_each(&mut take)
                }
            }
            runs(letters, &self.characters, CHARACTER_SEED, |hash| terms.push(hash | 1));
        }
        runs(words, &self.words, WORD_SEED, |hash| terms.push(hash & !1));
        terms
    }
}

/// Hashes every run of `items` whose length is in `lengths`.
#[inline(always)]
fn runs(items: &[u64], lengths: &RangeInclusive<usize>, seed: u64, mut found: impl FnMut(u64)) {
    for start in 0..items.len() {
        let mut hash = seed;
        for (index, &item) in items[start..].iter().take(*lengths.end()).enumerate() {
            hash = mix(hash, item);
            if index + 1 >= *lengths.start() {
                found(hash);
            }
        }
    }
}
