//! ROUGE, as rouge-score defines it, and the SCROLLS benchmark's mean of three kinds of it.

mod tokenize;

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
pub use tokenize::RougeTokenizer;
pub(crate) use tokenize::Stems;

use crate::counting::{Scratch, Sequences, Subsequences};
use crate::metric::{Row, Segment, Sums};
use crate::score::Overlap;
use crate::text::yes_or_no;
use crate::{Details, Error, Result};

/// A row holds three fractions, and then how many letters the tokeniser left out.
pub(crate) const LOST_LETTERS: usize = 3;
pub(crate) const WIDTH: usize = LOST_LETTERS + 1;

/// What a hypothesis and a reference are to share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RougeKind {
    /// `rouge1`: words.
    One,
    /// `rouge2`: pairs of words.
    Two,
    /// `rougeL`: the longest common subsequence.
    L,
    /// `rougeLsum`: those of every pair of sentences, where a sentence is a line.
    Lsum,
    /// `scrolls`: the geometric mean of the corpus's `rouge1`, `rouge2` and `rougeL`.
    Scrolls,
}

/// The settings of ROUGE. A segment's score is its best reference's F, and a corpus's is their mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Rouge {
    pub(crate) kind: RougeKind,
    tokenizer: RougeTokenizer,
    stem: bool,
}

impl Rouge {
    /// That kind, with the default settings.
    pub const fn new(kind: RougeKind) -> Self {
        let tokenizer = match kind {
            RougeKind::Scrolls => RougeTokenizer::RougeScore,
            _ => RougeTokenizer::Unicode,
        };
        Self { kind, tokenizer, stem: false }
    }

    /// By default `unicode`, but `rouge-score` for [`RougeKind::Scrolls`], as in that benchmark.
    pub fn tokenizer(self, tokenizer: RougeTokenizer) -> Self {
        Self { tokenizer, ..self }
    }

    /// Whether ASCII words of four letters or more count as their Porter stems. By default, not.
    #[doc(alias = "use_stemmer")]
    pub fn stem(self, stem: bool) -> Self {
        Self { stem, ..self }
    }

    pub(crate) fn measure(
        self,
        segment: Segment,
        scratch: &mut Scratch,
        row: &mut Row,
    ) -> Result<()> {
        let Scratch { words, ngrams, subsequences, stems, .. } = scratch;
        words.clear();
        let mut push = |text| {
            words.push(|out| {
                let start = out.len();
                row[LOST_LETTERS] += self.tokenizer.write(text, out);
                if self.stem {
                    stems.apply(out, start);
                }
            });
        };
        match self.kind {
            RougeKind::Lsum => segment.texts().flat_map(|text| text.split('\n')).for_each(push),
            _ => segment.texts().for_each(&mut push),
        }
        let words = words.number();
        if self.kind == RougeKind::Lsum {
            by_sentences(segment, words, subsequences)?.write(row);
            return Ok(());
        }

        let (orders, wants_subsequence) = match self.kind {
            RougeKind::One => (1, false),
            RougeKind::Two => (2, false),
            RougeKind::L | RougeKind::Lsum => (0, true),
            RougeKind::Scrolls => (2, true),
        };
        let [mut one, mut two, mut longest] = [Overlap::default(); 3];
        for reference in 1..words.count() {
            let overlap = |matches, order| {
                Overlap::new(matches, words.ngrams(0, order), words.ngrams(reference, order))
            };
            if orders > 0 {
                let mut matches = [0; 2];
                ngrams.count_matches(words, reference..reference + 1, &mut matches[..orders]);
                (one, two) =
                    (one.or_better(overlap(matches[0], 1)), two.or_better(overlap(matches[1], 2)));
            }
            if wants_subsequence {
                let length =
                    subsequences.length(words.get(reference), words.get(0), words.alphabet());
                longest = longest.or_better(overlap(length, 1));
            }
        }
        match self.kind {
            RougeKind::One => one.write(row),
            RougeKind::Two => two.write(row),
            RougeKind::L | RougeKind::Lsum => longest.write(row),
            RougeKind::Scrolls => {
                row[..3].copy_from_slice(&[one, two, longest].map(Overlap::fixed_f))
            }
        }
        Ok(())
    }

    pub(crate) fn evaluate(self, sums: &Sums, segments: u64) -> (f64, Details) {
        if self.kind != RougeKind::Scrolls {
            return Overlap::evaluate(sums, segments);
        }
        let [rouge1, rouge2, rouge_l] = Overlap::means(sums, segments);
        ((rouge1 * rouge2 * rouge_l).cbrt(), Details::Scrolls { rouge1, rouge2, rouge_l })
    }

    pub(crate) fn sign(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "case:lc|tok:{}|stem:{}", self.tokenizer, yes_or_no(self.stem))?;
        f.write_str(if self.kind == RougeKind::Lsum { "|split:newline" } else { "" })
    }
}

/// ROUGE-Lsum, from a sequence for each line of each text.
fn by_sentences(
    segment: Segment,
    lines: &Sequences,
    subsequences: &mut Subsequences,
) -> Result<Overlap> {
    let mut next = 0;
    let mut sentences = |text: &str| {
        let first = next;
        next += 1 + memchr::memchr_iter(b'\n', text.as_bytes()).count();
        first..next
    };
    let words = |text: &Range<usize>| {
        &lines.symbols[lines.range(text.start).start..lines.ends[text.end - 1]]
    };
    let (hypothesis, alphabet) = (sentences(segment.hypothesis), lines.alphabet());

    let mut best = Overlap::default();
    for reference in segment.references.iter().map(|text| sentences(text)) {
        let matches = if hypothesis.len() == 1 && reference.len() == 1 {
            subsequences.length(words(&reference), words(&hypothesis), alphabet)
        } else {
            let (mut unused, mut marks, mut matches) = (vec![0u32; alphabet], Vec::new(), 0);
            words(&hypothesis).iter().for_each(|&word| unused[word as usize] += 1);
            for wanted in reference.clone().map(|line| lines.get(line)) {
                marks.clear();
                marks.resize(wanted.len(), false);
                for given in hypothesis.clone().map(|line| lines.get(line)) {
                    let (hypothesis, reference) = (given.len(), wanted.len());
                    if hypothesis as u64 * reference as u64 > Subsequences::MOST_CELLS {
                        return Err(Error::TooLong { segment: 0, hypothesis, reference });
                    }
                    subsequences.mark(wanted, given, alphabet, &mut marks);
                }
                for (&word, _) in wanted.iter().zip(&marks).filter(|&(_, &is_marked)| is_marked) {
                    matches += u64::from(unused[word as usize] > 0);
                    unused[word as usize] = unused[word as usize].saturating_sub(1);
                }
            }
            matches
        };
        let [given, wanted] = [&hypothesis, &reference].map(|text| words(text).len() as u64);
        best = best.or_better(Overlap::new(matches, given, wanted));
    }
    Ok(best)
}
