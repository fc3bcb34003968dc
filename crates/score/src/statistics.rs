//! The sums from which a corpus's score follows.

use serde::{Deserialize, Serialize};

use crate::metric::{Segment, Sums};
use crate::{Bleu, Error, Metric, Result, Score, Signature, rouge};

/// All that a metric needs of any number of segments, in a fixed size.
///
/// Those of batches or ranks can be serialised and merged, in any order, and then give exactly the
/// score of the whole.
///
/// ```
/// use mlkit_score::{Metric, Statistics};
///
/// let [mut here, mut there] = [(); 2].map(|()| Statistics::new(Metric::ExactMatch));
/// here.add("The Danube.", &["danube", "Donau"])?;
/// there.add("1921", &["1912"])?;
/// here.merge(&there)?;
/// assert_eq!(here.score()?.score, 50.0);
/// # Ok::<(), mlkit_score::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    pub(crate) metric: Metric,
    segments: u64,
    /// How many each segment has, if all have as many.
    references: Option<usize>,
    sums: Sums,
}

impl Statistics {
    /// Of no segments yet.
    pub fn new(metric: impl Into<Metric>) -> Self {
        Self { metric: metric.into(), segments: 0, references: None, sums: Sums::default() }
    }

    /// How many segments have been added.
    pub fn segments(&self) -> u64 {
        self.segments
    }

    /// Adds a hypothesis with its references.
    ///
    /// # Errors
    ///
    /// If there is no reference, or sentences are too long for ROUGE-Lsum.
    pub fn add(&mut self, hypothesis: &str, references: &[&str]) -> Result<()> {
        self.add_and_show(Segment { hypothesis, references }, |_| {})
    }

    /// Adds the segments of `other`.
    ///
    /// # Errors
    ///
    /// If its metric or settings are not these.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_alike(other)?;
        self.count(other.segments, other.references);
        self.sums.iter_mut().zip(other.sums).for_each(|(sum, other)| *sum += other);
        Ok(())
    }

    /// The score of the corpus.
    ///
    /// # Errors
    ///
    /// If there are no segments, or BLEU needs to be told its tokeniser.
    pub fn score(&self) -> Result<Score> {
        self.check_scorable().map(|()| self.evaluate(false))
    }

    /// As [`add`](Self::add), and shows the segment's own numbers to `see`.
    pub(crate) fn add_and_show(
        &mut self,
        segment: Segment,
        see: impl FnOnce(&[u64]),
    ) -> Result<()> {
        let row = self.metric.measure(segment).map_err(|error| error.after(self.segments))?;
        let row = &row[..self.metric.width()];
        self.add_row(row, segment.references.len());
        see(row);
        Ok(())
    }

    #[inline]
    pub(crate) fn add_row(&mut self, row: &[u64], references: usize) {
        self.count(1, Some(references));
        self.sums.iter_mut().zip(row).for_each(|(sum, &number)| *sum += u128::from(number));
    }

    #[inline]
    fn count(&mut self, segments: u64, references: Option<usize>) {
        if self.segments == 0 {
            self.references = references;
        } else if segments > 0 && references != self.references {
            self.references = None;
        }
        self.segments += segments;
    }

    pub(crate) fn check_alike(&self, other: &Self) -> Result<()> {
        let settings = |Self { metric, .. }: &Self| format!("{metric:?}");
        if self.metric == other.metric {
            return Ok(());
        }
        Err(Error::UnlikeSettings { ours: settings(self), theirs: settings(other) })
    }

    pub(crate) fn check_scorable(&self) -> Result<()> {
        match self.metric {
            _ if self.segments == 0 => Err(Error::Empty),
            Metric::Bleu(_) => Bleu::check_scripts(&self.sums),
            _ => Ok(()),
        }
    }

    pub(crate) fn evaluate(&self, is_sentence: bool) -> Score {
        let Self { metric, segments, references, ref sums } = *self;
        let (score, details) = metric.evaluate(sums, segments, is_sentence);
        let lost_letters =
            if let Metric::Rouge(_) = metric { sums[rouge::LOST_LETTERS] as u64 } else { 0 };
        let signature = Signature { metric, references, is_sentence };
        Score { metric: metric.name(), score, signature, details, lost_letters }
    }
}
