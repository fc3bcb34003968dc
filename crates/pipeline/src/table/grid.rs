//! The cells of one block, in the form that every format is brought to.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr;

use super::Fault;
use super::blocks::PADDING;
use super::digits::{Window, short_number};

/// The bad rows of a block.
#[derive(Default)]
pub(super) struct Faults {
    /// In any order, and perhaps more than once.
    pub(super) rows: Vec<usize>,
    pub(super) first: Option<(usize, Fault)>,
}

impl Faults {
    pub(super) fn add(&mut self, row: usize, fault: impl FnOnce() -> Fault) {
        self.rows.push(row);
        if self.first.as_ref().is_none_or(|(first, _)| row < *first) {
            self.first = Some((row, fault()));
        }
    }
}

/// What has to come off a cell's text to give its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wrapping {
    Nothing,
    Padding,
    PaddingAndQuotes,
}

/// Rows of equal width, whose cells are valid UTF-8. A bad row is there with empty cells.
pub(super) struct Grid<'a> {
    /// Cells, each followed by one byte; then [`PADDING`].
    pub(super) text: Cow<'a, [u8]>,
    /// Where each cell starts. The next entry tells where it ends.
    pub(super) starts: Vec<u32>,
    /// For each row, the index in `starts` of its first cell.
    pub(super) rows: Vec<u32>,
    pub(super) wrapping: Wrapping,
    /// Whether there are quoted cells, and none of them holds a quote.
    pub(super) has_plain_quotes: bool,
}

impl Grid<'_> {
    /// Where the cells of a column lie in the text, still wrapped.
    #[inline]
    pub(super) fn spans(&self, column: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let starts = self.starts.get(column..).unwrap_or_default();
        self.rows.iter().map(move |&first| span(starts, first as usize))
    }

    /// The text from `start` on, whatever cells it belongs to.
    #[inline(always)]
    pub(super) fn window(&self, start: usize) -> &Window {
        self.text[start..start + size_of::<Window>()].try_into().expect("the sizes are equal")
    }

    /// `span` without the quotes at its very ends, if that is sure to leave the cell's value.
    #[inline(always)]
    pub(super) fn inside_quotes(&self, span: &Range<usize>) -> Range<usize> {
        if !self.has_plain_quotes {
            return span.clone();
        }
        let (first, last) = (self.text[span.start], self.text[span.end.saturating_sub(1)]);
        let quote = usize::from((span.len() >= 2) & (first == b'"') & (last == b'"'));
        span.start + quote..span.end - quote
    }

    /// The cell at `span` as [`short_number`] reads it.
    #[inline(always)]
    pub(super) fn short_number(&self, span: &Range<usize>, mark: Option<u8>) -> Option<f64> {
        let span = self.inside_quotes(span);
        short_number(self.window(span.start), span.end - span.start, mark)
    }

    /// The value of the cell at `span`.
    #[inline]
    pub(super) fn value(&self, span: Range<usize>) -> Cow<'_, [u8]> {
        self.wrapping.remove(&self.text[span])
    }
}

/// Where the cell at `index` lies. Between equal starts lies an empty cell.
#[inline(always)]
pub(super) fn span(starts: &[u32], index: usize) -> Range<usize> {
    let pair = &starts[index..index + 2];
    let start = pair[0] as usize;
    start..start + (pair[1] as usize).saturating_sub(start + 1)
}

impl Wrapping {
    #[inline]
    pub(super) fn remove(self, cell: &[u8]) -> Cow<'_, [u8]> {
        match (self, cell.trim_ascii()) {
            (Self::Nothing, _) => cell.into(),
            (Self::PaddingAndQuotes, whole @ [b'"', inner @ .., b'"']) => {
                if memchr(b'"', inner).is_none() {
                    return inner.into();
                }
                undouble(inner).map_or(whole.into(), Cow::Owned)
            }
            (_, trimmed) => trimmed.into(),
        }
    }
}

/// Makes one quote of each pair. A lone one shows that the cell was not a quoted one after all.
fn undouble(mut inner: &[u8]) -> Option<Vec<u8>> {
    let mut value = Vec::with_capacity(inner.len());
    while let Some(quote) = memchr(b'"', inner) {
        value.extend_from_slice(&inner[..=quote]);
        inner = inner[quote + 1..].strip_prefix(b"\"")?;
    }
    value.extend_from_slice(inner);
    Some(value)
}

/// Collects a grid from values that are not laid out in rows of text.
pub(super) struct GridBuilder {
    text: Vec<u8>,
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl GridBuilder {
    pub(super) fn new(bytes: usize) -> Self {
        Self { text: Vec::with_capacity(bytes), starts: vec![0], rows: Vec::new() }
    }

    pub(super) fn push_row<'a>(&mut self, values: impl IntoIterator<Item = &'a str>) {
        self.rows.push(self.starts.len() as u32 - 1);
        for value in values {
            self.text.extend_from_slice(value.as_bytes());
            self.text.push(0);
            self.starts.push(self.text.len() as u32);
        }
    }

    pub(super) fn finish(mut self) -> Grid<'static> {
        self.text.extend([0; PADDING]);
        let Self { text, starts, rows } = self;
        Grid {
            text: text.into(),
            starts,
            rows,
            wrapping: Wrapping::Nothing,
            has_plain_quotes: false,
        }
    }
}
