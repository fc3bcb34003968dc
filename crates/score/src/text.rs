//! Treats letters as Python does, in which the metrics were defined.

use std::borrow::Cow;

/// White space to `str.split`, which takes four control characters for it too.
#[inline]
pub(crate) fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

pub(crate) fn lowercase_if(lowercase: bool, text: &str) -> Cow<'_, str> {
    if lowercase { text.to_lowercase().into() } else { text.into() }
}

#[inline]
pub(crate) fn push_char(out: &mut Vec<u8>, letter: char) {
    if letter.is_ascii() {
        out.push(letter as u8);
    } else {
        out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

/// The signature's word for whether case counts.
pub(crate) fn case(lowercase: bool) -> &'static str {
    if lowercase { "lc" } else { "mixed" }
}

pub(crate) fn yes_or_no(yes: bool) -> &'static str {
    if yes { "yes" } else { "no" }
}
