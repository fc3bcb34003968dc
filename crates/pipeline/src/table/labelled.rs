//! fastText's format: a text a line, with its labels among its words, each marked by `__label__`.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Fault;
use super::blocks::{Block, line_end};
use super::delimited::as_utf8;
use super::file::{Head, Rows};
use super::grid::{Faults, GridBuilder};
use super::names::folded;

const MARK: &str = "__label__";

/// The column of a [fastText file](super::Format::FastText) that has a line's labels, with a space
/// between any two.
pub const FASTTEXT_LABEL: &str = "label";
/// The column of a [fastText file](super::Format::FastText) that has the rest of a line.
pub const FASTTEXT_TEXT: &str = "text";

fn first_line(head: &Head) -> String {
    let text = head.text.trim_ascii_start();
    String::from_utf8_lossy(&text[..line_end(text, 0).unwrap_or(text.len())]).into_owned()
}

pub(super) fn has_labels(head: &Head) -> bool {
    let line = first_line(head);
    let mut names = line.split_whitespace().filter_map(|word| word.strip_prefix(MARK));
    // A table may have a column that is called just `__label__`.
    names.any(|name| name.starts_with(|first| !matches!(first, ',' | ';' | '|')))
}

/// Whether a file for a model of such lines is a table after all, and not bare lines of text.
pub(super) fn is_table(head: &Head) -> bool {
    let is_text = |cell: &str| folded(cell).trim_matches('"') == FASTTEXT_TEXT;
    head.file.to_lowercase().split('.').skip(1).any(|ending| matches!(ending, "csv" | "tsv"))
        || first_line(head).split([',', ';', '\t', '|']).any(is_text)
}

/// A row for each line, even a blank one. The error is the offset of a line longer than `limit`.
pub(super) fn rows(block: &Block, limit: usize) -> Result<Rows<'static>, usize> {
    let (mut grid, mut offsets, mut faults) =
        (GridBuilder::new(block.padded.len()), Vec::new(), Faults::default());
    let (text, mut start) = (block.text(), 0);
    let whole = simdutf8::basic::from_utf8(text).ok();
    let (mut labels, mut rest) = (String::new(), String::new());
    while let Some(end) = line_end(text, start) {
        let line = &text[start..end];
        if line.trim_ascii_end().len() > limit {
            return Err(start);
        }
        let line = whole.map_or_else(|| as_utf8(line), |whole| Ok(&whole[start..end]));
        match line.and_then(|line| split(line, &mut labels, &mut rest)) {
            Ok(()) => grid.push_row([labels.trim_ascii_end(), rest.trim()]),
            Err(fault) => {
                faults.add(offsets.len(), || fault);
                grid.push_row(["", ""]);
            }
        }
        offsets.push(start);
        start = end;
    }
    Ok(Rows { grid: grid.finish(), offsets, faults })
}

fn split(line: &str, labels: &mut String, rest: &mut String) -> Result<(), Fault> {
    static MARKS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(MARK));
    // Files that were joined end to end have a byte-order mark where each began.
    let (line, mut taken) = (line.trim_start_matches('\u{feff}'), 0);
    labels.clear();
    rest.clear();
    for mark in MARKS.find_iter(line.as_bytes()) {
        if line[..mark].ends_with(|before: char| !before.is_whitespace()) {
            continue;
        }
        let name = line[mark + MARK.len()..].split(char::is_whitespace).next().unwrap_or_default();
        if name.is_empty() {
            return Err(Fault::UnnamedLabel);
        }
        labels.extend([name, " "]);
        rest.push_str(&line[taken..mark]);
        taken = mark + MARK.len() + name.len();
    }
    rest.push_str(&line[taken..]);
    Ok(())
}
