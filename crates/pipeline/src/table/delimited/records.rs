//! Splits a block into records and cells, 64 bytes at a time.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::Syntax;
use crate::table::blocks::Block;
use crate::table::grid::{Wrapping, span};

/// The records of a block, of any width, blank lines among them.
pub(super) struct Records<'a> {
    pub(super) block: &'a Block,
    pub(super) wrapping: Wrapping,
    /// Where each cell starts, and at last where the text ends.
    pub(super) starts: Vec<u32>,
    /// The index in `starts` after each record's last cell.
    ends: Vec<u32>,
}

/// The indices of a record's cells.
pub(super) type Record = Range<usize>;

impl<'a> Records<'a> {
    pub(super) fn split(block: &'a Block, syntax: Syntax) -> Self {
        let (starts, ends) = dispatch!(Level::new(), simd => split(simd, block, syntax.separator));
        let wrapping = if syntax.quotes { Wrapping::PaddingAndQuotes } else { Wrapping::Padding };
        Self { block, wrapping, starts, ends }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Record> {
        let firsts = [&0].into_iter().chain(&self.ends);
        let records = firsts.zip(&self.ends).map(|(&first, &end)| first as usize..end as usize);
        // Both halves of a CRLF have ended a record.
        records.filter(|record| {
            let start = self.starts[record.start] as usize;
            start == 0 || self.block.padded[start - 1..=start] != *b"\r\n"
        })
    }

    /// Where a record lies in the text, without its line end.
    pub(super) fn extent(&self, record: &Record) -> Range<usize> {
        self.starts[record.start] as usize..self.starts[record.end] as usize - 1
    }

    pub(super) fn value(&self, cell: usize) -> Cow<'a, [u8]> {
        self.wrapping.remove(&self.block.padded[span(&self.starts, cell)])
    }

    pub(super) fn are_empty(&self, mut cells: Range<usize>) -> bool {
        cells.all(|cell| self.value(cell).is_empty())
    }

    pub(super) fn is_blank(&self, record: &Record) -> bool {
        record.len() == 1 && self.block.padded[self.extent(record)].trim_ascii().is_empty()
    }
}

#[inline(always)]
fn split<S: Simd>(simd: S, block: &Block, separator: u8) -> (Vec<u32>, Vec<u32>) {
    /// Positions are written this many at a time, needed or not, to spare a branch for each.
    const BURST: usize = 12;
    let (chunks, _) = block.padded.as_chunks::<64>();
    let quoted = block.quotes.mask(chunks.len());
    let mut starts = Vec::with_capacity(block.padded.len() / 4);
    let mut ends = Vec::new();
    starts.push(0);
    for (index, (chunk, quoted)) in chunks.iter().zip(quoted).enumerate() {
        let bytes = u8x64::from_slice(simd, chunk);
        let mut breaks = (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask() & !quoted;
        let mut edges = (bytes.simd_eq(separator).to_bitmask() & !quoted) | breaks;

        let before = starts.len();
        while breaks != 0 {
            let earlier = edges & (breaks - 1) & !breaks;
            ends.push(before as u32 + earlier.count_ones());
            breaks &= breaks - 1;
        }
        let (after, base) = (before + edges.count_ones() as usize, index as u32 * 64 + 1);
        while edges != 0 {
            let mut burst = [0; BURST];
            for start in &mut burst {
                *start = base + edges.trailing_zeros();
                edges &= edges.wrapping_sub(1);
            }
            starts.extend_from_slice(&burst);
        }
        starts.truncate(after);
    }
    (starts, ends)
}
