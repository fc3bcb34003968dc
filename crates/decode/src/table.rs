//! Holds every token's bytes, and joins them by copying.
//!
//! The loop over ids has no branch that depends on what a token is. It gathers the tokens' traits
//! instead, and the few rows that need more are dealt with afterwards.

use std::ops::{BitOr, Range};

use crate::recipe::Piece;
use crate::{IGNORE_ID, Id, tidy};

/// A piece is copied as this many bytes, of which the next piece overwrites the surplus.
const STRIDE: usize = 32;

/// What is notable of a token, or of any token of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traits(u8);

impl Traits {
    /// It is left out, and so is not the first token either.
    pub(crate) const DROPPED: Self = Self(1);
    /// It is no id of the vocabulary.
    pub(crate) const FOREIGN: Self = Self(2);
    /// Its bytes are not UTF-8 by themselves.
    const PARTIAL: Self = Self(4);
    pub(crate) const FALLBACK: Self = Self(8);
    pub(crate) const UNTIDY: Self = Self(16);

    #[inline]
    pub(crate) fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    fn when(self, applies: bool) -> Self {
        if applies { self } else { Self::default() }
    }
}

impl BitOr for Traits {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy)]
struct Slot {
    start: u32,
    len: u16,
    traits: Traits,
}

impl Slot {
    const FOREIGN: Self = Self::empty(Traits(Traits::DROPPED.0 | Traits::FOREIGN.0));

    const fn empty(traits: Traits) -> Self {
        Self { start: 0, len: 0, traits }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }
}

/// The piece of each id.
pub(crate) struct Table {
    /// From [`IGNORE_ID`] up. The last stands for all other ids.
    slots: Vec<Slot>,
    /// The pieces end to end, and a stride of padding.
    bytes: Vec<u8>,
}

impl Table {
    /// Takes the pieces in the order of their ids.
    pub(crate) fn new(
        pieces: impl Iterator<Item = tokenizers::Result<Option<Piece>>>,
    ) -> tokenizers::Result<Self> {
        let mut slots = vec![Slot::FOREIGN; IGNORE_ID.unsigned_abs() as usize];
        let mut bytes = Vec::new();
        for piece in pieces {
            let Some(piece) = piece? else {
                slots.push(Slot::FOREIGN);
                continue;
            };
            let traits = Traits::PARTIAL.when(str::from_utf8(&piece.bytes).is_err())
                | Traits::FALLBACK.when(piece.is_fallback)
                | Traits::UNTIDY.when(tidy::is_untidy(&piece.bytes));
            let len = piece.bytes.len().try_into().map_err(|_| "a token is over 65,535 bytes")?;
            slots.push(Slot { start: bytes.len().try_into()?, len, traits });
            bytes.extend(piece.bytes);
        }
        slots.push(Slot::FOREIGN);
        bytes.extend([0; STRIDE]);
        Ok(Self { slots, bytes })
    }

    /// Makes the id leave no text. One past the vocabulary stays foreign.
    pub(crate) fn drop_id(&mut self, id: i64) {
        let index = self.index(id);
        if index + 1 < self.slots.len() {
            self.slots[index] = Slot::empty(Traits::DROPPED);
        }
    }

    #[inline]
    fn index(&self, id: impl Id) -> usize {
        let id = i64::try_from(id.widen()).unwrap_or(i64::MAX);
        (id.wrapping_sub(IGNORE_ID) as u64).min(self.slots.len() as u64 - 1) as usize
    }

    #[inline]
    pub(crate) fn traits(&self, id: impl Id) -> Traits {
        self.slots[self.index(id)].traits
    }

    /// Adds the pieces of `ids` to `out`.
    #[inline]
    pub(crate) fn append<I: Id>(&self, ids: &[I], out: &mut Joined) {
        let (mut end, mut traits) = (out.len, out.traits);
        let mut room = out.bytes.as_mut_slice();
        for &id in ids {
            let slot = self.slots[self.index(id)];
            let piece = slot.range();
            match room.get_mut(end..end + STRIDE) {
                Some(room) if slot.len as usize <= STRIDE => {
                    room.copy_from_slice(&self.bytes[piece.start..piece.start + STRIDE]);
                }
                _ => room = write_at(&mut out.bytes, end, &self.bytes[piece]),
            }
            end += slot.len as usize;
            traits = traits | slot.traits;
        }
        (out.len, out.traits) = (end, traits);
    }
}

#[cold]
fn write_at<'a>(bytes: &'a mut Vec<u8>, start: usize, piece: &[u8]) -> &'a mut [u8] {
    let end = start + piece.len();
    if bytes.len() < end + STRIDE {
        bytes.resize(2 * (end + STRIDE), 0);
    }
    bytes[start..end].copy_from_slice(piece);
    bytes
}

/// Whole pieces, end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Joined {
    /// Longer than `len`, to leave room for a stride.
    bytes: Vec<u8>,
    len: usize,
    traits: Traits,
}

impl Joined {
    #[inline]
    pub(crate) fn clear(&mut self) {
        (self.len, self.traits) = (0, Traits::default());
    }

    #[inline]
    pub(crate) fn traits(&self) -> Traits {
        self.traits
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// The text, if every piece is text by itself.
    #[inline]
    #[allow(unsafe_code, reason = "checking a short row again takes longer than copying it")]
    pub(crate) fn plain_text(&self) -> Option<&str> {
        // SAFETY: only `Table::append` adds to `bytes()`. It adds whole pieces with their traits, and
        // `Table::new` marks each piece that is not UTF-8. UTF-8 joined to UTF-8 is UTF-8.
        (!self.traits.has(Traits::PARTIAL))
            .then(|| unsafe { str::from_utf8_unchecked(self.bytes()) })
    }
}
