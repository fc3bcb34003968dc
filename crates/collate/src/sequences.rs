//! Many token sequences in one flat store.

use memmap2::Mmap;

use crate::Tokens;
use crate::tokens::Ids;

/// Token sequences, end to end in memory or in a memory-mapped file.
///
/// ```
/// # use mlkit_collate::Sequences;
/// let sequences: Sequences = [vec![5, 6, 2], vec![7, 2]].into_iter().collect();
/// assert_eq!(sequences.get(1).unwrap().to_vec(), [7, 2]);
/// assert_eq!((sequences.len(), sequences.num_tokens()), (2, 5));
/// ```
#[derive(Debug)]
pub struct Sequences {
    /// The file that they came from, for messages.
    pub(crate) origin: Option<String>,
    pub(crate) store: Store,
    /// Where each sequence starts, in tokens, and then where the last ends.
    pub(crate) bounds: Vec<usize>,
}

#[derive(Debug)]
pub(crate) enum Store {
    Memory(Vec<u32>),
    MappedNarrow(Mmap),
    MappedWide(Mmap),
}

impl Sequences {
    /// The number of sequences.
    #[inline]
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of tokens in all sequences.
    pub fn num_tokens(&self) -> usize {
        self.bounds[self.len()]
    }

    /// The sequence at `index`, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Tokens<'_>> {
        (index < self.len()).then(|| self.at(index))
    }

    /// The sequences in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Tokens<'_>> {
        (0..self.len()).map(|index| self.at(index))
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> Tokens<'_> {
        let ids = match &self.store {
            Store::Memory(ids) => Ids::Wide(ids),
            Store::MappedNarrow(bytes) => Ids::Narrow(bytemuck::cast_slice(bytes)),
            Store::MappedWide(bytes) => Ids::Wide(bytemuck::cast_slice(bytes)),
        };
        Tokens::new(ids.slice(self.bounds[index], self.bounds[index + 1]))
    }
}

impl<T: AsRef<[u32]>> FromIterator<T> for Sequences {
    fn from_iter<I: IntoIterator<Item = T>>(sequences: I) -> Self {
        let (mut ids, mut bounds) = (Vec::new(), vec![0]);
        for sequence in sequences {
            ids.extend_from_slice(sequence.as_ref());
            bounds.push(ids.len());
        }
        Self { origin: None, store: Store::Memory(ids), bounds }
    }
}
