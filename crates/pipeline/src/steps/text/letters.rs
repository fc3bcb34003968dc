//! What the n-grams need to know of a character, from tables: Unicode's own are slow to search.

use std::sync::OnceLock;

const PAGE: usize = 256;
const IS_IN_WORD: u32 = 1 << 31;

/// Each is filled when a text first has one of its characters.
static PAGES: [OnceLock<Box<[Letter; PAGE]>>; char::MAX as usize / PAGE + 1] =
    [const { OnceLock::new() }; _];

/// A character in lower case. All white space is [`Letter::SPACE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Letter(u32);

impl Letter {
    pub(super) const SPACE: Self = Self(' ' as u32);

    fn new(character: char) -> Self {
        if character.is_whitespace() {
            return Self::SPACE;
        }
        let lower = character.to_lowercase().next().unwrap_or(character);
        Self(lower as u32 | if lower.is_alphanumeric() { IS_IN_WORD } else { 0 })
    }

    #[inline(always)]
    pub(super) fn is_in_word(self) -> bool {
        self.0 & IS_IN_WORD != 0
    }
}

impl From<Letter> for u64 {
    #[inline(always)]
    fn from(letter: Letter) -> Self {
        letter.0.into()
    }
}

/// The letters of a text, one for each character.
#[inline(always)]
pub(super) fn letters(text: &str) -> impl Iterator<Item = Letter> {
    let ascii = page(0);
    text.chars().map(move |character| match character as usize {
        code @ ..0x80 => ascii[code],
        code => page(code / PAGE)[code % PAGE],
    })
}

#[inline(always)]
fn page(number: usize) -> &'static [Letter; PAGE] {
    PAGES[number].get_or_init(|| {
        let character = |place| char::from_u32((number * PAGE + place) as u32).unwrap_or(' ');
        Box::new(std::array::from_fn(|place| Letter::new(character(place))))
    })
}
