//! Many token sequences in one flat store.

use std::hint::black_box;
use std::mem;

use memmap2::Mmap;

use crate::tokens::Ids;
use crate::{Error, Result, Tokens};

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
    Narrow(Vec<u16>),
    Wide(Vec<u32>),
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

    /// Checks that `target` has a sequence for each of these.
    ///
    /// # Errors
    ///
    /// If the two differ in number.
    pub fn ensure_aligned(&self, target: &Self) -> Result<()> {
        if self.len() == target.len() {
            return Ok(());
        }
        Err(Error::UnequalSides {
            source_name: self.origin.as_deref().unwrap_or("the source").to_owned(),
            source_len: self.len(),
            target_name: target.origin.as_deref().unwrap_or("the target").to_owned(),
            target_len: target.len(),
        })
    }

    /// The length of each sequence.
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> {
        self.bounds.windows(2).map(|bounds| bounds[1] - bounds[0])
    }

    /// The sequences in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Tokens<'_>> {
        (0..self.len()).map(|index| self.at(index))
    }

    /// The sequence at `index`.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[inline]
    pub fn at(&self, index: usize) -> Tokens<'_> {
        Tokens::new(self.ids().slice(self.bounds[index], self.bounds[index + 1]))
    }

    /// Brings these sequences into the processor's cache, ahead of collating them.
    ///
    /// A batch's rows lie far apart. In a loop as tight as this, the waits for them overlap.
    ///
    /// # Panics
    ///
    /// If an index is out of range.
    pub fn warm(&self, indices: &[usize]) {
        let spans: Vec<_> =
            indices.iter().map(|&at| (self.bounds[at], self.bounds[at + 1])).collect();
        black_box(match self.ids() {
            Ids::Narrow(ids) => touch(ids, &spans),
            Ids::Wide(ids) => touch(ids, &spans),
        });
    }

    #[inline(always)]
    fn ids(&self) -> Ids<'_> {
        match &self.store {
            Store::Narrow(ids) => Ids::Narrow(ids),
            Store::Wide(ids) => Ids::Wide(ids),
            Store::MappedNarrow(bytes) => Ids::Narrow(bytemuck::cast_slice(bytes)),
            Store::MappedWide(bytes) => Ids::Wide(bytemuck::cast_slice(bytes)),
        }
    }
}

/// Reads three places of each span. That is every cache line of most sentences.
fn touch<T: Copy + Into<u32>>(ids: &[T], spans: &[(usize, usize)]) -> u32 {
    let places = |&(start, end): &(usize, usize)| [start, start.midpoint(end), end.wrapping_sub(1)];
    spans.iter().flat_map(places).filter_map(|at| ids.get(at)).fold(0, |all, &id| all | id.into())
}

impl<T: AsRef<[u32]>> FromIterator<T> for Sequences {
    fn from_iter<I: IntoIterator<Item = T>>(sequences: I) -> Self {
        let mut builder = SequencesBuilder::default();
        sequences.into_iter().for_each(|sequence| builder.push(sequence.as_ref()));
        builder.build()
    }
}

/// Gathers [`Sequences`] in memory, in two bytes an id until one needs four.
#[derive(Clone, Debug)]
pub struct SequencesBuilder {
    /// At most one of the two has ids.
    narrow: Vec<u16>,
    wide: Vec<u32>,
    bounds: Vec<usize>,
}

impl Default for SequencesBuilder {
    fn default() -> Self {
        Self { narrow: Vec::new(), wide: Vec::new(), bounds: vec![0] }
    }
}

impl SequencesBuilder {
    /// Adds a sequence at the end.
    #[inline]
    pub fn push(&mut self, ids: &[u32]) {
        if self.wide.is_empty() && ids.iter().fold(0, |all, id| all | id) <= u16::MAX.into() {
            self.narrow.extend(ids.iter().map(|&id| id as u16));
        } else {
            self.widened().extend_from_slice(ids);
        }
        self.bounds.push(self.num_tokens());
    }

    /// Adds all the sequences of `other` at the end.
    pub fn append(&mut self, other: &Self) {
        let start = self.num_tokens();
        self.bounds.extend(other.bounds[1..].iter().map(|end| start + end));
        if self.wide.is_empty() && other.wide.is_empty() {
            self.narrow.extend_from_slice(&other.narrow);
        } else {
            self.widened().extend(other.narrow.iter().copied().map(u32::from));
            self.wide.extend_from_slice(&other.wide);
        }
    }

    #[inline]
    fn widened(&mut self) -> &mut Vec<u32> {
        if self.wide.is_empty() {
            self.wide.extend(mem::take(&mut self.narrow).into_iter().map(u32::from));
        }
        &mut self.wide
    }

    /// The number of tokens so far.
    pub fn num_tokens(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    /// The sequences.
    pub fn build(self) -> Sequences {
        let Self { narrow, wide, bounds } = self;
        let store = if wide.is_empty() { Store::Narrow(narrow) } else { Store::Wide(wide) };
        Sequences { origin: None, store, bounds }
    }
}
