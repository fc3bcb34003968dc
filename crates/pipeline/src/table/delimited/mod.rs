//! CSV, TSV and their relatives.

mod header;
mod marks;
mod quotes;
mod records;
mod sniff;

pub(super) use self::quotes::Quotes;
use self::records::{Record, Records};
pub(super) use self::sniff::sniff;
use super::blocks::{Block, Cutting};
use super::file::Rows;
use super::grid::{Faults, Grid};
use super::number::Notation;
use super::{DecimalMark, Fault};

/// What splits text into cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    /// A line feed where lines are not split.
    pub(super) separator: u8,
    pub(super) quotes: bool,
}

impl Syntax {
    pub(super) const LINES: Self = Self { separator: b'\n', quotes: false };
}

/// How one file lays out its table.
#[derive(Debug)]
pub(super) struct Dialect {
    pub(super) cutting: Cutting,
    /// How many cells come before the first column: one, if the file has an unnamed index.
    index_cells: usize,
    /// How many cells a row has, the index included.
    width: usize,
    /// Whether empty cells may follow those.
    trailing_separators: bool,
    /// The header's line, which comes again where files were joined end to end.
    header: Option<Vec<u8>>,
    /// For each column.
    pub(super) notations: Vec<Notation>,
    /// The decimal mark that the file's first rows agree on.
    pub(super) decimal_mark: Option<DecimalMark>,
}

impl Dialect {
    /// Splits a block into rows. The error is the offset of a row that is longer than `limit`.
    pub(super) fn rows<'a>(&self, block: &'a Block, limit: usize) -> Result<Rows<'a>, usize> {
        let records = Records::split(block, self.cutting.syntax);
        let is_utf8 = simdutf8::basic::from_utf8(block.text()).is_ok();
        let mut unclosed = block.quotes.unclosed.as_slice();
        // Empty cells are added here, for the rows that have none of their own.
        let empty_row = records.starts.len();

        let (mut rows, mut offsets, mut faults) = (Vec::new(), Vec::new(), Faults::default());
        for record in records.iter() {
            let extent = records.extent(&record);
            let text = &block.padded[extent.clone()];
            if text.len() > limit {
                return Err(extent.start);
            }
            if (self.width > 1 && records.is_blank(&record)) || self.is_header(text) {
                continue;
            }
            let first_cell = if unclosed.first().is_some_and(|&at| (at as usize) < extent.end) {
                unclosed = &unclosed[1..];
                Err(Fault::UnclosedQuote)
            } else if !is_utf8 && let Err(fault) = as_utf8(text) {
                Err(fault)
            } else if self.fits(&records, &record) {
                Ok(record.start + self.index_cells)
            } else if records.are_empty(record.clone()) {
                Ok(empty_row)
            } else {
                Err(Fault::Ragged { expected: self.width, found: record.len() })
            };
            let first_cell = first_cell.unwrap_or_else(|fault| {
                faults.add(rows.len(), || fault);
                empty_row
            });
            rows.push(first_cell as u32);
            offsets.push(extent.start);
        }
        let Records { mut starts, wrapping, .. } = records;
        starts.resize(empty_row + self.width + 1, 0);
        let (text, has_plain_quotes) = (block.padded.as_slice().into(), block.quotes.are_plain());
        let grid = Grid { text, starts, rows, wrapping, has_plain_quotes };
        Ok(Rows { grid, offsets, faults })
    }

    fn fits(&self, records: &Records<'_>, record: &Record) -> bool {
        record.len() == self.width
            || (record.len() > self.width
                && self.trailing_separators
                && records.are_empty(record.start + self.width..record.end))
    }

    fn is_header(&self, line: &[u8]) -> bool {
        self.header.as_deref() == Some(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line))
    }
}

pub(super) fn as_utf8(line: &[u8]) -> Result<&str, Fault> {
    simdutf8::compat::from_utf8(line)
        .map_err(|error| Fault::Encoding { byte: line[error.valid_up_to()] })
}
