//! Counts the n-grams that a hypothesis shares with its references.
//!
//! An n-gram is numbered by its first n - 1 symbols' number and its last symbol, so all orders cost
//! alike. One that only one side has cannot grow into a match, and is dropped.

use std::ops::Range;

use super::{Numbering, Sequences, cleared};

#[derive(Default)]
pub(crate) struct Ngrams {
    /// Those that may yet match, text by text.
    live: Vec<Ngram>,
    texts: Vec<Text>,
    tallies: Vec<Tally>,
    numbering: Numbering,
}

#[derive(Clone, Copy)]
struct Ngram {
    number: u32,
    /// Where the symbol after it is.
    next: u32,
}

struct Text {
    live: Range<usize>,
    /// Where its symbols end.
    end: u32,
}

/// How often an n-gram occurs.
#[derive(Clone, Copy, Default)]
struct Tally {
    hypothesis: u32,
    /// In the reference at hand.
    reference: u32,
    matched: u32,
}

impl Ngrams {
    /// Writes, for each order from 1, how many n-grams of the first sequence are matched. An n-gram
    /// is matched at most as often as any one of the `references` has it.
    pub(crate) fn count_matches(
        &mut self,
        sequences: &Sequences,
        references: Range<usize>,
        matches: &mut [u64],
    ) {
        self.live.clear();
        self.texts.clear();
        for index in [0].into_iter().chain(references) {
            let (range, first) = (sequences.range(index), self.live.len());
            let symbols =
                sequences.get(index).iter().zip(range.start as u32 + 1..range.end as u32 + 1);
            self.live.extend(symbols.map(|(&number, next)| Ngram { number, next }));
            self.texts.push(Text { live: first..self.live.len(), end: range.end as u32 });
        }
        let mut numbers = sequences.alphabet();
        for (order, matches) in matches.iter_mut().enumerate() {
            if order > 0 {
                self.drop_unmatched();
                self.lengthen(&sequences.symbols);
                numbers = self.live.len() + 1;
            }
            *matches = self.tally(numbers);
        }
    }

    fn tally(&mut self, numbers: usize) -> u64 {
        let tallies = cleared(&mut self.tallies, numbers);
        for ngram in &self.live[self.texts[0].live.clone()] {
            tallies[ngram.number as usize].hypothesis += 1;
        }
        let mut matches = 0;
        for (index, text) in self.texts[1..].iter().enumerate() {
            let ngrams = &self.live[text.live.clone()];
            if index > 0 {
                ngrams.iter().for_each(|ngram| tallies[ngram.number as usize].reference = 0);
            }
            for ngram in ngrams {
                let tally = &mut tallies[ngram.number as usize];
                tally.reference += 1;
                let is_new =
                    (tally.reference > tally.matched) & (tally.reference <= tally.hypothesis);
                tally.matched += u32::from(is_new);
                matches += u64::from(is_new);
            }
        }
        matches
    }

    fn drop_unmatched(&mut self) {
        let (live, tallies, mut kept) = (self.live.as_mut_slice(), self.tallies.as_slice(), 0);
        for text in &mut self.texts {
            let (first, end) = (kept, text.end);
            for index in text.live.clone() {
                let ngram = live[index];
                live[kept] = ngram;
                kept +=
                    usize::from((tallies[ngram.number as usize].matched > 0) & (ngram.next < end));
            }
            text.live = first..kept;
        }
        self.live.truncate(kept);
    }

    fn lengthen(&mut self, symbols: &[u32]) {
        let mut table = self.numbering.start(self.live.len());
        for Ngram { number, next } in &mut self.live {
            *number = table.number(u64::from(*number) << 32 | u64::from(symbols[*next as usize]));
            *next += 1;
        }
    }
}
