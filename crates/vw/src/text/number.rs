//! Reads decimal numbers.

use std::ops::Range;

use mlkit_learner::leading_word;

const EACH_BYTE: u64 = u64::MAX / 0xff;
const POWERS_OF_TEN: [f32; 9] = [1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1e0, 1e0];

/// The number that `span` of `text` spells, correctly rounded.
#[inline(always)]
pub(super) fn parse(text: &[u8], span: Range<usize>) -> Option<f32> {
    let minus = usize::from(text.get(span.start) == Some(&b'-'));
    let start = span.start + minus;
    match short_decimal(leading_word(text, start), span.end.wrapping_sub(start)) {
        Some(magnitude) => Some(f32::from_bits(magnitude.to_bits() | (minus as u32) << 31)),
        None => any_number(&text[span]),
    }
}

/// The first `len` bytes of `word`, if they are digits with at most one point. Up to seven digits
/// and a power of ten are both exact, so their quotient is rounded only once.
#[inline(always)]
fn short_decimal(word: u64, len: usize) -> Option<f32> {
    if !(1..=8).contains(&len) {
        return None;
    }
    // With the last digit in the top byte, the low bytes are leading zeros.
    let bytes = (word ^ (EACH_BYTE * 0x30)) << (64 - 8 * len);
    let others = ((bytes | bytes.wrapping_add(EACH_BYTE * 0x76)) >> 7) & EACH_BYTE;
    let point = others * u64::from(b'.' ^ 0x30);
    let is_one_point = (others & others.wrapping_sub(1) == 0) & (bytes & (others * 0xff) == point);
    if !is_one_point | ((len == 1) & (others != 0)) {
        return None;
    }
    let before_point = bytes & others.saturating_sub(1);
    let digits = (bytes ^ point ^ before_point) | (before_point << 8);
    let pairs = (digits.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    let whole = (fours.wrapping_mul((10_000 << 32) + 1) >> 32) as i32;
    Some(whole as f32 / POWERS_OF_TEN[others.trailing_zeros() as usize / 8])
}

#[inline(never)]
fn any_number(text: &[u8]) -> Option<f32> {
    fast_float2::parse(text).ok()
}

/// Whether text that is no number was surely meant as one, as `1,5`, `12:30` or `-` was.
pub(super) fn is_botched(text: &[u8]) -> bool {
    text.iter().find(|byte| !b"+-.".contains(byte)).is_none_or(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(5000) })]

        #[test]
        fn agrees_with_the_standard_library(
            word in "[-+]?[0-9]{0,9}\\.?[0-9]{0,8}(e-?[0-9])?|[-0-9./:]{0,9}",
            after in "( [-0-9. ]{0,9})?",
        ) {
            let got = super::parse(format!("{word}{after}").as_bytes(), 0..word.len());
            prop_assert_eq!(got.map(f32::to_bits), word.parse().ok().map(f32::to_bits));
        }
    }
}
