//! Holds every token's bytes, and joins them by copying.
//!
//! The loop over ids has no branch that depends on what a token is. It gathers the tokens' traits
//! instead, and the few rows that need more are dealt with afterwards.

use std::ops::BitOr;
use std::slice;

use crate::recipe::Piece;
use crate::utf8::{is_continuation, push_lossy, unfinished_len};
use crate::{IGNORE_ID, Id, tidy};

/// The size of a slot. It is copied whole, and the next piece overwrites the surplus.
const STRIDE: usize = 16;
/// How much the check of UTF-8 takes at once. With less, it goes a byte at a time.
const VECTOR: usize = 64;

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
    /// Its piece does not fit in a slot.
    const LONG: Self = Self(32);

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

/// A short piece, or the index of a long one; then the length of that, and the traits.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Slot([u8; STRIDE]);

impl Slot {
    const LONGEST: usize = STRIDE - 2;

    fn new(contents: &[u8], traits: Traits) -> Self {
        let mut slot = [0; STRIDE];
        slot[..contents.len()].copy_from_slice(contents);
        (slot[STRIDE - 2], slot[STRIDE - 1]) = (contents.len() as u8, traits.0);
        Self(slot)
    }

    #[inline]
    fn len(&self) -> usize {
        self.0[STRIDE - 2].into()
    }

    #[inline]
    fn traits(&self) -> Traits {
        Traits(self.0[STRIDE - 1])
    }

    fn index(&self) -> usize {
        usize::from_ne_bytes(std::array::from_fn(|byte| self.0[byte]))
    }
}

/// The piece of each id.
pub(crate) struct Table {
    /// From [`IGNORE_ID`] up. The last stands for all other ids.
    slots: Vec<Slot>,
    long_pieces: Vec<Vec<u8>>,
}

impl Table {
    /// Takes the pieces in the order of their ids.
    pub(crate) fn new<'a, E>(
        pieces: impl Iterator<Item = Result<Option<Piece<'a>>, E>>,
    ) -> Result<Self, E> {
        let foreign = Slot::new(&[], Traits::DROPPED | Traits::FOREIGN);
        let mut slots = vec![foreign; IGNORE_ID.unsigned_abs() as usize];
        let mut long_pieces = Vec::new();
        for piece in pieces {
            let Some(Piece { bytes, is_fallback }) = piece? else {
                slots.push(foreign);
                continue;
            };
            let traits = Traits::PARTIAL.when(str::from_utf8(&bytes).is_err())
                | Traits::FALLBACK.when(is_fallback)
                | Traits::UNTIDY.when(tidy::is_untidy(&bytes));
            if bytes.len() <= Slot::LONGEST {
                slots.push(Slot::new(&bytes, traits));
            } else {
                slots.push(Slot::new(&long_pieces.len().to_ne_bytes(), traits | Traits::LONG));
                long_pieces.push(bytes.into_owned());
            }
        }
        slots.push(foreign);
        Ok(Self { slots, long_pieces })
    }

    /// Makes the id leave no text. One past the vocabulary stays foreign.
    pub(crate) fn drop_id(&mut self, id: i64) {
        let index = self.index(id);
        if index + 1 < self.slots.len() {
            self.slots[index] = Slot::new(&[], Traits::DROPPED);
        }
    }

    #[inline]
    fn index(&self, id: impl Id) -> usize {
        position(id).min(self.slots.len() - 1)
    }

    #[inline]
    pub(crate) fn traits(&self, id: impl Id) -> Traits {
        self.slots[self.index(id)].traits()
    }

    /// Adds the pieces of `ids` to `out`.
    #[inline]
    pub(crate) fn append<I: Id>(&self, ids: &[I], out: &mut Joined) {
        let mut ids = ids.iter();
        loop {
            out.make_room(ids.len() * STRIDE + VECTOR);
            let Some(long) = self.append_short(&mut ids, out) else { return };
            let piece = &self.long_pieces[long.index()];
            out.make_room(piece.len());
            out.bytes[out.len..][..piece.len()].copy_from_slice(piece);
            out.len += piece.len();
        }
    }

    /// Stops at a long piece, and gives its slot. A loop that calls nothing stays in registers.
    #[inline]
    fn append_short<I: Id>(&self, ids: &mut slice::Iter<I>, out: &mut Joined) -> Option<&Slot> {
        let (foreign, slots) = self.slots.split_last()?;
        let (mut end, mut traits, mut long) = (out.len, out.traits, None);
        let room = out.bytes.as_mut_slice();
        for &id in ids {
            let slot = slots.get(position(id)).unwrap_or(foreign);
            traits = traits | slot.traits();
            if slot.traits().has(Traits::LONG) {
                long = Some(slot);
                break;
            }
            room[end..end + STRIDE].copy_from_slice(&slot.0);
            end += slot.len();
        }
        (out.len, out.traits) = (end, traits);
        long
    }
}

/// Where an id's slot is, if it has one.
#[inline]
fn position(id: impl Id) -> usize {
    let id = i64::try_from(id.widen()).unwrap_or(i64::MAX);
    usize::try_from(id.wrapping_sub(IGNORE_ID) as u64).unwrap_or(usize::MAX)
}

/// Whole pieces, end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Joined {
    /// Longer than `len` by at least a vector.
    bytes: Vec<u8>,
    len: usize,
    traits: Traits,
}

impl Joined {
    #[inline]
    fn make_room(&mut self, room: usize) {
        if self.bytes.len() < self.len + room {
            self.bytes.resize(self.len + room, 0);
        }
    }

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

    /// Adds the text to `out` as [`push_lossy`] would, and empties this.
    ///
    /// A model's output breaks characters where it is cut, at its ends. With those set aside, the
    /// rest nearly always passes the quick check.
    pub(crate) fn drain_lossy(&mut self, out: &mut String) {
        let start = self.bytes().iter().take_while(|&&byte| is_continuation(byte)).count();
        let end = self.len - unfinished_len(&self.bytes()[start..]);
        out.extend(std::iter::repeat_n(char::REPLACEMENT_CHARACTER, start));
        self.bytes[end..end + VECTOR].fill(0);
        let len = end - start;
        match simdutf8::basic::from_utf8(&self.bytes[start..][..len.next_multiple_of(VECTOR)]) {
            Ok(padded) => out.push_str(&padded[..len]),
            Err(_) => push_lossy(&self.bytes[start..end], out),
        }
        if end < self.len {
            out.push(char::REPLACEMENT_CHARACTER);
        }
        self.clear();
    }
}
