//! Reads the part of a line before its first bar.

use super::token::Token;
use super::words::{Word, Words};
use crate::error::quoted;
use crate::{Fault, LabelFormat};

/// Joined files have one at the start of each part.
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) enum Head<'a> {
    /// The line is over, and had only white space.
    Blank,
    /// The line is over, and asked for the model to be saved.
    Save,
    /// The features are next, and this is the tag.
    Example(&'a [u8]),
}

/// Reads up to the first bar or the end of the line, and leaves the label's words in `found`.
#[inline(always)]
pub(super) fn read<'a>(
    words: &mut Words<'a, '_>,
    format: LabelFormat,
    found: &mut Vec<Token<'a>>,
) -> Result<Head<'a>, Fault> {
    let line = *words;
    found.clear();
    let mut word = words.next().without_prefix(BYTE_ORDER_MARK);
    let first = word;
    let mut last = word;
    loop {
        word = words.with_colons(word);
        if !word.is_empty() {
            found.push(word.into());
            last = word;
        }
        match word.stop {
            b' ' | b'\t' => word = words.next(),
            b'|' => break,
            stop if !words.ends_line(stop) => return Err(word.not_text()),
            _ => {
                return match found[..] {
                    [] => Ok(Head::Blank),
                    [_] if asks_to_save(last.without_prefix(b"'").bytes()) => Ok(Head::Save),
                    _ => Err(foreign(first, line.rest_of_line())),
                };
            }
        }
    }

    let tag = found.pop_if(|_| last.stop == b'|' || last.bytes().starts_with(b"'")).map(|_| last);
    if let Some(tag) = tag.filter(|tag| found.is_empty() && is_lost_label(*tag, format)) {
        return Err(tag.fault(format_args!(
            "{} touches the `|`, which makes it a tag; put a space after a label, or `'` before a tag",
            quoted(tag.bytes())
        )));
    }
    let tag = tag.map_or(&[][..], |tag| tag.without_prefix(b"'").bytes());
    if found.is_empty() && asks_to_save(tag) && words.rest_of_line().is_empty() {
        *words = words.after_line();
        return Ok(Head::Save);
    }
    if !found.is_empty() && is_json(first.bytes()) {
        return Err(foreign(first, line.rest_of_line()));
    }
    Ok(Head::Example(tag))
}

fn is_lost_label(tag: Word<'_>, format: LabelFormat) -> bool {
    let is_compound = !matches!(format, LabelFormat::Simple | LabelFormat::Multiclass);
    let is_number = |part: Token<'_>| part.finite("").is_ok();
    let is_label = |part: Token<'_>| part.split(b":,").all(is_number);
    tag.number().is_some_and(f32::is_finite)
        || (is_compound && (tag.bytes() == b"shared" || is_label(tag.into())))
}

fn asks_to_save(tag: &[u8]) -> bool {
    tag == b"save" || tag.starts_with(b"save_")
}

fn is_json(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start().first(), Some(b'{' | b'['))
}

/// The fault of a line that is in another format.
#[cold]
fn foreign(first: Word<'_>, line: &[u8]) -> Fault {
    let has = |byte| line.contains(&byte);
    let guess = if is_json(line) {
        return first.fault("the line looks like JSON; give --json or --dsjson");
    } else if line.starts_with(b"__label__") {
        "it looks like fastText's format: write a numeric label, then ` | ` and the words"
    } else if has(b':') && (has(b' ') || has(b'\t')) && !has(b',') {
        "it looks like libsvm's format: put ` | ` after each label"
    } else if has(b',') || has(b';') || has(b'\t') {
        "it looks like CSV or TSV: `mlkit train` reads tables"
    } else {
        "a line must be `label | features`: mend it or take it out"
    };
    first.fault(format_args!("the line {} has no `|`; {guess}", quoted(line)))
}
