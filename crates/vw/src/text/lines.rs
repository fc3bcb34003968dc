//! Reads the text format, a line at a time.

use mlkit_learner::Header;

use super::Parser;
use super::derive::Deriver;
use super::event::{Event, Part};
use super::features::Line;
use super::head::{self, Head};
use super::token::Token;
use super::words::Words;
use crate::batch::Place;
use crate::{Batch, Fault, NoticeKind};

/// How far the current event has come.
#[derive(Clone, Copy)]
enum Progress {
    NotStarted,
    /// Since this line of the batch.
    Open(u32),
    /// Its other lines are passed over.
    Spoiled,
}

struct Reading<'a> {
    parser: &'a Parser,
    deriver: Option<Deriver<'a>>,
    batch: &'a mut Batch,
    label_words: Vec<Token<'a>>,
    line: Line,
    event: Event,
    progress: Progress,
}

pub(super) fn parse<'a>(
    parser: &'a Parser,
    deriver: Option<Deriver<'a>>,
    text: &'a [u8],
    batch: &'a mut Batch,
) {
    let (label_words, line, event) = Default::default();
    let mut reading = Reading {
        parser,
        deriver,
        batch,
        label_words,
        line,
        event,
        progress: Progress::NotStarted,
    };
    let has_events = parser.labels.format.has_events();
    Words::split(text, |mut words| {
        while !words.is_empty() {
            let start = words;
            if let Err(fault) = reading.read_line(&mut words, has_events) {
                words = start.after_line();
                let column = fault.column.saturating_sub(start.position()).max(1);
                reading.spoil(reading.batch.lines, Fault { column, ..fault });
            }
            reading.batch.lines += 1;
        }
    });
    reading.end_event();
}

impl<'a> Reading<'a> {
    /// A fault's column is counted from the start of the whole text.
    #[inline(always)]
    fn read_line(&mut self, words: &mut Words<'a, '_>, has_events: bool) -> Result<(), Fault> {
        let (start, labels) = (words.position(), &self.parser.labels);
        let tag = match head::read(words, labels.format, &mut self.label_words)? {
            Head::Blank => {
                self.end_event();
                return Ok(());
            }
            Head::Save => {
                self.batch.note(self.batch.lines, NoticeKind::Save);
                return Ok(());
            }
            Head::Example(tag) => tag,
        };
        let label_start = self.label_words.first().map_or(start, |word| word.start);
        let header = if has_events {
            match self.progress {
                Progress::NotStarted => self.progress = Progress::Open(self.batch.lines),
                Progress::Open(_) => {}
                Progress::Spoiled => {
                    *words = words.after_line();
                    return Ok(());
                }
            }
            let part = labels.part(&self.label_words)?;
            if !matches!(part, Part::Shared(_)) {
                self.batch.examples.features.end_line();
            }
            self.event
                .add(labels.format, part, tag)
                .map_err(|problem| Fault { column: label_start + 1, problem })?;
            None
        } else {
            Some(labels.single(&self.label_words)?)
        };

        self.line.read(words, self.parser.settings.hashing)?;
        self.line
            .namespaces
            .iter()
            .for_each(|namespace| self.batch.namespaces.insert(namespace.byte));
        if let Some(deriver) = &mut self.deriver {
            deriver.gather(words.text(), &self.line);
            deriver.finish(self.batch).map_err(|problem| Fault { column: start + 1, problem })?;
        } else {
            self.line.add_to(&mut self.batch.examples.features);
        }
        if let Some(header) = header {
            let place = Place { line: self.batch.lines, column: (label_start - start) as u32 + 1 };
            self.batch.end_example(place, Header { tag, ..header });
        }
        Ok(())
    }

    fn end_event(&mut self) {
        if let Progress::Open(line) = self.progress {
            match self.event.finish(self.parser.labels.format) {
                Ok(header) => self.batch.end_example(Place { line, column: 1 }, header),
                Err(problem) => self.spoil(line, Fault { column: 1, problem }),
            }
        }
        self.event.clear();
        self.progress = Progress::NotStarted;
    }

    #[cold]
    fn spoil(&mut self, line: u32, fault: Fault) {
        let is_known =
            matches!(self.progress, Progress::Spoiled) && self.parser.labels.format.has_events();
        if !is_known {
            self.batch.refuse_example(line, fault);
        }
        self.progress = Progress::Spoiled;
    }
}
