//! Numbers, lists and tables, for people.

use std::fmt::Display;

use indicatif::HumanCount;
use itertools::Itertools;

/// As in `1 row` and `12,000 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Four decimals of a small number, and five digits of a large one.
pub(crate) fn figure(number: Option<f64>) -> String {
    match number {
        None => "undefined".to_owned(),
        Some(number) if number != 0.0 && number.abs() < 1e-3 => format!("{number:.2e}"),
        Some(number) => {
            format!("{number:.*}", (4.0 - number.abs().max(1.0).log10().floor()).max(0.0) as usize)
        }
    }
}

/// The first `most` items, and a count of the rest.
pub(crate) fn some_of(items: impl IntoIterator<Item: Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {} more", HumanCount(rest as u64)),
    }
}

/// Users' text, made harmless to a terminal and short enough for a line.
pub(crate) fn plain(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown =
        text.chars().take(LONGEST).map(|letter| if letter.is_control() { ' ' } else { letter });
    shown.chain(text.chars().nth(LONGEST).map(|_| '…')).collect()
}

/// Lines of cells in aligned columns, each line led by `indent`.
pub(crate) fn table<const N: usize>(
    indent: &str,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = rows.into_iter().collect_vec();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).join("  ")
    };
    rows.iter().map(|row| format!("{indent}{}", line(row).trim_end())).join("\n")
}
