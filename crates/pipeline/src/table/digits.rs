//! Reads the commonest numbers eight digits at a time, straight from a block's text.

/// A cell's first bytes, and whatever follows them.
pub(super) type Window = [u8; 32];

/// Each of a word's bytes is one.
const EACH: u64 = 0x0101_0101_0101_0101;

/// Up to so many digits are exact in an `f64`, so that one division rounds correctly.
const EXACT_DIGITS: usize = 15;

const POWERS_OF_TEN: [u64; 9] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The value of a cell of `length` bytes such as `7`, `-12` or `0.25`, and NaN for an empty one.
/// Other cells give nothing, numbers though they may be.
#[inline(always)]
pub(super) fn short_number(cell: &Window, length: usize, decimal_mark: Option<u8>) -> Option<f64> {
    // Lengths and gaps follow no pattern, so whole numbers are read with no branch on either.
    let (value, are_digits) = digits(cell, 0, length);
    if are_digits & !is_zero_led(cell[0], length) {
        let missing = u64::from(length == 0).wrapping_neg() & f64::NAN.to_bits();
        return Some(f64::from_bits(f64::from(value).to_bits() | missing));
    }
    let sign = usize::from(cell[0] == b'-');
    let whole_length = (non_digits(word(cell, sign)).trailing_zeros() / 8) as usize;
    let mark_at = sign + whole_length;
    let decimals = length.saturating_sub(mark_at + 1);
    let (whole, _) = digits(cell, sign, whole_length);
    let (fraction, are_digits) = digits(cell, mark_at + 1, decimals);
    let is_plain = are_digits
        & (whole_length > 0)
        & !is_zero_led(cell[sign], whole_length)
        & (whole_length + decimals <= EXACT_DIGITS)
        & ((mark_at == length) | ((decimals > 0) & (Some(cell[mark_at]) == decimal_mark)));
    is_plain.then(|| {
        let scale = POWERS_OF_TEN[decimals];
        let size =
            (u64::from(whole) * scale + u64::from(fraction)) as i64 as f64 / scale as i64 as f64;
        f64::from_bits(size.to_bits() | (sign as u64) << 63)
    })
}

#[inline(always)]
fn is_zero_led(first: u8, length: usize) -> bool {
    (first == b'0') & (length > 1)
}

/// Eight bytes, in which each digit has become its value.
#[inline(always)]
fn word(cell: &Window, at: usize) -> u64 {
    let bytes = cell[at..at + 8].try_into().expect("the range has eight bytes");
    u64::from_le_bytes(bytes) ^ (EACH * u64::from(b'0'))
}

/// Sets the top bit of the first byte that is above nine, and of none before it.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word.wrapping_add(EACH * 0x76) | word) & (EACH * 0x80)
}

/// The value of `count` bytes, and whether they are digits and no more than eight.
#[inline(always)]
fn digits(cell: &Window, at: usize, count: usize) -> (u32, bool) {
    let ones = word(cell, at).unbounded_shl(64u32.wrapping_sub((count as u32).wrapping_mul(8)));
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let value = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
    (value as u32, (non_digits(ones) == 0) & (count <= 8))
}
