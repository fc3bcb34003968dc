//! Finds the quoted cells, inside which separators and line ends are text.
//!
//! A quote opens a cell only at the cell's start, so `5" pipe` is plain text. So is `"Up" review`.
//! But where text follows a closing quote that lies beyond a separator or line end, the opening
//! quote was a stray one, and would swallow cells or rows: it is reported as unclosed.

use std::ops::Range;

use memchr::{memchr, memchr3};

use super::Syntax;
use crate::table::blocks::line_end;

/// The quoting of some text, in order of position.
#[derive(Debug, Default)]
pub(in crate::table) struct Quotes {
    /// From each opening quote to its closing one.
    pub(super) spans: Vec<Range<u32>>,
    /// Quotes that open a cell and are never closed. Their rows end with their lines.
    pub(in crate::table) unclosed: Vec<u32>,
    /// A quote whose fate depends on text that has not been read.
    pub(in crate::table) open: Option<usize>,
}

impl Quotes {
    /// Looks through `text`, which starts a row, and which `ends` if no more follows.
    pub(in crate::table) fn find(text: &[u8], syntax: Syntax, ends: bool) -> Self {
        let mut quotes = Self::default();
        if !syntax.quotes {
            return quotes;
        }
        let next_quote = |from: usize| Some(from + memchr(b'"', &text[from..])?);
        let is_filled = |&&byte: &&u8| byte == syntax.separator || !matches!(byte, b' ' | b'\t');
        let is_edge = |&byte: &u8| byte == syntax.separator || matches!(byte, b'\n' | b'\r');
        let mut from = 0;
        while let Some(open) = next_quote(from) {
            from = open + 1;
            if !text[..open].iter().rfind(is_filled).is_none_or(is_edge) {
                continue;
            }
            let mut close = next_quote(from);
            while let Some(doubled) = close.filter(|&at| text.get(at + 1) == Some(&b'"')) {
                close = next_quote(doubled + 2);
            }
            let after = close.and_then(|close| text[close + 1..].iter().find(is_filled));
            match close {
                _ if after.is_none() && !ends => {
                    quotes.open = Some(open);
                    break;
                }
                Some(close) if after.is_none_or(is_edge) => {
                    quotes.spans.push(open as u32..close as u32);
                    from = close + 1;
                }
                Some(close)
                    if memchr3(syntax.separator, b'\n', b'\r', &text[open..close]).is_none() =>
                {
                    from = close + 1;
                }
                _ => {
                    quotes.unclosed.push(open as u32);
                    from = line_end(text, open).unwrap_or(text.len());
                }
            }
        }
        quotes
    }

    /// The opening quote of the cell that holds `position`, if that is a quoted one.
    pub(in crate::table) fn opening_around(&self, position: usize) -> Option<usize> {
        let next = self.spans.partition_point(|span| (span.end as usize) < position);
        self.spans.get(next).map(|span| span.start as usize).filter(|&start| start < position)
    }

    /// Forgets what lies beyond the first `length` bytes.
    pub(in crate::table) fn truncate(&mut self, length: usize) {
        self.spans.truncate(self.spans.partition_point(|span| (span.start as usize) < length));
        self.unclosed.retain(|&quote| (quote as usize) < length);
        self.open = None;
    }

    /// A bit for each byte of the text, set inside quotes.
    pub(super) fn mask(&self, words: usize) -> Vec<u64> {
        let mut mask = vec![0; words];
        for span in &self.spans {
            let (first, last) = (span.start as usize / 64, span.end as usize / 64);
            mask[first] ^= u64::MAX << (span.start % 64);
            mask[first + 1..last + 1].fill(u64::MAX);
            mask[last] ^= u64::MAX << (span.end % 64);
        }
        mask
    }
}
