//! What a stretch of lines amounts to.

use std::ops::Range;

use mlkit_learner::{Block, Header};
use serde::{Deserialize, Serialize};

use crate::{Fault, Label};

/// The examples of consecutive lines, and what else those lines held.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The examples.
    pub examples: Block<Label>,
    /// The lines that were neither examples nor blank, in order.
    pub notices: Vec<Notice>,
    /// The number of lines, blank ones too.
    pub lines: u32,
    /// Where each example starts.
    pub(crate) places: Vec<Place>,
    /// The namespaces that the text had, whether or not they were kept.
    pub(crate) namespaces: NamespaceSet,
    /// The name of each feature of each example, if the parser keeps names.
    pub(crate) names: Vec<Vec<String>>,
    /// Those of the example that is being read.
    pub(crate) open_names: Vec<String>,
}

/// A line of a batch that is no example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// Its position in the batch, from 0.
    pub line: u32,
    /// What it is.
    pub kind: NoticeKind,
}

/// What a line is, if it is no example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NoticeKind {
    /// A request to save the model: the tag `save`, or one that starts with `save_`, on its own.
    Save,
    /// An event of a log that is marked `_skipLearn`, has a `pdrop` of 1, or lists no action that was taken.
    Skipped,
    /// A malformed line.
    Bad(Fault),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// From 0, in the batch.
    pub(crate) line: u32,
    /// That of the label, from 1.
    pub(crate) column: u32,
}

impl Batch {
    pub(crate) fn clear(&mut self) {
        self.examples.clear();
        self.notices.clear();
        self.places.clear();
        self.names.clear();
        (self.lines, self.namespaces) = Default::default();
    }

    #[inline]
    pub(crate) fn end_example(&mut self, place: Place, header: Header<'_, Label>) {
        if !self.open_names.is_empty() {
            self.names.resize(self.places.len(), Vec::new());
            self.names.push(std::mem::take(&mut self.open_names));
        }
        self.places.push(place);
        self.examples.end_example(header);
    }

    /// Drops the example that is being read, for a fault in this line.
    pub(crate) fn refuse_example(&mut self, line: u32, fault: Fault) {
        self.examples.discard_example();
        self.open_names.clear();
        self.note(line, NoticeKind::Bad(fault));
    }

    pub(crate) fn note(&mut self, line: u32, kind: NoticeKind) {
        let position = self.notices.partition_point(|earlier| earlier.line <= line);
        self.notices.insert(position, Notice { line, kind });
    }

    /// The positions of the examples that start on these lines.
    pub(crate) fn examples_on(&self, lines: Range<u32>) -> Range<usize> {
        let before = |line| self.places.partition_point(|place| place.line < line);
        before(lines.start)..before(lines.end)
    }
}

/// Namespaces, by their first bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NamespaceSet(pub(crate) [u32; 8]);

impl NamespaceSet {
    #[inline]
    pub(crate) fn insert(&mut self, namespace: u8) {
        self.0[usize::from(namespace / 32)] |= 1 << (namespace % 32);
    }

    pub(crate) fn contains(&self, namespace: u8) -> bool {
        self.0[usize::from(namespace / 32)] & (1 << (namespace % 32)) != 0
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }
}
