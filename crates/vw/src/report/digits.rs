//! Writes numbers as Vowpal Wabbit does, without the cost of general formatting.

use std::fmt::{self, Display};
use std::io::Write;

const DIGITS: i32 = 6;

/// Writes a whole number with no point, and any other with six decimals.
#[inline]
pub(crate) fn write_fixed(value: f32, out: &mut Vec<u8>) {
    // From 2^23 on every float is whole.
    if value.abs() < 1e7 {
        let is_whole = value as i32 as f32 == value;
        return write_decimals(value.into(), if is_whole { 0 } else { DIGITS as usize }, out);
    }
    let _ = write!(out, "{value:.0}");
}

/// Writes a number that has under 16 digits in all, and under 10 after the point.
#[inline]
fn write_decimals(value: f64, decimals: usize, out: &mut Vec<u8>) {
    const UNITS: [u64; 10] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];
    /// Adding this rounds to the nearest whole number, which is then the low bits.
    const ROUNDER: f64 = (1_u64 << 52) as f64;

    let scaled = (value.abs() * UNITS[decimals] as f64 + ROUNDER).to_bits() - ROUNDER.to_bits();
    let start = out.len();
    out.push(b'-');
    out.truncate(start + usize::from(value < 0.0));
    let (whole, fraction) = (scaled / UNITS[decimals], scaled % UNITS[decimals]);
    out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    if decimals > 0 {
        // The added unit keeps the leading zeros, and its own digit becomes the point.
        let point = out.len();
        out.extend_from_slice(itoa::Buffer::new().format(fraction + UNITS[decimals]).as_bytes());
        out[point] = b'.';
    }
}

/// A number with up to this many decimals, of which the last is not zero.
#[derive(Clone, Copy)]
pub(crate) struct Trimmed(pub(crate) f32, pub(crate) usize);

impl Trimmed {
    #[inline]
    pub(crate) fn write(self, out: &mut Vec<u8>) {
        if self.0.abs() >= 1e7 {
            return write_fixed(self.0, out);
        }
        write_decimals(self.0.into(), self.1, out);
        trim(out);
    }
}

impl Display for Trimmed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, |out| self.write(out))
    }
}

/// Writes a number with six decimals.
pub(crate) fn write_padded(value: f32, out: &mut Vec<u8>) {
    if value.abs() < 1e7 {
        return write_decimals(value.into(), DIGITS as usize, out);
    }
    let _ = write!(out, "{value:.6}");
}

#[inline]
pub(crate) fn write_whole(number: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Drops the zeros at the end of a number that has a point, and a point that is left bare.
#[inline]
fn trim(out: &mut Vec<u8>) {
    while out.pop_if(|digit| *digit == b'0').is_some() {}
    out.pop_if(|last| *last == b'.');
}

fn show(f: &mut fmt::Formatter<'_>, write: impl FnOnce(&mut Vec<u8>)) -> fmt::Result {
    let mut text = Vec::new();
    write(&mut text);
    f.write_str(&String::from_utf8_lossy(&text))
}

/// A number with six significant digits, as C's `%g` has it.
#[derive(Clone, Copy)]
pub(crate) struct General(pub(crate) f32);

impl General {
    pub(crate) fn write(self, out: &mut Vec<u8>) {
        let value = f64::from(self.0);
        if value == 0.0 || !value.is_finite() {
            let _ = write!(out, "{}", value + 0.0);
            return;
        }
        // What rounds up to a power of ten has that power's exponent.
        let exponent = (value.abs() / (1.0 - 0.5e-6)).log10().floor() as i32;
        let is_plain = (-4..DIGITS).contains(&exponent);
        let (shown, decimals) = match is_plain {
            true => (value, DIGITS - 1 - exponent),
            false => (value / 10_f64.powi(exponent), DIGITS - 1),
        };
        write_decimals(shown, decimals as usize, out);
        if decimals > 0 {
            trim(out);
        }
        if !is_plain {
            let _ = write!(out, "e{exponent:+03}");
        }
    }
}

impl Display for General {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, |out| self.write(out))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::zero(-0.0, "0", "0")]
    #[case::whole(-50.0, "-50", "-50")]
    #[case::fraction(0.123_456_79, "0.123457", "0.123457")]
    #[case::leading_zeros(-0.001_25, "-0.001250", "-0.00125")]
    #[case::rounds_up_to_one(0.999_999_9, "1.000000", "1")]
    #[case::stays_under_one(0.999_999, "0.999999", "0.999999")]
    #[case::tiny(1.5e-7, "0.000000", "1.5e-07")]
    #[case::large(1_234_567.5, "1234567.500000", "1.23457e+06")]
    #[case::round_and_large(100_000.0, "100000", "100000")]
    #[case::huge(1e20, "100000002004087734272", "1e+20")]
    fn numbers_look_as_in_c(#[case] value: f32, #[case] fixed: &str, #[case] general: &str) {
        let mut out = Vec::new();
        write_fixed(value, &mut out);
        assert_eq!(str::from_utf8(&out), Ok(fixed));
        assert_eq!(General(value).to_string(), general);
    }
}
