//! An order of pairs in which neighbours are alike on both sides.

use mlkit_collate::Size;

/// How much taller than wide a batch may be among the sizes. Padding is flat from 2 to 4.
const ASPECT: usize = 3;

/// Reorders `rows`, which are sorted by size, for less padding. `per_batch` gives about how many
/// rows of a size make a batch.
///
/// Where a source length is too rare to fill batches, they would span all its target lengths. So
/// neighbouring source lengths are merged into a strip that is sorted by target, and strips run up
/// and down in turn. That halves the padding of a window.
pub(crate) fn sort_in_strips(
    rows: &mut [usize],
    sizes: &[Size],
    per_batch: impl Fn(Size) -> usize,
) {
    let (mut start, mut is_falling) = (0, false);
    let (mut shortest, mut longest) = (usize::MAX, 0);
    for last in 0..rows.len() {
        let size = sizes[rows[last]];
        (shortest, longest) = (shortest.min(size.target), longest.max(size.target));
        let next = rows.get(last + 1).map(|&row| sizes[row].source);
        if next == Some(size.source) {
            continue;
        }
        let strip = &mut rows[start..=last];
        let width = size.source - sizes[strip[0]].source + 1;
        let height = (longest - shortest).saturating_mul(per_batch(size)) / strip.len();
        if next.is_none() || height <= ASPECT * width {
            strip.sort_by_key(|&row| sizes[row].target);
            if is_falling {
                strip.reverse();
            }
            (start, is_falling, shortest, longest) = (last + 1, !is_falling, usize::MAX, 0);
        }
    }
}
