//! F1 and exact match of answers, as SQuAD and SCROLLS define them.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup as Group};

use crate::counting::{Scratch, Sequences, Words};
use crate::metric::{Row, Segment};
use crate::score::Overlap;
use crate::text::{is_space, lowercase_if, push_char};

pub(crate) const SIGNATURE: &str = "case:lc|norm:squad";

pub(crate) fn measure_f1(
    segment: Segment,
    Scratch { words, ngrams, .. }: &mut Scratch,
    row: &mut Row,
) {
    let words = normalized(segment, words);
    let overlaps = (1..words.count()).map(|reference| {
        let mut matches = [0];
        ngrams.count_matches(words, reference..reference + 1, &mut matches);
        Overlap::new(matches[0], words.ngrams(0, 1), words.ngrams(reference, 1))
    });
    overlaps.fold(Overlap::default(), Overlap::or_better).write(row);
}

pub(crate) fn measure_exact_match(segment: Segment, scratch: &mut Scratch, row: &mut Row) {
    let words = normalized(segment, &mut scratch.words);
    row[0] = (1..words.count()).any(|reference| words.get(reference) == words.get(0)).into();
}

fn normalized<'a>(segment: Segment, words: &'a mut Words) -> &'a Sequences {
    words.clear();
    segment.texts().for_each(|text| words.push(|out| write_normalized(text, out)));
    words.number()
}

/// Appends `text` in lower case, without ASCII punctuation and without English articles.
fn write_normalized(text: &str, out: &mut Vec<u8>) {
    let mut word = out.len();
    for letter in lowercase_if(!text.is_ascii(), text).chars().chain([' ']) {
        if is_word_letter(letter) {
            push_char(out, letter.to_ascii_lowercase());
        } else if !letter.is_ascii_punctuation() {
            if matches!(&out[word..], b"a" | b"an" | b"the") {
                out[word..].fill(b' ');
            }
            push_char(out, if is_space(letter) { ' ' } else { letter });
            word = out.len();
        }
    }
}

/// Python's `\w`, but for `_`, which is punctuation too.
#[inline]
fn is_word_letter(letter: char) -> bool {
    if letter.is_ascii() {
        return letter.is_ascii_alphanumeric();
    }
    Group::Letter
        .union(Group::Number)
        .contains(CodePointMapData::<GeneralCategory>::new().get(letter))
}
