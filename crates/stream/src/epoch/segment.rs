//! Reads a run of samples from one shard, in batches that can cross between threads.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::read::{Depth, Offsets, Reading, ShardReader, shard_totals};
use crate::shards::{Part, Shard};
use crate::tar::BLOCK;
use crate::{Damage, Error, Result, Sample, SkippedShard};

/// About how many bytes of a shard make a batch.
pub(super) const BATCH_BYTES: u64 = 512 << 10;

#[derive(Debug, Clone)]
pub(super) struct Segment {
    pub(super) shard: Arc<Shard>,
    /// None for the whole of a shard that was not counted.
    pub(super) stretch: Option<Stretch>,
}

#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub(super) samples: Range<u64>,
    /// The samples of the whole shard.
    pub(super) total: u64,
}

/// Finds a sample again, and tells whether it is still the same.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    index: u64,
    offsets: Offsets,
    /// Of 32 bits, which every reader of JSON keeps exactly.
    hash: u32,
}

fn hash(sample: &Sample) -> u32 {
    let start =
        sample.fields.first().map_or(&[][..], |field| &field.data[..field.data.len().min(16)]);
    xxh3_64_with_seed(sample.key.as_bytes(), xxh3_64_with_seed(start, sample.size())) as u32
}

pub(super) enum Item {
    Sample(Mark, Sample),
    Unmatched(u64),
    Skipped(SkippedShard),
    Failed(Error),
}

pub(super) struct SegmentReader {
    segment: Segment,
    reading: Reading,
    /// The last sample that an earlier run took.
    resume: Option<Mark>,
    reader: Option<ShardReader>,
    /// The index of the reader's next sample.
    index: u64,
    is_done: bool,
}

impl SegmentReader {
    /// Nothing is opened before the first batch is asked for.
    pub(super) fn new(segment: Segment, reading: Reading, resume: Option<Mark>) -> Self {
        Self { segment, reading, resume, reader: None, index: 0, is_done: false }
    }

    /// Adds to the batch, and says whether the segment goes on.
    fn fill(&mut self, batch: &mut Vec<Item>) -> Result<bool> {
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => match self.skipped()? {
                Some(skipped) => {
                    batch.push(Item::Skipped(skipped));
                    return Ok(false);
                }
                None => self.open()?,
            },
        };
        let stretch = self.segment.stretch.as_ref();
        let total = stretch.map(|stretch| stretch.total).or(self.segment.shard.listed);
        // Whoever takes a shard's last sample reads on to its end, where a checksum may fail.
        let stop = stretch.map(|stretch| stretch.samples.end).filter(|&end| Some(end) != total);

        let mut bytes = 0;
        while bytes < BATCH_BYTES {
            if Some(self.index) == stop {
                return Ok(false);
            }
            let next = reader.next()?;
            if reader.unmatched > 0 {
                batch.push(Item::Unmatched(mem::take(&mut reader.unmatched)));
            }
            if let Some(expected) = total.filter(|&total| next.is_some() != (self.index < total)) {
                return Err(Error::Miscounted { shard: self.segment.shard.origin.url(), expected });
            }
            let Some((offsets, sample)) = next else { return Ok(false) };
            if self.index == 0 && sample.fields.len() == 1 && !offsets.is_empty() {
                self.ensure_sorted()?;
            }
            bytes += sample.size() + (sample.fields.len() * BLOCK) as u64;
            batch.push(Item::Sample(
                Mark { index: self.index, offsets, hash: hash(&sample) },
                sample,
            ));
            self.index += 1;
        }
        self.reader = Some(reader);
        Ok(true)
    }

    /// An unsorted tar starts with a sample of one field, and the proof may come much later. Where
    /// headers are cheap to read and nothing has vouched for them, look for it now.
    fn ensure_sorted(&self) -> Result<()> {
        let Segment { shard, stretch } = &self.segment;
        let is_counted =
            stretch.is_some() || shard.listed.is_some() || self.reading.options.skip_damaged;
        let is_local = |part: &Part| part.location.path().is_some() && !part.location.is_pipe();
        if is_counted || self.reading.is_resumed || !shard.parts.iter().all(is_local) {
            return Ok(());
        }
        match shard_totals(shard, &self.reading, Depth::Headers) {
            Err(error) if matches!(error.damage(), Some(Damage::Unsorted(_))) => Err(error),
            // Any other fault is met in its turn, after the whole samples before it.
            _ => Ok(()),
        }
    }

    /// A shard is skipped whole or not at all, so it is read through before any sample is given.
    fn skipped(&self) -> Result<Option<SkippedShard>> {
        let Segment { shard, stretch } = &self.segment;
        if !self.reading.options.skip_damaged || stretch.is_some() || self.resume.is_some() {
            return Ok(None);
        }
        shard
            .parts
            .iter()
            .try_for_each(|part| part.location.ensure_rereadable("skipping it if damaged"))?;
        Ok(shard_totals(shard, &self.reading, Depth::Payloads)?.skipped.pop())
    }

    /// A reader whose next sample is the first one wanted.
    fn open(&mut self) -> Result<ShardReader> {
        let Segment { shard, stretch } = &self.segment;
        let offsets = self.resume.as_ref().map_or(&[][..], |mark| &mark.offsets);
        let mut reader = ShardReader::open(shard, &self.reading, Depth::Payloads, offsets)?;
        self.index = match &self.resume {
            Some(mark) => mark.index.saturating_add(1),
            None => stretch.as_ref().map_or(0, |stretch| stretch.samples.start),
        };

        let mut last = Ok(None);
        for _ in 0..if offsets.is_empty() { self.index } else { 1 } {
            last = reader.next();
            if !matches!(last, Ok(Some(_))) {
                break;
            }
        }
        reader.unmatched = 0;
        match (&self.resume, last) {
            (Some(mark), Ok(Some((_, sample)))) if hash(&sample) == mark.hash => Ok(reader),
            (Some(_), Ok(_) | Err(Error::Damaged { .. })) => {
                Err(Error::State(format!("{} has changed since it was saved", shard.origin.url())))
            }
            (_, last) => last.map(|_| reader),
        }
    }
}

impl Iterator for SegmentReader {
    type Item = Vec<Item>;

    fn next(&mut self) -> Option<Vec<Item>> {
        if self.is_done {
            return None;
        }
        let mut batch = Vec::new();
        self.is_done = !self.fill(&mut batch).unwrap_or_else(|error| {
            // These faults cast doubt on the samples before them.
            if matches!(error.damage(), Some(Damage::Unsorted(_) | Damage::Corrupt(_))) {
                batch.clear();
            }
            batch.push(Item::Failed(error));
            false
        });
        Some(batch)
    }
}
