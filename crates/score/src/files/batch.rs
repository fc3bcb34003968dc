//! Pairs hypotheses with their references, in batches for the threads.

use std::ops::Range;
use std::path::Path;

use indexmap::IndexSet;

use super::source::{Map, Source};
use super::{Files, Format};
use crate::{Error, Metric, Result, Segments};

const BATCH_BYTES: usize = 1 << 16;
const BATCH_SEGMENTS: usize = 1 << 10;

/// A run of segments.
#[derive(Default)]
pub(super) struct Batch {
    /// How many segments came before these.
    earlier: u64,
    text: String,
    texts: Vec<Range<usize>>,
    /// Each segment's run of the texts, of which the first is its hypothesis.
    segments: Vec<Range<usize>>,
}

impl Batch {
    fn push(&mut self, text: &str) {
        self.texts.push(self.text.len()..self.text.len() + text.len());
        self.text.push_str(text);
    }

    pub(super) fn measure(&self, metrics: &[Metric]) -> Result<Vec<Segments>> {
        let texts: Vec<_> = self.texts.iter().map(|range| &self.text[range.clone()]).collect();
        let measure = |&metric: &Metric| {
            let mut measured = Segments::new(metric);
            for Range { start, end } in self.segments.iter().cloned() {
                measured
                    .add(texts[start], &texts[start + 1..end])
                    .map_err(|error| error.after(self.earlier))?;
            }
            Ok(measured)
        };
        metrics.iter().map(measure).collect()
    }
}

pub(super) struct Batches {
    /// The hypotheses come first.
    sources: Vec<Source>,
    /// The contents of each source, in one order of ids, if they are maps.
    maps: Vec<Map>,
    segments: u64,
}

impl Batches {
    /// Also gives the ids, if the files are maps.
    pub(super) fn open(files: &Files) -> Result<(Self, Option<IndexSet<String>>)> {
        let Files { hypotheses, references, format, reference_format, max_line_bytes, .. } = files;
        if references.iter().chain([hypotheses]).filter(|&path| path == Path::new("-")).count() > 1
        {
            let fault = "is given twice; put all but one of the inputs in files".to_owned();
            return Err(Error::Malformed { file: "standard input".to_owned(), line: None, fault });
        }
        let mut sources = vec![Source::open(hypotheses, *format, None, *max_line_bytes)?];
        for path in references {
            let is_misnamed_alike = Format::of_name(path)
                .is_some_and(|named| Some(named) == Format::of_name(hypotheses));
            let chosen = reference_format.or(format.filter(|_| is_misnamed_alike));
            sources.push(Source::open(path, chosen, *format, *max_line_bytes)?);
        }

        let (maps, lines): (Vec<_>, Vec<_>) =
            sources.iter().partition(|source| source.format == Format::JsonMap);
        if let ([map, ..], [lines, ..]) = (maps.as_slice(), lines.as_slice()) {
            let fault =
                format!("is a map, and {} has no ids; give maps or lines for both", lines.name());
            return Err(map.malformed(fault));
        }
        let maps = if maps.is_empty() { Vec::new() } else { aligned_maps(&mut sources)? };
        let ids = maps.first().map(|map| map.0.keys().cloned().collect());
        Ok((Self { sources, maps, segments: 0 }, ids))
    }

    /// Adds the next segment's texts, and says whether there was one.
    fn read_segment(&mut self, batch: &mut Batch) -> Result<bool> {
        let mut ended = 0;
        for (index, source) in self.sources.iter_mut().enumerate() {
            let entry = self.maps.get(index).map(|map| map.0.get_index(self.segments as usize));
            let count = match entry {
                Some(entry) => {
                    entry.map(|(_, texts)| texts.0.iter().map(|text| batch.push(text)).count())
                }
                None => source.read_segment(|text| batch.push(text))?,
            };
            if let (0, Some(count @ 2..)) = (index, count) {
                let id = entry
                    .flatten()
                    .map(|(id, _)| format!(" for the id {id:?}"))
                    .unwrap_or_default();
                return Err(
                    source.malformed(format!("has {count} hypotheses{id}; keep the one to score"))
                );
            }
            ended += usize::from(count.is_none());
        }
        if ended > 0 && ended < self.sources.len() {
            self.compare_lengths()?;
        }
        Ok(ended == 0)
    }

    /// Reads the files to their ends, to say how they differ.
    fn compare_lengths(&mut self) -> Result<()> {
        for source in &mut self.sources {
            while source.read_segment(|_| {})?.is_some() {}
        }
        let hypotheses = &self.sources[0];
        self.sources.iter().find(|source| source.segments != hypotheses.segments).map_or(
            Ok(()),
            |references| {
                Err(Error::UnequalLines {
                    hypothesis_file: hypotheses.name(),
                    hypotheses: hypotheses.segments,
                    reference_file: references.name(),
                    references: references.segments,
                })
            },
        )
    }

    fn read_batch(&mut self) -> Result<Option<Batch>> {
        let mut batch = Batch { earlier: self.segments, ..Batch::default() };
        while batch.text.len() < BATCH_BYTES && batch.segments.len() < BATCH_SEGMENTS {
            let first = batch.texts.len();
            if !self.read_segment(&mut batch)? {
                break;
            }
            batch.segments.push(first..batch.texts.len());
            self.segments += 1;
        }
        Ok(Some(batch).filter(|batch| !batch.segments.is_empty()))
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_batch().transpose()
    }
}

/// Reads each source's map, and puts them all in the order of the first references.
fn aligned_maps(sources: &mut [Source]) -> Result<Vec<Map>> {
    let mut maps = sources.iter_mut().map(Source::read_map).collect::<Result<Vec<_>>>()?;
    for (file, other) in (1..maps.len()).flat_map(|references| [(0, references), (references, 0)]) {
        let missing = maps[other].0.keys().filter(|&id| !maps[file].0.contains_key(id));
        let ids: Vec<_> = missing.cloned().collect();
        if !ids.is_empty() {
            return Err(Error::MissingIds {
                file: sources[file].name(),
                other: sources[other].name(),
                ids,
            });
        }
    }
    if let [hypotheses, Map(first), others @ ..] = maps.as_mut_slice() {
        for Map(map) in others.iter_mut().chain([hypotheses]) {
            map.sort_by_cached_key(|id, _| first.get_index_of(id));
        }
    }
    Ok(maps)
}
