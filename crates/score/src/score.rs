//! A score, what it is made of, and the settings that gave it.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Metric;
use crate::metric::{Row, Sums};

/// The result of a metric on a sentence or a corpus.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The metric's name.
    pub metric: &'static str,
    /// From 0 to 100.
    pub score: f64,
    /// The settings. Scores can be compared only if their signatures are the same.
    pub signature: Signature,
    /// What the score is made of.
    #[serde(flatten)]
    pub details: Details,
    /// How many letters ROUGE's `rouge-score` tokeniser left out, which the score does not see.
    #[serde(skip)]
    pub lost_letters: u64,
}

/// What a score is made of. Precisions, recalls and ROUGE scores run from 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Details {
    /// For each order, the hypotheses' n-grams that match, and all of them. Lengths are in words.
    Bleu {
        counts: [u64; 4],
        totals: [u64; 4],
        brevity_penalty: f64,
        hypothesis_length: u64,
        reference_length: u64,
    },
    /// Of chrF, ROUGE and F1.
    Overlap { precision: f64, recall: f64 },
    /// The three scores under the geometric mean.
    Scrolls {
        rouge1: f64,
        rouge2: f64,
        #[serde(rename = "rougeL")]
        rouge_l: f64,
    },
    /// How many hypotheses match a reference.
    ExactMatch { matches: u64 },
}

/// The settings of a score, shown as in `nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|mlkit:0.1.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub(crate) metric: Metric,
    /// None if segments have different numbers of references.
    pub(crate) references: Option<usize>,
    pub(crate) is_sentence: bool,
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.references {
            Some(count) => write!(f, "nrefs:{count}|")?,
            None => f.write_str("nrefs:var|")?,
        }
        self.metric.sign(self.is_sentence, f)?;
        write!(f, "|mlkit:{}", env!("CARGO_PKG_VERSION"))
    }
}

impl Serialize for Signature {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How well one hypothesis matches one reference, in fractions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overlap {
    precision: f64,
    recall: f64,
    f: f64,
}

/// A row holds a fraction as a whole number of these parts of 1, which add up without rounding.
const PARTS: f64 = (1u64 << 62) as f64;

impl Overlap {
    pub(crate) const WIDTH: usize = 3;

    pub(crate) fn new(matches: u64, in_hypothesis: u64, in_reference: u64) -> Self {
        if matches == 0 {
            return Self::default();
        }
        let [precision, recall] =
            [in_hypothesis, in_reference].map(|all| matches as f64 / all as f64);
        Self { precision, recall, f: 2.0 * precision * recall / (precision + recall) }
    }

    /// The one with the greater F, or this one on a tie.
    pub(crate) fn or_better(self, other: Self) -> Self {
        if other.f > self.f { other } else { self }
    }

    pub(crate) fn fixed_f(self) -> u64 {
        (self.f * PARTS) as u64
    }

    pub(crate) fn write(self, row: &mut Row) {
        let fractions = [self.precision, self.recall, self.f];
        row[..Self::WIDTH].copy_from_slice(&fractions.map(|fraction| (fraction * PARTS) as u64));
    }

    /// The means of a row's three fractions, from 0 to 100.
    pub(crate) fn means(sums: &Sums, segments: u64) -> [f64; Self::WIDTH] {
        std::array::from_fn(|column| 100.0 * (sums[column] as f64 / PARTS / segments as f64))
    }

    pub(crate) fn evaluate(sums: &Sums, segments: u64) -> (f64, Details) {
        let [precision, recall, f] = Self::means(sums, segments);
        (f, Details::Overlap { precision, recall })
    }
}
