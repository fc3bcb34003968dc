//! JSON Lines. Values become cells as they are written, so a column has the kind it has in CSV.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexSet;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Fault;
use super::blocks::{BLOCK_BYTES, Block, Cutting, line_end};
use super::delimited::{Syntax, as_utf8};
use super::file::Rows;
use super::grid::{Faults, GridBuilder};

/// Keys, in the order of their columns.
pub(super) type Keys = IndexSet<String, foldhash::fast::RandomState>;

/// The members of one object: each key with the text of its value.
pub(super) type Members<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// Short lines can stand for wide rows, so blocks shrink as the count of columns grows.
pub(super) fn cutting(columns: usize) -> Cutting {
    let block_bytes = (BLOCK_BYTES * 256 / columns.max(1)).clamp(1 << 10, BLOCK_BYTES);
    Cutting { syntax: Syntax::LINES, start: 0, first_line: 1, block_bytes }
}

/// Calls `visit` with the offset and the members of each line that is not blank. The error is the
/// offset of a line that is longer than `limit`.
pub(super) fn for_each_object<'a>(
    block: &'a Block,
    limit: usize,
    mut visit: impl FnMut(usize, Result<&mut Members<'a>, Fault>),
) -> Result<(), usize> {
    let (text, mut start, mut members) = (block.text(), 0, Members::new());
    while let Some(end) = line_end(text, start) {
        let line = text[start..end].trim_ascii_end();
        if line.len() > limit {
            return Err(start);
        }
        if !line.is_empty() {
            let parsed = as_utf8(line).and_then(|line| parse(line, &mut members));
            visit(start, parsed.map(|()| &mut members));
        }
        start = end;
    }
    Ok(())
}

/// The rows of a block, with a column for each of `keys`. The error is as in [`for_each_object`].
pub(super) fn rows(block: &Block, keys: &Keys, limit: usize) -> Result<Rows<'static>, usize> {
    let (mut grid, mut offsets, mut faults) = (GridBuilder::new(), Vec::new(), Faults::default());
    let mut cells = vec![Cow::Borrowed(""); keys.len()];
    for_each_object(block, limit, |offset, members| {
        cells.fill(Cow::Borrowed(""));
        match members {
            Ok(members) => {
                let mut next = 0;
                for (key, value) in members.drain(..) {
                    if let Some(column) = position(keys, &key, next) {
                        (cells[column], next) = (value, column + 1);
                    }
                }
            }
            Err(fault) => faults.add(offsets.len(), || fault),
        }
        grid.push_row(cells.iter().map(|cell| &**cell));
        offsets.push(offset);
    })?;
    Ok(Rows { grid: grid.finish(), offsets, faults })
}

/// Finds a key, with no hashing if it is the `likely` one.
pub(super) fn position(keys: &Keys, key: &str, likely: usize) -> Option<usize> {
    let is_likely = keys.get_index(likely).is_some_and(|other| other == key);
    if is_likely { Some(likely) } else { keys.get_index_of(key) }
}

fn parse<'a>(line: &'a str, members: &mut Members<'a>) -> Result<(), Fault> {
    let Err(error) = parse_strictly(line, members) else { return Ok(()) };
    let (mended, mut lenient) = (quote_non_finite(line), Members::new());
    if parse_strictly(&mended, &mut lenient).is_err() {
        let reason = error.to_string().replace(" at line 1 column ", " at byte ");
        return Err(Fault::Json { reason: super::error::excerpt(reason.as_bytes()) });
    }
    let owned = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
    *members = lenient.into_iter().map(|(key, value)| (owned(key), owned(value))).collect();
    Ok(())
}

fn parse_strictly<'a>(line: &'a str, members: &mut Members<'a>) -> serde_json::Result<()> {
    members.clear();
    let mut parser = serde_json::Deserializer::from_str(line);
    parser.deserialize_map(Object(members))?;
    parser.end()
}

/// Mends the `NaN` and `Infinity` that Python writes and JSON lacks.
fn quote_non_finite(mut rest: &str) -> String {
    const WORDS: [(&str, &str); 3] =
        [("NaN", "null"), ("Infinity", "\"inf\""), ("-Infinity", "\"-inf\"")];
    let (mut mended, mut in_string, mut escaped) = (String::new(), false, false);
    while let Some(next) = rest.chars().next() {
        if !in_string && let Some((word, json)) = WORDS.iter().find(|it| rest.starts_with(it.0)) {
            mended.push_str(json);
            rest = &rest[word.len()..];
            continue;
        }
        in_string ^= next == '"' && !escaped;
        escaped = next == '\\' && !escaped;
        mended.push(next);
        rest = &rest[next.len_utf8()..];
    }
    mended
}

struct Object<'m, 'a>(&'m mut Members<'a>);

impl<'a> Visitor<'a> for Object<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`{`")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let text = |raw| cell(raw).map_err(|_| serde::de::Error::custom("a broken \\u escape"));
            self.0.push((text(key)?, text(value)?));
        }
        Ok(())
    }
}

/// A string's content, nothing for `null`, and any other value as it is written.
fn cell(value: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    let json = value.get();
    Ok(match json.as_bytes() {
        b"null" => "".into(),
        [b'"', inner @ .., _] if inner.contains(&b'\\') => {
            serde_json::from_str::<String>(json)?.into()
        }
        [b'"', ..] => json[1..json.len() - 1].into(),
        _ => json.into(),
    })
}
