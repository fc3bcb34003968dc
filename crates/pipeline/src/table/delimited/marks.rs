//! Works out the decimal mark of each column from a file's first rows.

use itertools::Itertools;

use crate::table::DecimalMark::{self, Comma, Point};
use crate::table::grid::Grid;
use crate::table::number::{Notation, Reading};

/// The notation of each column, and the mark that all columns with an opinion share.
///
/// A column's own cells come first, then the other columns, then the mark that is `usual` for such
/// files, and at last what the separator suggests.
pub(super) fn find(
    head: &Grid<'_>,
    columns: usize,
    separator: u8,
    usual: Option<DecimalMark>,
) -> (Vec<Notation>, Option<DecimalMark>) {
    let own: Vec<_> = (0..columns).map(|column| shown_by(head, column)).collect();
    // Between commas and beside decimal points, `"1,2"` is a list.
    if separator == b',' && own.contains(&Some(Point)) {
        return (vec![Notation::Known(Point); columns], Some(Point));
    }
    let shared = own.iter().flatten().copied().all_equal_value().ok();
    let otherwise = match (shared.or(usual), separator) {
        (Some(mark), _) => Notation::Likely(mark),
        (None, b',') => Notation::Likely(Point),
        (None, b';') => Notation::Unknown,
        (None, _) => Notation::Plain,
    };
    (own.into_iter().map(|mark| mark.map_or(otherwise, Notation::Known)).collect(), shared)
}

/// The one mark under which all cells of a column are numbers, if there is just one.
fn shown_by(head: &Grid<'_>, column: usize) -> Option<DecimalMark> {
    let fits = |&mark: &DecimalMark| {
        let notation = Notation::Known(mark);
        head.spans(column).all(|span| {
            head.short_number(&span, notation.sure_mark()).is_some()
                || matches!(notation.read(&head.value(span)), Reading::Number(_) | Reading::Missing)
        })
    };
    [Point, Comma].into_iter().filter(fits).exactly_one().ok()
}
