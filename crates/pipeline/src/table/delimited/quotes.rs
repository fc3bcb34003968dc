//! Finds the quoted cells, inside which separators and line ends are text.
//!
//! A quote opens a cell only at the cell's start, so `5" pipe` is plain text. So is `"Up" review`.
//! But where text follows a closing quote that lies beyond a separator or line end, the opening
//! quote was a stray one, and would swallow cells or rows: it is reported as unclosed.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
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
    /// Whether some cell that starts with a quote has another inside.
    has_inner: bool,
}

impl Quotes {
    /// Looks through `text`, which starts a row, and which `ends` if no more follows.
    pub(in crate::table) fn find(text: &[u8], syntax: Syntax, ends: bool) -> Self {
        let mut quotes = Self::default();
        if !syntax.quotes || memchr(b'"', text).is_none() {
            return quotes;
        }
        let mut positions = Positions::of_quotes(text);
        let is_filled = |&&byte: &&u8| byte == syntax.separator || !matches!(byte, b' ' | b'\t');
        let is_edge = |&byte: &u8| byte == syntax.separator || matches!(byte, b'\n' | b'\r');
        while let Some(open) = positions.next() {
            if !text[..open].iter().rfind(is_filled).is_none_or(is_edge) {
                continue;
            }
            let mut close = positions.next();
            while close.is_some_and(|at| text.get(at + 1) == Some(&b'"')) {
                close = positions.nth(1);
                quotes.has_inner = true;
            }
            let after = close.and_then(|close| text[close + 1..].iter().find(is_filled));
            match close {
                _ if after.is_none() && !ends => {
                    quotes.open = Some(open);
                    break;
                }
                Some(close) if after.is_none_or(is_edge) => {
                    quotes.spans.push(open as u32..close as u32);
                }
                Some(close)
                    if memchr3(syntax.separator, b'\n', b'\r', &text[open..close]).is_none() =>
                {
                    quotes.has_inner = true;
                }
                _ => {
                    quotes.unclosed.push(open as u32);
                    positions.seek(line_end(text, open).unwrap_or(text.len()));
                }
            }
        }
        quotes
    }

    /// Whether there are quoted cells, and taking off their first and last byte gives their values.
    pub(super) fn are_plain(&self) -> bool {
        !self.spans.is_empty() && !self.has_inner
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
            if first < last {
                mask[first + 1..=last].fill(u64::MAX);
            }
            mask[last] ^= u64::MAX << (span.end % 64);
        }
        mask
    }
}

/// The positions of all quotes in a text.
struct Positions {
    /// A bit for each byte.
    words: Vec<u64>,
    index: usize,
    /// What is left of the word at `index`.
    bits: u64,
}

impl Positions {
    fn of_quotes(text: &[u8]) -> Self {
        let words = dispatch!(Level::new(), simd => quote_bits(simd, text));
        Self { bits: words[0], words, index: 0 }
    }

    fn seek(&mut self, position: usize) {
        self.index = position / 64;
        self.bits = self.words[self.index] & (u64::MAX << (position % 64));
    }
}

impl Iterator for Positions {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.bits = *self.words.get(self.index + 1)?;
            self.index += 1;
        }
        let position = self.index * 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(position)
    }
}

#[inline(always)]
fn quote_bits<S: Simd>(simd: S, text: &[u8]) -> Vec<u64> {
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut words = Vec::with_capacity(chunks.len() + 1);
    for chunk in chunks.iter().chain([&last]) {
        words.push(u8x64::from_slice(simd, chunk).simd_eq(b'"').to_bitmask());
    }
    words
}
