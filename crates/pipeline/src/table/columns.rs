//! Turns one column of a grid into an Arrow array.

use arrow_array::{Float64Array, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

use super::grid::Grid;
use super::number::{Notation, Reading, short_integer};
use crate::Result;

/// Text up to this long is copied with one move of fixed size.
const SHORT: usize = 16;

/// Reads a column as numbers. `doubtful` is asked for the value of each cell that is neither a
/// number nor missing, given its row, reading and text.
pub(super) fn numbers(
    grid: &Grid<'_>,
    column: usize,
    notation: Notation,
    mut doubtful: impl FnMut(usize, Reading, &[u8]) -> Option<f64>,
) -> Float64Array {
    let mut values = vec![0.0; grid.rows.len()];
    for (row, (span, value)) in grid.spans(column).zip(&mut values).enumerate() {
        *value = if let Some(integer) = short_integer(grid.word(span.start), span.len()) {
            let missing = u64::from(span.is_empty()).wrapping_neg() & f64::NAN.to_bits();
            f64::from_bits(f64::from(integer).to_bits() | missing)
        } else {
            let cell = grid.value(span);
            match notation.read(&cell) {
                Reading::Number(number) => number,
                Reading::Missing => f64::NAN,
                other => doubtful(row, other, &cell).unwrap_or(f64::NAN),
            }
        };
    }
    let nulls = nulls(values.len(), |row| !values[row].is_nan());
    Float64Array::new(values.into(), nulls)
}

/// Reads a column as text.
pub(super) fn texts(grid: &Grid<'_>, column: usize) -> Result<StringArray> {
    let text = &*grid.text;
    let size: usize = grid.spans(column).map(|span| span.len()).sum();
    let mut bytes = vec![0; size + SHORT];
    let mut offsets = vec![0; grid.rows.len() + 1];
    let mut end = 0;
    for (span, offset) in grid.spans(column).zip(&mut offsets[1..]) {
        let (length, short) = (span.len(), &text[span.start..span.start + SHORT]);
        // Blanks and the quote are the lowest characters.
        let is_bare = (short[0] > b'"') & (short[length.wrapping_sub(1) % SHORT] > b' ');
        if (length <= SHORT) & (is_bare | (length == 0)) {
            bytes[end..end + SHORT].copy_from_slice(short);
            end += length;
        } else {
            let value = grid.value(span);
            bytes[end..end + value.len()].copy_from_slice(&value);
            end += value.len();
        }
        *offset = end as i32;
    }
    bytes.truncate(end);
    let nulls = nulls(grid.rows.len(), |row| offsets[row] != offsets[row + 1]);
    Ok(StringArray::try_new(OffsetBuffer::new(offsets.into()), bytes.into(), nulls)?)
}

fn nulls(rows: usize, is_present: impl FnMut(usize) -> bool) -> Option<NullBuffer> {
    let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows, is_present));
    (nulls.null_count() > 0).then_some(nulls)
}
