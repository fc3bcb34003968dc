//! Markup in which users' text stays text.

use std::fmt::{self, Display, Write};

use itertools::Itertools;

/// Shows any text as itself, in an element or in a quoted attribute.
pub(super) struct Escaped<T>(pub(super) T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| match letter {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(letter)),
            other if other.is_control() => f.write_char(' '),
            other => f.write_char(other),
        })
    }
}

/// A table of plain text.
pub(super) fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let header = header.iter().map(|name| format!("<th>{}</th>", Escaped(name))).join("");
    let row = |cells: [String; N]| {
        format!(
            "<tr>{}</tr>",
            cells.iter().map(|cell| format!("<td>{}</td>", Escaped(cell))).join("")
        )
    };
    format!("<table><tr>{header}</tr>{}</table>", rows.into_iter().map(row).join(""))
}

/// Some markup under a plain title, with a plain line that says how to read it.
pub(super) fn figure(title: &str, hint: &str, markup: &str) -> String {
    format!(
        "<figure><figcaption><b>{}</b> {}</figcaption>{markup}</figure>",
        Escaped(title),
        Escaped(hint)
    )
}

/// About three significant digits.
pub(super) fn short(number: f64) -> String {
    match number.abs() {
        0.0 => "0".to_owned(),
        1e-4..1e7 => {
            let decimals = (2.0 - number.abs().log10().floor()).max(0.0) as usize;
            let text = format!("{number:.decimals$}");
            if decimals > 0 {
                text.trim_end_matches('0').trim_end_matches('.').to_owned()
            } else {
                text
            }
        }
        _ => format!("{number:.1e}"),
    }
}
