//! Finds the row that names the columns, below any title.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashSet;
use itertools::Itertools;

use super::records::Records;
use crate::table::names::folded;
use crate::table::number::{Notation, Reading};

/// How many rows are compared to find the separator and the header.
const SAMPLE_ROWS: usize = 200;

/// How many rows may stand above the header.
const TITLE_ROWS: usize = 50;

/// One of a file's first rows that has a value.
pub(super) struct Line<'a> {
    pub(super) extent: Range<usize>,
    pub(super) cells: Vec<Cow<'a, [u8]>>,
    follows_gap: bool,
}

impl Line<'_> {
    /// The count of cells up to the last that has a value.
    pub(super) fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn has(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| !cell.is_empty())
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = f64> {
        self.cells.iter().filter_map(|cell| match Notation::Plain.read(cell) {
            Reading::Number(value) | Reading::Code(value) => Some(value),
            Reading::Ambiguous => Some(0.0),
            Reading::Missing | Reading::Text => None,
        })
    }

    /// How many of the cells are among the folded names `wanted`.
    pub(super) fn matches(&self, wanted: &HashSet<String>) -> usize {
        if wanted.is_empty() {
            return 0;
        }
        let names = self.cells.iter().map(|cell| folded(&String::from_utf8_lossy(cell)));
        names.filter(|name| wanted.contains(name)).unique().count()
    }

    /// Years name columns; other numbers do not.
    fn could_be_names(&self) -> bool {
        self.numbers().all(|value| value.fract() == 0.0 && (1900.0..2100.0).contains(&value))
    }

    fn is_title(&self) -> bool {
        self.cells[0].starts_with(b"#") || self.cells.iter().filter(|c| !c.is_empty()).count() == 1
    }
}

/// The first rows that start at or after `from`. Rows wider than `max_cells` are cut short.
pub(super) fn sample<'a>(records: &Records<'a>, from: usize, max_cells: usize) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    let mut follows_gap = false;
    for record in records.iter().filter(|record| records.extent(record).start >= from) {
        let is_gap = records.are_empty(record.clone());
        if !is_gap {
            let extent = records.extent(&record);
            let cells = record.take(max_cells).map(|cell| records.value(cell)).collect();
            lines.push(Line { extent, cells, follows_gap });
        }
        if lines.len() == SAMPLE_ROWS {
            break;
        }
        follows_gap = is_gap;
    }
    lines
}

/// The most common count of cells; of several, the highest.
pub(super) fn usual_width(lines: &[Line<'_>]) -> usize {
    let counts = lines.iter().map(|line| line.cells.len()).counts();
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width)
}

/// The index of the header among `lines`: the line with the most `wanted` names, if that helps.
pub(super) fn find(lines: &[Line<'_>], wanted: &HashSet<String>) -> usize {
    let by_shape = below_title(lines).unwrap_or(0);
    if lines[by_shape].matches(wanted) == wanted.len() {
        return by_shape;
    }
    let rank = |&index: &usize| (lines[index].matches(wanted), index == by_shape, Reverse(index));
    // One name alone, below other rows, is more likely a value.
    let titles = lines.iter().take_while(|line| line.is_title()).count();
    let is_credible = |&index: &usize| index <= titles.max(by_shape) || rank(&index).0 > 1;
    (0..lines.len().min(TITLE_ROWS)).filter(is_credible).max_by_key(rank).unwrap_or(0)
}

/// The first line that names every column, provided that what stands above is no header itself.
fn below_title(lines: &[Line<'_>]) -> Option<usize> {
    let width = usual_width(lines);
    let has_numbers = |line: &Line<'_>| line.numbers().next().is_some();
    if width == 1 {
        // All lines look alike, so only a gap and then a name over numbers shows a title.
        let [_, name, value, ..] = lines else { return None };
        let is_name = Notation::Plain.read(&name.cells[0]) == Reading::Text;
        return (lines[0].is_title() && name.follows_gap && is_name && has_numbers(value))
            .then_some(1);
    }
    let rows = || lines.iter().filter(|line| line.cells.len() == width);
    // The first column is exempt, as it may be an index.
    let used: Vec<_> = (1..width).filter(|&column| rows().any(|line| line.has(column))).collect();
    let names_all =
        |line: &Line<'_>| line.reach() <= width && used.iter().all(|&column| line.has(column));
    let index = lines.iter().take(TITLE_ROWS).position(names_all)?;

    let (above, header, below) = (&lines[..index], &lines[index], &lines[index + 1..]);
    // Under a header that is merely too short or too long, the rows have text in any place.
    let is_set_apart = || {
        let has_no_value = |cell: &Cow<'_, [u8]>| Notation::Plain.read(cell) == Reading::Missing;
        header.follows_gap
            || (!has_numbers(header)
                && !header.cells[..header.reach()].iter().skip(1).any(has_no_value)
                && below.first().is_some_and(has_numbers))
    };
    (header.could_be_names() && (above.iter().all(Line::is_title) || is_set_apart()))
        .then_some(index)
}
