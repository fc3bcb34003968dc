//! The tokenisers of ROUGE, and stemming.

use std::borrow::Cow;

use foldhash::HashMap;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup as Group, LineBreak, Script};
use nltk_porter::{Mode, PorterStemmer};
use serde::{Deserialize, Serialize};

use crate::error::names;
use crate::text::push_char;

/// How ROUGE splits text into words, all in lower case. The two agree on ASCII text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RougeTokenizer {
    /// `unicode`: words are runs of any script's letters, marks and digits, in composed form (NFC).
    /// In scripts without spaces, such as Chinese, Japanese and Thai, each character is a word.
    #[default]
    Unicode,
    /// `rouge-score`: words are runs of `a` to `z` and `0` to `9`. All other letters are lost.
    RougeScore,
}

names!(RougeTokenizer, "ROUGE tokeniser", "unicode" => Unicode, "rouge-score" => RougeScore);

impl RougeTokenizer {
    /// Appends `text` with spaces between its words, and says how many letters it left out.
    pub(super) fn write(self, text: &str, out: &mut Vec<u8>) -> u64 {
        let text = match self {
            Self::Unicode if !text.is_ascii() => {
                ComposingNormalizerBorrowed::new_nfc().normalize(text)
            }
            _ => Cow::Borrowed(text),
        };
        let (mut rest, mut lost) = (text.as_ref(), 0);
        let mut is_single = false;
        loop {
            let ascii;
            (ascii, rest) = rest.split_at(ascii_len(rest));
            if !ascii.is_empty() {
                out.extend(std::mem::take(&mut is_single).then_some(b' '));
                out.extend(ascii.bytes().map(fold_ascii));
            }
            let mut letters = rest.chars();
            let Some(letter) = letters.next() else { return lost };
            rest = letters.as_str();
            match self {
                Self::Unicode => write_letter(letter, &mut is_single, out),
                Self::RougeScore => {
                    // Two letters, such as the Kelvin sign, are ASCII in lower case.
                    let lower =
                        letter.to_lowercase().map(|lower| u8::try_from(lower).unwrap_or(b' '));
                    out.extend(lower.map(fold_ascii));
                    lost += u64::from(letter.is_alphabetic());
                }
            }
        }
    }
}

#[inline]
fn ascii_len(text: &str) -> usize {
    let chunks = text.as_bytes().as_chunks::<16>().0;
    let whole = 16 * chunks.iter().take_while(|chunk| chunk.is_ascii()).count();
    whole + text.as_bytes()[whole..].iter().take_while(|byte| byte.is_ascii()).count()
}

/// Written as sums and choices, which compile to vector instructions.
#[inline]
fn fold_ascii(byte: u8) -> u8 {
    let lower = byte | 0x20;
    if (lower.wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) { lower } else { b' ' }
}

/// `is_single` tells whether the word being written is one character of a script without spaces.
fn write_letter(letter: char, is_single: &mut bool, out: &mut Vec<u8>) {
    const ZERO_WIDTH_SPACE: char = '\u{200b}';
    let category = CodePointMapData::<GeneralCategory>::new().get(letter);
    if Group::Letter.union(Group::Number).contains(category) {
        let follows_single = std::mem::replace(is_single, is_unspaced(letter));
        out.extend((follows_single || *is_single).then_some(b' '));
        match (letter, category) {
            ('İ', _) => out.push(b'i'),
            ('ς', _) => push_char(out, 'σ'),
            (_, GeneralCategory::LowercaseLetter | GeneralCategory::OtherLetter) => {
                push_char(out, letter)
            }
            _ => letter.to_lowercase().for_each(|lower| push_char(out, lower)),
        }
    } else if Group::Mark.contains(category) {
        let is_variant = matches!(letter, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
        if !is_variant && out.last().is_some_and(|&last| last != b' ') {
            push_char(out, letter);
        }
    } else if category != GeneralCategory::Format || letter == ZERO_WIDTH_SPACE {
        // Other invisible characters, such as soft hyphens and joiners, stand inside words.
        out.push(b' ');
    }
}

fn is_unspaced(letter: char) -> bool {
    const THAI: char = '\u{e00}';
    const LONG_VOWEL: [char; 2] = ['ー', 'ｰ'];
    let script = || CodePointMapData::<Script>::new().get(letter);
    letter >= THAI
        && (matches!(script(), Script::Han | Script::Hiragana | Script::Katakana | Script::Yi)
            || LONG_VOWEL.contains(&letter)
            || CodePointMapData::<LineBreak>::new().get(letter) == LineBreak::ComplexContext)
}

/// NLTK's Porter stemmer, with the stems that it has given.
#[derive(Default)]
pub(crate) struct Stems {
    known: HashMap<Box<[u8]>, String>,
    words: Vec<u8>,
}

impl Stems {
    const MOST_KNOWN: usize = 1 << 16;
    const SHORTEST_WORD: usize = 4;

    /// Stems the ASCII words of `out` from `start` on.
    pub(super) fn apply(&mut self, out: &mut Vec<u8>, start: usize) {
        if self.known.len() > Self::MOST_KNOWN {
            self.known.clear();
        }
        self.words.clear();
        self.words.extend(out.drain(start..));
        for word in self.words.split(|&byte| byte == b' ') {
            if word.len() < Self::SHORTEST_WORD || !word.is_ascii() {
                out.extend_from_slice(word);
            } else if let Some(stem) = self.known.get(word) {
                out.extend_from_slice(stem.as_bytes());
            } else {
                let stem = PorterStemmer::new(Mode::Nltk).stem(&String::from_utf8_lossy(word));
                out.extend_from_slice(stem.as_bytes());
                self.known.insert(word.into(), stem);
            }
            out.push(b' ');
        }
    }
}
