//! The tokenisers of BLEU. Each gives, in one pass, the words that sacreBLEU's substitutions give.

use std::borrow::Cow;

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup as Group};
use serde::{Deserialize, Serialize};

use crate::error::names;
use crate::text::is_space;

/// How BLEU splits text into words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BleuTokenizer {
    /// `13a`: WMT's, which sets ASCII punctuation apart.
    V13a,
    /// `intl`: sets all punctuation and symbols apart.
    Intl,
    /// `zh`: as `13a`, and each Chinese character is a word.
    Zh,
    /// `char`: each character is a word.
    Char,
    /// `none`: splits only at white space.
    None,
}

names!(BleuTokenizer, "BLEU tokeniser", "13a" => V13a, "intl" => Intl, "zh" => Zh, "char" => Char, "none" => None);

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Plain,
    Digit,
    /// Set apart, unless it is inside a number.
    Mark,
    /// Set apart after a digit.
    Dash,
    Alone,
}

impl BleuTokenizer {
    /// The words that BLEU counts in `text`.
    ///
    /// ```
    /// # use mlkit_score::BleuTokenizer;
    /// assert_eq!(BleuTokenizer::V13a.tokenize("Pay 1,200.50, now."), ["Pay", "1,200.50", ",", "now", "."]);
    /// ```
    pub fn tokenize(self, text: &str) -> Vec<String> {
        let mut spaced = Vec::new();
        self.write(text, &mut spaced);
        String::from_utf8_lossy(&spaced)
            .split(' ')
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// Appends `text` with spaces between its words.
    pub(super) fn write(self, text: &str, out: &mut Vec<u8>) {
        let text = text.trim_end_matches(is_space);
        match self {
            Self::V13a => space_out(&unescaped(text), Some(Class::Plain), class_13a, out),
            Self::Intl => space_out(text, None, class_intl, out),
            Self::Zh => space_out(text.trim_start_matches(is_space), None, class_zh, out),
            Self::Char => space_out(text, None, |_| Class::Alone, out),
            Self::None => space_out(text, None, |_| Class::Plain, out),
        }
    }
}

/// Without the markup of WMT's old files. Each replacement sees the result of the one before.
fn unescaped(text: &str) -> Cow<'_, str> {
    const MARKUP: [(&str, &str); 6] = [
        ("<skipped>", ""),
        ("-\n", ""),
        ("&quot;", "\""),
        ("&amp;", "&"),
        ("&lt;", "<"),
        ("&gt;", ">"),
    ];
    if memchr::memchr3(b'<', b'\n', b'&', text.as_bytes()).is_none() {
        return text.into();
    }
    MARKUP.iter().fold(text.into(), |text, &(markup, plain)| {
        if text.contains(markup) { text.replace(markup, plain).into() } else { text }
    })
}

/// `edge` is the class of what stands before and after the text, if anything does.
#[inline]
fn space_out(text: &str, edge: Option<Class>, class: impl Fn(char) -> Class, out: &mut Vec<u8>) {
    let is_no_digit = |letter: Option<char>| {
        letter.map(&class).or(edge).is_some_and(|class| class != Class::Digit)
    };
    // A mark that the letter before it sets apart cannot do the same for a mark after it.
    let (mut copied, mut spent) = (0, None);
    for (start, letter) in text.char_indices() {
        let (class, end) = (class(letter), start + letter.len_utf8());
        let is_odd_space = !(' '..='~').contains(&letter) && is_space(letter);
        let is_apart = match class {
            _ if is_odd_space => true,
            Class::Plain | Class::Digit => continue,
            Class::Alone => true,
            Class::Dash => text[..start].ends_with(|letter: char| letter.is_ascii_digit()),
            Class::Mark
                if spent != Some(start) && is_no_digit(text[..start].chars().next_back()) =>
            {
                spent = Some(end);
                true
            }
            Class::Mark => is_no_digit(text[end..].chars().next()),
        };
        if is_apart {
            out.extend_from_slice(&text.as_bytes()[copied..start]);
            out.push(b' ');
            if !is_odd_space {
                crate::text::push_char(out, letter);
                out.push(b' ');
            }
            copied = end;
        }
    }
    out.extend_from_slice(&text.as_bytes()[copied..]);
}

#[inline]
fn class_13a(letter: char) -> Class {
    const ASCII: [Class; 128] = {
        let (mut classes, mut byte) = ([Class::Plain; 128], 0u8);
        while byte < 128 {
            classes[byte as usize] = match byte {
                b'0'..=b'9' => Class::Digit,
                b'.' | b',' => Class::Mark,
                b'-' => Class::Dash,
                _ if byte.is_ascii_punctuation() && byte != b'\'' => Class::Alone,
                _ => Class::Plain,
            };
            byte += 1;
        }
        classes
    };
    ASCII.get(letter as usize).copied().unwrap_or(Class::Plain)
}

#[inline]
fn class_intl(letter: char) -> Class {
    match CodePointMapData::<GeneralCategory>::new().get(letter) {
        category if Group::Punctuation.contains(category) => Class::Mark,
        category if Group::Symbol.contains(category) => Class::Alone,
        category if Group::Number.contains(category) => Class::Digit,
        _ => Class::Plain,
    }
}

/// Published scores rest on these ranges. The first takes in general punctuation and symbols, where
/// sacreBLEU's source names the ideographs past U+FFFF.
#[inline]
fn class_zh(letter: char) -> Class {
    match u32::from(letter) {
        0x2001..=0x2a6d
        | 0x2e80..=0x2fdf
        | 0x2ff0..=0x303f
        | 0x3100..=0x312f
        | 0x31a0..=0x31ef
        | 0x3200..=0x4db5
        | 0x4e00..=0x9fbb
        | 0xf900..=0xfa2d
        | 0xfa30..=0xfa6a
        | 0xfa70..=0xfad9
        | 0xfe10..=0xfe1f
        | 0xfe30..=0xfe4f
        | 0xff00..=0xffef => Class::Alone,
        _ => class_13a(letter),
    }
}
