//! Up to eight bytes of text in one register, for work on names and numbers without a loop.

const EACH_BYTE: u64 = u64::MAX / 0xff;

/// The low bits that hold so many bytes.
const MASKS: [u64; 9] = {
    let (mut masks, mut len) = ([u64::MAX; 9], 0);
    while len < 8 {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

/// Up to eight bytes of text, the first of them lowest.
///
/// ```
/// use mlkit_learner::ShortText;
///
/// let (digits, after) = ShortText::new(b"12.50 and more", 5).without(b'.');
/// assert_eq!((digits.number(), after), (Some(1250), 2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShortText {
    bits: u64,
    len: usize,
}

impl ShortText {
    /// The most bytes that it holds.
    pub const MAX: usize = 8;

    /// The first `len` bytes of `text`, which is read fastest if it has at least eight.
    ///
    /// # Panics
    ///
    /// If `len` is over eight.
    #[inline(always)]
    pub fn new(text: &[u8], len: usize) -> Self {
        let shift_in = |bits: u64, &byte: &u8| (bits << 8) | u64::from(byte);
        let bits = match text.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => text.iter().rfold(0, shift_in),
        };
        Self { bits: bits & MASKS[len], len }
    }

    #[inline(always)]
    pub(super) fn bits(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        self.len
    }

    /// The text less its first `byte`, which is not zero, and how many bytes came after that.
    #[inline(always)]
    pub fn without(self, byte: u8) -> (Self, usize) {
        let differences = self.bits ^ (EACH_BYTE * u64::from(byte));
        let matches = differences.wrapping_sub(EACH_BYTE) & !differences & (EACH_BYTE << 7);
        let before = matches.trailing_zeros() as usize / 8;
        let bits = (self.bits & MASKS[before]) | ((self.bits >> 8) & !MASKS[before]);
        let len = self.len - usize::from(matches != 0);
        (Self { bits, len }, len.saturating_sub(before))
    }

    /// The number that it spells, if it is one or more decimal digits.
    #[inline(always)]
    pub fn number(self) -> Option<u32> {
        // With the last digit in the top byte, the low bytes are leading zeros.
        let digits = (self.bits ^ (EACH_BYTE * 0x30)) << ((64 - 8 * self.len) % 64);
        if (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE << 7) != 0 {
            return None;
        }
        let pairs = (digits.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
        Some((fours.wrapping_mul((10_000 << 32) + 1) >> 32) as u32)
    }
}
