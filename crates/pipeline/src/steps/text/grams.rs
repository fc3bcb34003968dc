//! Finds the word and character n-grams of a text, as hashes. Saved models depend on these hashes.
//!
//! Where words end cannot be foreseen, so the loops here do not branch on it: they write every
//! candidate, and step past those that count.

use std::hint::select_unpredictable;
use std::ops::{Range, RangeInclusive};

use icu_normalizer::ComposingNormalizerBorrowed;

use super::letters::{Letter, letters};

const WORD_SEED: u64 = 0x243f_6a88_85a3_08d3;
const CHARACTER_SEED: u64 = 0x1319_8a2e_0370_7344;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// Up to this length, n-grams are tried even where a token is too short for them.
const USUAL_LENGTH: usize = 8;

#[inline(always)]
fn mix(hash: u64, next: u64) -> u64 {
    let product = u128::from(hash ^ next) * u128::from(MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

/// One text after another, composed and in lower case. A *word* is a run of letters and digits, and a
/// *token* is what white space parts.
#[derive(Debug, Default)]
pub(super) struct Text {
    /// A space, the text and a space. This and the next two keep the length of the longest text.
    letters: Vec<Letter>,
    words: Vec<u64>,
    /// For each token, the place of the space after it, and the count of words up to there.
    tokens: Vec<[u32; 2]>,
    word_count: usize,
    token_count: usize,
    runs: Vec<u64>,
    terms: Vec<u64>,
}

impl Text {
    pub(super) fn read(&mut self, text: &str) {
        // Some systems save an accent apart from its letter.
        let text = &*const { ComposingNormalizerBorrowed::new_nfc() }.normalize(text);
        let all = at_least(&mut self.letters, text.len() + 2 + USUAL_LENGTH, Letter::SPACE);
        let words = at_least(&mut self.words, text.len() / 2 + 2, 0);
        let tokens = at_least(&mut self.tokens, text.len() / 2 + 2, [0; 2]);
        let (mut place, mut word_count, mut token_count) = (0, 0, 0);
        let (mut last, mut word) = (Letter::SPACE, WORD_SEED);
        let mut take = |letter: Letter| {
            place += 1;
            all[place] = letter;
            words[word_count] = word;
            word_count += usize::from(last.is_in_word() & !letter.is_in_word());
            tokens[token_count] = [place as u32, word_count as u32];
            token_count += usize::from((last != Letter::SPACE) & (letter == Letter::SPACE));
            let longer = (word ^ u64::from(letter)).wrapping_mul(MULTIPLIER);
            (last, word) = (letter, select_unpredictable(letter.is_in_word(), longer, WORD_SEED));
        };
        letters(text).for_each(&mut take);
        take(Letter::SPACE);
        (self.word_count, self.token_count) = (word_count, token_count);
    }

    /// Every run of words whose length is in `lengths`, the shortest first.
    pub(super) fn word_grams(&mut self, lengths: &RangeInclusive<usize>) -> &[u64] {
        let Self { runs, terms, .. } = self;
        let words = &self.words[..self.word_count];
        terms.clear();
        runs.clear();
        runs.resize(words.len(), WORD_SEED);
        for length in 1..=words.len().min(*lengths.end()) {
            runs.truncate(words.len() + 1 - length);
            runs.iter_mut()
                .zip(&words[length - 1..])
                .for_each(|(run, &word)| *run = mix(*run, word));
            if length >= *lengths.start() {
                terms.extend_from_slice(runs);
            }
        }
        terms
    }

    /// Every run of characters whose length is in `lengths`, in the tokens that are `wanted` for the
    /// numbers of their words. A token has a space at each end.
    pub(super) fn character_grams(
        &mut self,
        lengths: &RangeInclusive<usize>,
        wanted: impl Fn(Range<usize>) -> bool,
    ) -> &[u64] {
        let (mut count, mut start, mut first_word) = (0, 0, 0);
        for token in &self.tokens[..self.token_count] {
            let [end, words] = token.map(|number| number as usize);
            if wanted(first_word..words) {
                while self.letters[start + 1] == Letter::SPACE {
                    start += 1;
                }
                let size = end + 1 - start;
                let longest = *lengths.end().min(&size.max(USUAL_LENGTH));
                let terms = at_least(&mut self.terms, count + size * longest + 1, 0);
                for first in start..=end {
                    let mut hash = CHARACTER_SEED;
                    for (length, &letter) in (1..).zip(self.letters[first..].iter().take(longest)) {
                        hash = mix(hash, letter.into());
                        terms[count] = hash;
                        count +=
                            usize::from((length >= *lengths.start()) & (first + length <= end + 1));
                    }
                }
            }
            (start, first_word) = (end, words);
        }
        &self.terms[..count]
    }
}

#[inline(always)]
pub(super) fn at_least<T: Clone>(buffer: &mut Vec<T>, length: usize, filler: T) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, filler);
    }
    buffer
}
