//! Reads decimal numbers.

use mlkit_learner::ShortText;

const POWERS_OF_TEN: [f32; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// The number that the first `len` bytes of `text` spell, correctly rounded.
#[inline(always)]
pub(super) fn parse(text: &[u8], len: usize) -> Option<f32> {
    short_decimal(text, len).or_else(|| any_number(&text[..len]))
}

/// Up to seven digits and a power of ten are both exact, so their quotient is rounded once.
#[inline(always)]
fn short_decimal(text: &[u8], len: usize) -> Option<f32> {
    let minus = usize::from(*text.first()? == b'-');
    let len = len.checked_sub(minus).filter(|&len| len <= ShortText::MAX)?;
    let (digits, decimals) = ShortText::new(&text[minus..], len).without(b'.');
    let magnitude = digits.number()? as f32 / POWERS_OF_TEN[decimals % POWERS_OF_TEN.len()];
    Some(f32::from_bits(magnitude.to_bits() | (minus as u32) << 31))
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
            let got = super::parse(format!("{word}{after}").as_bytes(), word.len());
            prop_assert_eq!(got.map(f32::to_bits), word.parse().ok().map(f32::to_bits));
        }
    }
}
