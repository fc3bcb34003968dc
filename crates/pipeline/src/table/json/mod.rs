//! JSON Lines. Values become cells as they are written, so a column has the kind it has in CSV.

mod object;

use std::borrow::Cow;

use foldhash::{HashSet, HashSetExt};
use indexmap::IndexSet;

use self::object::Members;
use super::Fault;
use super::blocks::{BLOCK_BYTES, Block, Cutting, line_end};
use super::delimited::{Syntax, as_utf8};
use super::error::excerpt;
use super::file::Rows;
use super::grid::{Faults, GridBuilder};

/// Keys, in the order of their columns.
pub(super) type Keys = IndexSet<String, foldhash::fast::RandomState>;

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
    let mut known = Vec::new();
    while let Some(end) = line_end(text, start) {
        let line = text[start..end].trim_ascii_end();
        if line.len() > limit {
            return Err(start);
        }
        if !line.is_empty() {
            let parsed = as_utf8(line)
                .and_then(|line| object::parse(line, &mut members))
                .and_then(|()| check_keys(&members, &mut known));
            visit(start, parsed.map(|()| &mut members));
        }
        start = end;
    }
    Ok(())
}

/// The rows of a block, with a column for each of `keys`. The error is as in [`for_each_object`].
pub(super) fn rows(block: &Block, keys: &Keys, limit: usize) -> Result<Rows<'static>, usize> {
    let (mut grid, mut offsets, mut faults) =
        (GridBuilder::new(block.padded.len()), Vec::new(), Faults::default());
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

/// Refuses an object with a key twice. `known` holds keys that differ, mostly the very same ones.
fn check_keys<'a>(members: &Members<'a>, known: &mut Vec<Cow<'a, str>>) -> Result<(), Fault> {
    let keys = || members.iter().map(|(key, _)| key);
    if !keys().eq(known.iter()) {
        let mut seen = HashSet::with_capacity(members.len());
        if let Some(twice) = keys().find(|&key| !seen.insert(key)) {
            return Err(Fault::DuplicateKey { key: excerpt(twice.as_bytes()) });
        }
        *known = keys().cloned().collect();
    }
    Ok(())
}
