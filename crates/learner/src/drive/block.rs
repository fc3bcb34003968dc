//! The unit in which examples cross from parsing to learning.

use std::ops::Range;

use crate::vector::prefetch_ahead;
use crate::{Example, FeatureBuffer, Features, Hashing, Input, Lines};

/// All that an example in a [`Block`] has besides its features.
#[derive(Clone, Debug)]
pub struct Header<'a, Label> {
    /// The label. Without one, the example is only predicted. Default: none.
    pub label: Option<Label>,
    /// See [`Example::importance`]. Default: 1.
    pub importance: f32,
    /// See [`Example::offset`]. Default: 0.
    pub offset: f32,
    /// Bytes that are passed on to the output. Default: none.
    pub tag: &'a [u8],
    /// Numbers that some [kinds of example](Input) have besides their lines. Default: none.
    pub shape: &'a [u32],
}

impl<Label> Header<'_, Label> {
    /// The header of an ordinary example with this label.
    pub fn labelled(label: Label) -> Self {
        Self { label: Some(label), ..Self::default() }
    }
}

impl<Label> Default for Header<'_, Label> {
    fn default() -> Self {
        Self { label: None, importance: 1.0, offset: 0.0, tag: &[], shape: &[] }
    }
}

#[derive(Clone, Debug)]
struct Entry<Label> {
    label: Option<Label>,
    importance: f32,
    offset: f32,
    tag: Range<usize>,
    shape: Range<usize>,
    lines: Range<usize>,
}

/// Many examples in a few flat arrays.
///
/// Add an example's features to [`features`](Self::features), then call
/// [`end_example`](Self::end_example). The first line of a multi-line example is its shared
/// context, even if empty; call [`FeatureBuffer::end_line`] before each action.
#[derive(Clone, Debug)]
pub struct Block<Label> {
    /// The features of all the examples.
    pub features: FeatureBuffer,
    entries: Vec<Entry<Label>>,
    tags: Vec<u8>,
    shapes: Vec<u32>,
}

impl<Label> Block<Label> {
    /// An empty block that hashes names in this way.
    pub fn new(hashing: Hashing) -> Self {
        let (entries, tags, shapes) = Default::default();
        Self { features: FeatureBuffer::new(hashing), entries, tags, shapes }
    }

    /// Ends the open line, and makes an example of the lines since the last one.
    #[inline]
    pub fn end_example(&mut self, header: Header<'_, Label>) {
        let Header { label, importance, offset, tag, shape } = header;
        self.features.end_line();
        let lines = self.lines_used()..self.features.lines().len();
        let (tag, shape) = (append(&mut self.tags, tag), append(&mut self.shapes, shape));
        self.entries.push(Entry { label, importance, offset, tag, shape, lines });
    }

    /// Drops the features that were added since the last example ended.
    pub fn discard_example(&mut self) {
        self.features.truncate(self.lines_used());
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is no example.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Empties the block, and keeps its memory.
    pub fn clear(&mut self) {
        self.features.clear();
        self.entries.clear();
        self.tags.clear();
        self.shapes.clear();
    }

    fn lines_used(&self) -> usize {
        self.entries.last().map_or(0, |entry| entry.lines.end)
    }

    /// The examples, in order.
    pub fn iter(&self) -> impl Iterator<Item = Stored<'_, Label>> {
        self.slice(0..self.len())
    }

    /// The examples in `range`, which must lie within the block.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> impl Iterator<Item = Stored<'_, Label>> {
        let lines = self.features.lines();
        self.entries[range].iter().map(move |entry| {
            let own = lines.slice(entry.lines.clone());
            prefetch_ahead(std::slice::from_ref(entry), 0..1);
            own.prefetch_ahead();
            Stored {
                entry,
                tag: &self.tags[entry.tag.clone()],
                shape: &self.shapes[entry.shape.clone()],
                lines: own,
                next: lines.get(entry.lines.end).unwrap_or_default(),
            }
        })
    }
}

#[inline]
fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<usize> {
    let start = all.len();
    if !more.is_empty() {
        all.extend_from_slice(more);
    }
    start..all.len()
}

impl<Label> Default for Block<Label> {
    fn default() -> Self {
        Self::new(Hashing::default())
    }
}

/// One example of a [`Block`], which knows the line after it.
#[derive(Debug)]
pub struct Stored<'a, Label> {
    entry: &'a Entry<Label>,
    tag: &'a [u8],
    shape: &'a [u32],
    lines: Lines<'a>,
    next: Features<'a>,
}

impl<'b, Label> Stored<'b, Label> {
    /// All but its features.
    #[inline]
    pub fn header(&self) -> Header<'b, &'b Label> {
        let Entry { ref label, importance, offset, .. } = *self.entry;
        Header { label: label.as_ref(), importance, offset, tag: self.tag, shape: self.shape }
    }

    /// Its features.
    pub fn lines(&self) -> Lines<'b> {
        self.lines
    }

    /// The example, with this shape.
    #[inline]
    pub fn example<'a, E: Input<'a>>(&'a self, shape: &'a [u32]) -> E {
        let features = self.lines.get(0).unwrap_or_default().followed_by(&self.next);
        let Entry { importance, offset, .. } = *self.entry;
        let rest = self.lines.slice(1..self.lines.len());
        E::from_lines(Example { importance, offset, ..Example::new(features) }, rest, shape)
    }
}
