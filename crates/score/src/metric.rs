//! The choice of a metric, and what every metric does: measure a segment, evaluate sums, and sign.

use std::cell::RefCell;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::counting::Scratch;
use crate::score::Overlap;
use crate::{Bleu, Chrf, Details, Error, Result, Rouge, RougeKind, answer, bleu, error, rouge};

/// The most numbers that a metric keeps of a segment.
const WIDEST: usize = 24;

/// A segment's numbers.
pub(crate) type Row = [u64; WIDEST];
pub(crate) type Sums = [u128; WIDEST];

#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    pub(crate) hypothesis: &'a str,
    pub(crate) references: &'a [&'a str],
}

impl<'a> Segment<'a> {
    /// The hypothesis, and then the references.
    pub(crate) fn texts(self) -> impl Iterator<Item = &'a str> {
        [self.hypothesis].into_iter().chain(self.references.iter().copied())
    }
}

/// A metric with its settings. Parsing a name gives the default settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Metric {
    /// `bleu`.
    Bleu(Bleu),
    /// `chrf` or `chrf++`.
    Chrf(Chrf),
    /// `rouge1`, `rouge2`, `rougeL`, `rougeLsum` or `scrolls`.
    Rouge(Rouge),
    /// `f1`: the overlap of words, without case, ASCII punctuation and English articles.
    F1,
    /// `exact_match`: whether those words are the same.
    ExactMatch,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Metric {
    /// Every metric, with its default settings.
    pub fn all() -> [Self; 10] {
        let rouge = |kind| Rouge::new(kind).into();
        [
            Bleu::default().into(),
            Chrf::default().into(),
            Chrf::plus_plus().into(),
            rouge(RougeKind::One),
            rouge(RougeKind::Two),
            rouge(RougeKind::L),
            rouge(RougeKind::Lsum),
            rouge(RougeKind::Scrolls),
            Self::F1,
            Self::ExactMatch,
        ]
    }

    /// The name that parses to it, with the default settings.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bleu(_) => "bleu",
            Self::Chrf(Chrf { words: false, .. }) => "chrf",
            Self::Chrf(Chrf { words: true, .. }) => "chrf++",
            Self::Rouge(Rouge { kind: RougeKind::One, .. }) => "rouge1",
            Self::Rouge(Rouge { kind: RougeKind::Two, .. }) => "rouge2",
            Self::Rouge(Rouge { kind: RougeKind::L, .. }) => "rougeL",
            Self::Rouge(Rouge { kind: RougeKind::Lsum, .. }) => "rougeLsum",
            Self::Rouge(Rouge { kind: RougeKind::Scrolls, .. }) => "scrolls",
            Self::F1 => "f1",
            Self::ExactMatch => "exact_match",
        }
    }

    /// How much of a row is in use.
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Bleu(_) => bleu::WIDTH,
            Self::Chrf(chrf) => chrf.width(),
            Self::Rouge(_) => rouge::WIDTH,
            Self::F1 => Overlap::WIDTH,
            Self::ExactMatch => 1,
        }
    }

    pub(crate) fn measure(self, segment: Segment) -> Result<Row> {
        if segment.references.is_empty() {
            return Err(Error::NoReference { segment: 0 });
        }
        let mut row = Row::default();
        SCRATCH.with_borrow_mut(|scratch| {
            match self {
                Self::Bleu(bleu) => bleu.measure(segment, scratch, &mut row),
                Self::Chrf(chrf) => chrf.measure(segment, scratch, &mut row),
                Self::Rouge(rouge) => rouge.measure(segment, scratch, &mut row)?,
                Self::F1 => answer::measure_f1(segment, scratch, &mut row),
                Self::ExactMatch => answer::measure_exact_match(segment, scratch, &mut row),
            }
            Ok(row)
        })
    }

    pub(crate) fn evaluate(self, sums: &Sums, segments: u64, is_sentence: bool) -> (f64, Details) {
        match self {
            Self::Bleu(bleu) => bleu.evaluate(sums, is_sentence),
            Self::Chrf(chrf) => chrf.evaluate(sums),
            Self::Rouge(rouge) => rouge.evaluate(sums, segments),
            Self::F1 => Overlap::evaluate(sums, segments),
            Self::ExactMatch => (
                100.0 * sums[0] as f64 / segments as f64,
                Details::ExactMatch { matches: sums[0] as u64 },
            ),
        }
    }

    pub(crate) fn sign(self, is_sentence: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bleu(bleu) => bleu.sign(is_sentence, f),
            Self::Chrf(chrf) => chrf.sign(f),
            Self::Rouge(rouge) => rouge.sign(f),
            Self::F1 | Self::ExactMatch => f.write_str(answer::SIGNATURE),
        }
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        error::named("metric", name, &Self::all().map(|metric| (metric.name(), metric)))
    }
}

impl From<Bleu> for Metric {
    fn from(bleu: Bleu) -> Self {
        Self::Bleu(bleu)
    }
}

impl From<Chrf> for Metric {
    fn from(chrf: Chrf) -> Self {
        Self::Chrf(chrf)
    }
}

impl From<Rouge> for Metric {
    fn from(rouge: Rouge) -> Self {
        Self::Rouge(rouge)
    }
}
