//! Finds longest common subsequences, 64 cells of the usual table at a time.
//!
//! A word holds a column of a strip of that table, with a zero bit where the length grows going
//! down. One addition gives the next column (Crochemore and others, 2001).

use super::{cleared, room};

const STRIP: usize = u64::BITS as usize;

#[derive(Default)]
pub(crate) struct Subsequences {
    /// Where in the strip each symbol is. All zero between strips.
    places: Vec<u64>,
    /// What each column's addition hands to the strip below.
    carries: Vec<bool>,
    columns: Vec<u64>,
}

impl Subsequences {
    /// The most cells in a table that [`mark`](Self::mark) should be asked to keep: 512 MiB.
    pub(crate) const MOST_CELLS: u64 = 1 << 32;

    pub(crate) fn length(&mut self, down: &[u32], across: &[u32], alphabet: usize) -> u64 {
        self.sweep(down, across, alphabet, |_| {})
    }

    /// Marks the places in `down` of one longest subsequence: the one that rouge-score picks.
    pub(crate) fn mark(
        &mut self,
        down: &[u32],
        across: &[u32],
        alphabet: usize,
        marks: &mut [bool],
    ) {
        let mut columns = std::mem::take(&mut self.columns);
        columns.clear();
        let mut left = self.sweep(down, across, alphabet, |column| columns.push(column));
        let (mut row, mut column) = (down.len(), across.len());
        while left > 0 {
            let is_match = down[row - 1] == across[column - 1];
            let bits = columns[(row - 1) / STRIP * across.len() + column - 1];
            let grows_here = bits >> ((row - 1) % STRIP) & 1 == 0;
            marks[row - 1] |= is_match;
            left -= u64::from(is_match);
            row -= usize::from(is_match | !grows_here);
            column -= usize::from(is_match | grows_here);
        }
        self.columns = columns;
    }

    /// Shows each column of each strip to `see`, and gives the length.
    #[inline]
    fn sweep(
        &mut self,
        down: &[u32],
        across: &[u32],
        alphabet: usize,
        mut see: impl FnMut(u64),
    ) -> u64 {
        let places = room(&mut self.places, alphabet);
        let carries = cleared(&mut self.carries, across.len());
        let mut length = 0;
        for strip in down.chunks(STRIP) {
            for (place, &symbol) in strip.iter().enumerate() {
                places[symbol as usize] |= 1 << place;
            }
            let mut column = u64::MAX;
            for (&symbol, carry) in across.iter().zip(carries.iter_mut()) {
                let matches = places[symbol as usize];
                let (sum, overflow) = column.carrying_add(column & matches, *carry);
                (column, *carry) = (sum | (column & !matches), overflow);
                see(column);
            }
            length += u64::from(column.count_zeros());
            strip.iter().for_each(|&symbol| places[symbol as usize] = 0);
        }
        length
    }
}
