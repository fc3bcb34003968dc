//! Splits texts at spaces, and gives each word a symbol.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::{Numbering, Sequences, room};

/// A word shorter than this is its own key.
const KEY_BYTES: usize = 8;

/// The texts of one segment.
#[derive(Default)]
pub(crate) struct Words {
    /// Each text is followed by a space.
    text: Vec<u8>,
    text_ends: Vec<usize>,
    /// Where each word starts and ends.
    edges: Vec<u32>,
    numbering: Numbering,
    sequences: Sequences,
}

impl Words {
    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.text_ends.clear();
    }

    /// Adds a text, which `write` appends with spaces between its words.
    #[inline]
    pub(crate) fn push<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let result = write(&mut self.text);
        self.text.push(b' ');
        self.text_ends.push(self.text.len());
        result
    }

    /// A sequence for each text.
    pub(crate) fn number(&mut self) -> &Sequences {
        let Self { text, text_ends, edges, numbering, sequences } = self;
        sequences.clear();
        let (edges, mut found, mut start) = (room(edges, text.len() + 1), 0, 0);
        for &end in text_ends.iter() {
            found += find_edges(&text[start..end], start, &mut edges[found..]);
            sequences.ends.push(found / 2);
            start = end;
        }

        text.extend([b' '; KEY_BYTES]);
        let words: &[[u32; 2]] = edges[..found].as_chunks().0;
        let spelling = |&[start, end]: &[u32; 2]| &text[start as usize..end as usize];
        let mut table = numbering.start(words.len());
        sequences.symbols.extend(words.iter().map(|word @ &[start, end]| {
            let len = (end - start) as usize;
            match text[start as usize..].first_chunk() {
                // The length tells a word from the same with a zero byte at its end.
                Some(&bytes) if len < KEY_BYTES => {
                    table.number(u64::from_le_bytes(bytes) << (64 - 8 * len) | len as u64)
                }
                _ => table
                    .number_by(FixedState::default().hash_one(spelling(word)) << 3, |known| {
                        known == 0 || spelling(&words[known as usize - 1]) == spelling(word)
                    }),
            }
        }));
        sequences
    }
}

/// Writes the places where spaces give way to a word or a word to spaces, and says how many there are.
#[inline]
fn find_edges(text: &[u8], offset: usize, edges: &mut [u32]) -> usize {
    let (mut found, mut was_space) = (0, true);
    for (&byte, at) in text.iter().zip(offset as u32..) {
        edges[found] = at;
        found += usize::from((byte == b' ') != was_space);
        was_space = byte == b' ';
    }
    found
}
