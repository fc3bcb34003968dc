//! Works out a file's dialect and the names of its columns from its first rows.

use std::cmp::Reverse;

use foldhash::HashSet;
use memchr::memchr;

use super::header::{self, Line};
use super::records::Records;
use super::{Dialect, Syntax, as_utf8, marks};
use crate::table::blocks::{BLOCK_BYTES, Block, Cutting, count_lines, line_end};
use crate::table::file::{Expected, Head};
use crate::table::names::folded;
use crate::table::number::Notation;
use crate::table::{BadRow, Error, Fault, Header, Table};

/// The last stands for a file of one column.
const SEPARATORS: [u8; 5] = *b",\t;|\n";

/// A block of a wide table grows to hold this many rows, up to [`LARGEST_BLOCK`].
const FEWEST_BLOCK_ROWS: usize = 64;
const LARGEST_BLOCK: usize = 8 << 20;

/// In how many rows numbers are counted, to choose between separators that fit equally well.
const ROWS_FOR_NUMBERS: usize = 8;

/// How well a separator explains a file. Earlier fields count first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    wanted_names: usize,
    splits_header: bool,
    rows_as_wide_as_header: usize,
    numbers_in_thousand_cells: usize,
    width: usize,
}

struct Sniffer<'a> {
    head: &'a Head,
    settings: &'a Table,
    wanted: HashSet<String>,
    /// Where the header is looked for.
    from: usize,
}

/// The dialect of the file that starts with `head`, and the names of its columns.
pub(in crate::table) fn sniff(
    head: &Head,
    settings: &Table,
    expected: &Expected<'_>,
) -> Result<(Dialect, Vec<String>), Error> {
    let (hint, after_hint) = excel_hint(&head.text).unzip();
    let from = match settings.header {
        Header::Line(line) => (1..line.get())
            .try_fold(0, |from, _| line_end(&head.text, from))
            .ok_or_else(|| Error::NoHeader { file: head.file.clone(), line: line.get() })?,
        Header::Find | Header::Absent => after_hint.unwrap_or(0),
    };
    let wanted = expected.names.iter().map(|name| folded(name)).collect();
    let sniffer = Sniffer { head, settings, wanted, from };
    let separator = settings.separator.or(hint).map_or_else(|| sniffer.separator(), Ok)?;
    let (mut dialect, names) = sniffer.layout(separator)?;

    let body = &head.text[dialect.cutting.start as usize..];
    let block = Block::of_head(body, dialect.cutting.syntax, head.is_all);
    let grid = dialect.rows(&block, usize::MAX).expect("no row is that long").grid;
    let row_bytes = body.len() / grid.rows.len().max(1);
    dialect.cutting.block_bytes = (row_bytes * FEWEST_BLOCK_ROWS).clamp(BLOCK_BYTES, LARGEST_BLOCK);
    (dialect.notations, dialect.decimal_mark) = match settings.decimal_mark {
        Some(mark) => (vec![Notation::Known(mark); names.len()], Some(mark)),
        None => {
            let usual = expected.habit.filter(|habit| habit.separator == char::from(separator));
            marks::find(&grid, names.len(), separator, usual.map(|habit| habit.decimal_mark))
        }
    };
    Ok((dialect, names))
}

/// The separator that a first line such as `sep=;` names, and the end of that line.
fn excel_hint(text: &[u8]) -> Option<(u8, usize)> {
    let end = line_end(text, 0)?;
    let line = text[..end].strip_prefix(b"\"").unwrap_or(&text[..end]);
    let (key, [separator, rest @ ..]) = line.split_at_checked(4)? else { return None };
    let is_hint = key.eq_ignore_ascii_case(b"sep=")
        && (separator.is_ascii_punctuation() || b"\t ".contains(separator))
        && rest.iter().all(|byte| byte == separator || b"\"\r\n".contains(byte));
    is_hint.then_some((*separator, end))
}

impl Sniffer<'_> {
    fn syntax(&self, separator: u8) -> Syntax {
        Syntax { separator, quotes: self.settings.quotes }
    }

    /// Shows `inspect` the header and the rows below it, as `separator` splits them.
    fn with_lines<T>(
        &self,
        separator: u8,
        inspect: impl FnOnce(&Block, &[Line<'_>]) -> T,
    ) -> Option<T> {
        let syntax = self.syntax(separator);
        let block = Block::of_head(&self.head.text, syntax, self.head.is_all);
        let records = Records::split(&block, syntax);
        let lines =
            header::sample(&records, self.from, self.settings.max_columns.saturating_add(2));
        let header = match self.settings.header {
            _ if lines.is_empty() => return None,
            Header::Find => header::find(&lines, &self.wanted),
            Header::Line(_) | Header::Absent => 0,
        };
        Some(inspect(&block, &lines[header..]))
    }

    fn separator(&self) -> Result<u8, Error> {
        let merit = |separator: u8, lines: &[Line<'_>]| {
            let (reach, width) = (lines[0].reach(), lines[0].cells.len());
            let fitting = |line: &&Line<'_>| line.cells.len() >= reach && line.reach() <= width;
            let first_lines = || lines.iter().take(ROWS_FOR_NUMBERS);
            let numbers: usize = first_lines().map(|line| line.numbers().count()).sum();
            let cells: usize = first_lines().map(|line| line.cells.len()).sum();
            (width > 1 || separator == b'\n').then(|| Merit {
                wanted_names: lines[0].matches(&self.wanted),
                splits_header: width > 1,
                rows_as_wide_as_header: lines.iter().filter(fitting).count(),
                numbers_in_thousand_cells: 1000 * numbers / cells,
                width,
            })
        };
        let mut ranked: Vec<_> = SEPARATORS
            .into_iter()
            .filter(|&separator| memchr(separator, &self.head.text).is_some() || separator == b'\n')
            .filter_map(|it| Some((self.with_lines(it, |_, lines| merit(it, lines))??, it)))
            .collect();
        ranked.sort_by_key(|&(merit, _)| Reverse(merit));
        match ranked[..] {
            [(best, first), (next, second), ..] if best == next => {
                let (file, first, second) = (self.head.file.clone(), first.into(), second.into());
                Err(Error::AmbiguousSeparator { file, first, second })
            }
            [(_, separator), ..] => Ok(separator),
            [] => Ok(b'\n'),
        }
    }

    fn layout(&self, separator: u8) -> Result<(Dialect, Vec<String>), Error> {
        let layout = self.with_lines(separator, |block, lines| {
            self.check_header(block, &lines[0])?;
            Ok(self.layout_under(separator, lines))
        });
        let file = self.head.file.clone();
        layout.unwrap_or(Err(match self.settings.header {
            Header::Line(line) => Error::NoHeader { file, line: line.get() },
            Header::Find | Header::Absent => Error::Empty { file },
        }))
    }

    fn check_header(&self, block: &Block, header: &Line<'_>) -> Result<(), Error> {
        let (file, start) = (self.head.file.clone(), header.extent.start);
        let (text, limit) = (&block.padded[header.extent.clone()], self.settings.max_line_bytes);
        let fault = match as_utf8(text) {
            _ if text.len() > limit => {
                return Err(Error::LineTooLong { file, line: block.line(start), limit });
            }
            _ if self.settings.header == Header::Absent => return Ok(()),
            Err(fault) => fault,
            // UTF-16 with no byte-order mark passes for UTF-8.
            _ if text.contains(&0) => Fault::Encoding { byte: 0 },
            _ if block.quotes.unclosed.iter().any(|&at| header.extent.contains(&(at as usize))) => {
                Fault::UnclosedQuote
            }
            _ => return Ok(()),
        };
        Err(BadRow { file, place: block.place(start), fault }.into())
    }

    fn layout_under(&self, separator: u8, lines: &[Line<'_>]) -> (Dialect, Vec<String>) {
        let (text, header, rows) = (&self.head.text, &lines[0], &lines[1..]);
        let is_named = self.settings.header != Header::Absent;
        let reaches = lines.iter().map(Line::reach).filter(|&reach| reach <= header.cells.len());
        let width = reaches.max().unwrap_or(1);
        let index_cells = usize::from(is_named && !header.has(0));
        let name = |column: usize| match String::from_utf8_lossy(&header.cells[column]).trim() {
            name if is_named && !name.is_empty() => name.to_owned(),
            _ => format!("column_{}", column + 1),
        };
        // Where the last column has gaps, a row with one more, empty cell may be a shifted one.
        let trailing_separators = header.cells.len() > width
            || header::usual_width(rows) > width
            || rows.iter().all(|row| row.has(width - 1));

        let after_header = line_end(text, header.extent.end).unwrap_or(text.len());
        let start = if is_named { after_header } else { header.extent.start };
        let cutting = Cutting {
            syntax: self.syntax(separator),
            start: start as u64,
            first_line: 1 + count_lines(&text[..start]),
            block_bytes: BLOCK_BYTES,
        };
        let dialect = Dialect {
            cutting,
            index_cells,
            width,
            trailing_separators,
            header: (is_named && width > 1).then(|| text[header.extent.clone()].to_vec()),
            notations: Vec::new(),
            decimal_mark: None,
        };
        (dialect, (index_cells..width).map(name).collect())
    }
}
