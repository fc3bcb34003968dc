//! One sequence of token ids, borrowed from wherever it is stored.

/// A borrowed sequence of token ids. Adding or dropping a token at either end copies nothing.
///
/// ```
/// # use mlkit_collate::Tokens;
/// let tokens = Tokens::from(&[7, 8, 9, 2]);
/// assert_eq!(tokens.to_vec(), [7, 8, 9, 2]);
/// assert_eq!((tokens.len(), tokens.last()), (4, Some(2)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tokens<'a> {
    prefix: Option<u32>,
    body: Ids<'a>,
    suffix: Option<u32>,
}

/// Ids in the width that they are stored in.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ids<'a> {
    Narrow(&'a [u16]),
    Wide(&'a [u32]),
}

impl Ids<'_> {
    #[inline]
    fn len(self) -> usize {
        match self {
            Self::Narrow(ids) => ids.len(),
            Self::Wide(ids) => ids.len(),
        }
    }

    #[inline]
    fn at(self, position: usize) -> u32 {
        match self {
            Self::Narrow(ids) => ids[position].into(),
            Self::Wide(ids) => ids[position],
        }
    }

    #[inline]
    pub(crate) fn slice(self, start: usize, end: usize) -> Self {
        match self {
            Self::Narrow(ids) => Self::Narrow(&ids[start..end]),
            Self::Wide(ids) => Self::Wide(&ids[start..end]),
        }
    }
}

impl<'a> Tokens<'a> {
    #[inline]
    pub(crate) fn new(body: Ids<'a>) -> Self {
        Self { prefix: None, body, suffix: None }
    }

    /// The number of tokens.
    #[inline]
    pub fn len(&self) -> usize {
        usize::from(self.prefix.is_some()) + self.body.len() + usize::from(self.suffix.is_some())
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The ids in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u32> + use<'a> {
        let body = self.body;
        let middle = (0..body.len()).map(move |position| body.at(position));
        self.prefix.into_iter().chain(middle).chain(self.suffix)
    }

    /// The last id.
    pub fn last(&self) -> Option<u32> {
        self.iter().next_back()
    }

    /// A copy of the ids.
    pub fn to_vec(&self) -> Vec<u32> {
        self.iter().collect()
    }

    pub(crate) fn starting_with(self, id: u32) -> Self {
        if self.iter().next() == Some(id) { self } else { Self { prefix: Some(id), ..self } }
    }

    pub(crate) fn ending_with(self, id: u32) -> Self {
        if self.last() == Some(id) { self } else { Self { suffix: Some(id), ..self } }
    }

    pub(crate) fn not_ending_with(self, id: u32) -> Self {
        if self.last() == Some(id) { self.head(self.len() - 1) } else { self }
    }

    /// The first `len` tokens.
    pub(crate) fn head(self, len: usize) -> Self {
        if len >= self.len() {
            return self;
        }
        let prefix = self.prefix.filter(|_| len > 0);
        Self { prefix, body: self.body.slice(0, len - usize::from(prefix.is_some())), suffix: None }
    }

    /// At most `len` tokens, of which the last is kept.
    pub(crate) fn shortened(self, len: usize) -> Self {
        if len == 0 || len >= self.len() {
            return self.head(len);
        }
        Self { suffix: self.last(), ..self.head(len - 1) }
    }

    /// Writes the ids into `cells`, which has their length.
    #[inline]
    pub(crate) fn write(&self, cells: &mut [i64]) {
        self.write_and_find(cells, 0);
    }

    /// Writes the ids, and says whether one of them is `sought`.
    #[inline]
    pub(crate) fn write_and_find(&self, cells: &mut [i64], sought: u32) -> bool {
        if let Some(id) = self.prefix {
            cells[0] = id.into();
        }
        if let Some(id) = self.suffix {
            cells[cells.len() - 1] = id.into();
        }
        let middle = &mut cells[usize::from(self.prefix.is_some())..];
        let in_body = match self.body {
            Ids::Narrow(ids) => widen(ids, middle, sought),
            Ids::Wide(ids) => widen(ids, middle, sought),
        };
        in_body || self.prefix == Some(sought) || self.suffix == Some(sought)
    }
}

/// Has no early exit, so that copying and searching are one vectorised sweep.
#[inline]
fn widen<T: Copy + Into<u32>>(ids: &[T], cells: &mut [i64], sought: u32) -> bool {
    let mut found = false;
    for (cell, &id) in cells.iter_mut().zip(ids) {
        let id: u32 = id.into();
        *cell = id.into();
        found |= id == sought;
    }
    found
}

impl<'a, T: AsRef<[u32]> + ?Sized> From<&'a T> for Tokens<'a> {
    fn from(ids: &'a T) -> Self {
        Self::new(Ids::Wide(ids.as_ref()))
    }
}
