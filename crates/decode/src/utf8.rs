//! Deals with the broken characters that tokens of single bytes can make.

#[inline]
pub(crate) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// How many of the last bytes start a character that more bytes could finish.
#[inline]
pub(crate) fn unfinished_len(bytes: &[u8]) -> usize {
    match *bytes {
        [.., 0xc2..=0xf4] => 1,
        [.., first @ 0xe0..=0xf4, second] if may_follow(first, second) => 2,
        [.., first @ 0xf0..=0xf4, second, 0x80..=0xbf] if may_follow(first, second) => 3,
        _ => 0,
    }
}

/// Some first bytes rule out overlong forms, surrogates, or what lies past U+10FFFF.
#[inline]
fn may_follow(first: u8, second: u8) -> bool {
    match first {
        0xe0 => matches!(second, 0xa0..=0xbf),
        0xed => matches!(second, 0x80..=0x9f),
        0xf0 => matches!(second, 0x90..=0xbf),
        0xf4 => matches!(second, 0x80..=0x8f),
        _ => is_continuation(second),
    }
}

/// Adds the text to `out`, with U+FFFD for each broken character.
pub(crate) fn push_lossy(bytes: &[u8], out: &mut String) {
    out.push_str(&String::from_utf8_lossy(bytes));
}
