//! Reads decimal numbers: short ones eight at a time, and any others one by one.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, u32x8};
use mlkit_learner::leading_word;

pub(super) const LANES: usize = 8;

const EACH_BYTE: u32 = 0x0101_0101;

/// The number that `text` spells, correctly rounded.
#[inline]
pub(super) fn parse(text: &[u8]) -> Option<f32> {
    fast_float2::parse(text).ok()
}

/// Whether text that is no number was surely meant as one, as `1,5`, `12:30` or `-` was.
pub(super) fn is_botched(text: &[u8]) -> bool {
    text.iter().find(|byte| !b"+-.".contains(byte)).is_none_or(u8::is_ascii_digit)
}

/// Writes what [`parse`] gives for each lane's span of `text`, with NaN for none. A span that ends
/// before it starts stands for an absent value, which is 1.
#[inline(always)]
pub(super) fn parse_lanes<S: Simd>(
    simd: S,
    text: &[u8],
    span: impl Fn(usize) -> Range<usize>,
    out: &mut [f32; LANES],
) {
    let (mut words, mut lens, mut firsts) = ([0_u64; LANES], [0_i32; LANES], [0_u32; LANES]);
    for lane in 0..LANES {
        let Range { start, end } = span(lane);
        // With the last digit in the top byte, the bytes before the number become leading zeros.
        words[lane] = leading_word(text, end.checked_sub(8).unwrap_or(text.len()));
        lens[lane] = end.wrapping_sub(start) as i32;
        firsts[lane] = text.get(start).copied().unwrap_or(0).into();
    }
    let is_negative = u32x8::simd_from(simd, firsts).simd_eq(u32::from(b'-'));
    let is_absent = i32x8::simd_from(simd, lens).simd_lt(0);
    let len: u32x8<S> = (i32x8::simd_from(simd, lens) + is_negative.to_vector()).bitcast();
    let [first, second]: [[u32; LANES]; 2] = bytemuck::cast(words);
    let (start, end) = u32x8::simd_from(simd, first).deinterleave(u32x8::simd_from(simd, second));
    let (start, end) = (Half::new(start, len.saturating_sub(4).min(4)), Half::new(end, len.min(4)));

    let by =
        |mask: mask32x8<S>, yes, no| mask.select(u32x8::splat(simd, yes), u32x8::splat(simd, no));
    let (point, has_point) = (start.point | end.point, (start.point | end.point).simd_gt(0));
    let digits = start.value * by(end.point.simd_gt(0), 1000, 10_000) + end.value;
    // The point's byte picks a power of five and one of two from these tables.
    let power = (((point * 0x7d19_0501) >> 24) * ((point * 0x0804_0201) >> 24)).max(1);
    let power = power * by(start.point.simd_gt(0), 10_000, 1);
    // Up to seven digits and a power of ten are both exact, so their quotient is rounded once.
    let magnitude = to_float(digits) / to_float(power);
    is_absent
        .select(f32x8::splat(simd, 1.0), is_negative.select(-magnitude, magnitude))
        .store_array(out);

    let is_short = len.simd_gt(by(has_point, 1, 0)) & len.simd_le(8);
    let has_one_point = start.point.simd_eq(0) | end.point.simd_eq(0);
    let is_read = is_absent | (is_short & has_one_point & start.is_valid & end.is_valid);
    let mut others = (!is_read).to_bitmask();
    while others != 0 {
        let lane = others.trailing_zeros() as usize;
        out[lane] = parse(&text[span(lane)]).unwrap_or(f32::NAN);
        others &= others - 1;
    }
}

#[inline(always)]
fn to_float<S: Simd>(whole: u32x8<S>) -> f32x8<S> {
    whole.bitcast::<i32x8<S>>().to_float()
}

/// Four bytes of each of eight numbers.
struct Half<S: Simd> {
    /// What the digits spell.
    value: u32x8<S>,
    /// The lowest bit of the byte that is a point, if one is.
    point: u32x8<S>,
    /// Whether there are only digits, and at most one point.
    is_valid: mask32x8<S>,
}

impl<S: Simd> Half<S> {
    /// Reads the last `len` of the bytes.
    #[inline(always)]
    fn new(bytes: u32x8<S>, len: u32x8<S>) -> Self {
        // In two steps, as a lane cannot be shifted by its whole width.
        let before = (u32x8::splat(bytes.simd, u32::MAX) >> (len << 2)) >> (len << 2);
        let bytes = (bytes ^ (EACH_BYTE * u32::from(b'0'))) & !before;
        let point = ((bytes | (bytes + EACH_BYTE * 0x76)) >> 7) & EACH_BYTE;
        let rest = bytes ^ (point * u32::from(b'.' ^ b'0'));
        let is_valid = ((rest & ((point << 8) - point)) | (point & (point - 1))).simd_eq(0);

        let before_point = rest & point.saturating_sub(1);
        let digits = (rest ^ before_point) | (before_point << 8);
        let pairs = ((digits * ((10 << 8) + 1)) >> 8) & 0x00ff_00ff;
        Self { value: (pairs * ((100 << 16) + 1)) >> 16, point, is_valid }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(3000) })]

        #[test]
        fn agrees_with_the_standard_library(
            before in "[-0-9. é]{0,9}",
            word in "[-+]?[0-9]{0,6}\\.?[0-9]{0,7}(e-?[0-9])?|[-0-9./:é]{0,9}",
            level in prop::sample::select(vec![Level::new(), Level::baseline()]),
        ) {
            let (text, mut got) = (format!("{before}{word}"), [0.0; super::LANES]);
            let span = |_| before.len()..text.len();
            dispatch!(level, simd => super::parse_lanes(simd, text.as_bytes(), span, &mut got));
            prop_assert_eq!(got[0].to_bits(), word.parse().unwrap_or(f32::NAN).to_bits());
        }
    }
}
