//! Turns one column of a grid into an Arrow array.

use arrow_array::{Float64Array, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

use super::grid::Grid;
use super::number::{Notation, Reading};
use crate::Result;

/// Reads a column as numbers. `doubtful` is asked for the value of each cell that is neither a
/// number nor missing, given its row, reading and text.
pub(super) fn numbers(
    grid: &Grid<'_>,
    column: usize,
    notation: Notation,
    mut doubtful: impl FnMut(usize, Reading, &[u8]) -> Option<f64>,
) -> Float64Array {
    let (mark, mut values) = (notation.sure_mark(), vec![0.0; grid.rows.len()]);
    for (row, (span, value)) in grid.spans(column).zip(&mut values).enumerate() {
        *value = grid.short_number(&span, mark).unwrap_or_else(|| {
            let cell = grid.value(span);
            match notation.read(&cell) {
                Reading::Number(number) => number,
                Reading::Missing => f64::NAN,
                other => doubtful(row, other, &cell).unwrap_or(f64::NAN),
            }
        });
    }
    let nulls = nulls(values.len(), |row| !values[row].is_nan());
    Float64Array::new(values.into(), nulls)
}

/// Reads a column as text, gathering it in `scratch`.
pub(super) fn texts(grid: &Grid<'_>, column: usize, scratch: &mut Vec<u8>) -> Result<StringArray> {
    let mut offsets = vec![0; grid.rows.len() + 1];
    let mut end = 0;
    for (span, offset) in grid.spans(column).zip(&mut offsets[1..]) {
        let inner = grid.inside_quotes(&span);
        let (window, length) = (grid.window(inner.start), inner.end - inner.start);
        if scratch.len() < end + length + window.len() {
            scratch.resize(2 * (end + length + window.len()), 0);
        }
        // Blanks and the quote are the lowest characters.
        let is_bare = (window[0] > b'"') & (window[length.wrapping_sub(1) % window.len()] > b' ');
        if (length <= window.len()) & (is_bare | (length == 0)) {
            // A move of fixed size is quicker than one of the right size.
            scratch[end..end + window.len()].copy_from_slice(window);
            end += length;
        } else {
            let value = grid.value(span);
            scratch[end..end + value.len()].copy_from_slice(&value);
            end += value.len();
        }
        *offset = end as i32;
    }
    let nulls = nulls(grid.rows.len(), |row| offsets[row] != offsets[row + 1]);
    let (offsets, bytes) = (OffsetBuffer::new(offsets.into()), scratch[..end].to_vec());
    Ok(StringArray::try_new(offsets, bytes.into(), nulls)?)
}

fn nulls(rows: usize, is_present: impl FnMut(usize) -> bool) -> Option<NullBuffer> {
    let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows, is_present));
    (nulls.null_count() > 0).then_some(nulls)
}
