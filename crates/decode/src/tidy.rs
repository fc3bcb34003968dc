//! Cleans up spaces and strips ends, as transformers and Python do.

use memchr::memchr_iter;

/// What is left of `n't`, `'m`, `'s`, `'ve` and `'re` after the apostrophe.
const ENDINGS: [&str; 4] = ["m", "s", "ve", "re"];

#[inline]
pub(crate) fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

#[inline]
pub(crate) fn strip(text: &str) -> &str {
    // Many texts start with one space, too irregularly to branch on.
    text[usize::from(text.as_bytes().first() == Some(&b' '))..].trim_matches(is_space)
}

fn is_spaced_mark(pair: &[u8]) -> bool {
    matches!(pair, [b' ', b'.' | b'?' | b'!' | b','])
}

/// Whether a text that holds this piece may need cleaning up because of it.
pub(crate) fn is_untidy(piece: &[u8]) -> bool {
    piece.ends_with(b" ") || piece.contains(&b'\'') || piece.windows(2).any(is_spaced_mark)
}

/// The length of the start of `text` that is cleaned up alike whatever follows it.
pub(crate) fn settled_len(text: &str) -> usize {
    // Every pattern starts with a space, and has only these before its last letter.
    let tail = text.trim_end_matches([' ', '\'', 'n', 'v', 'r']).len();
    text[tail..].find(' ').map_or(text.len(), |space| tail + space)
}

/// The buffers of cleaning up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cleaner {
    passes: [String; 3],
}

impl Cleaner {
    /// Gives the result of transformers' ten replacements. Only where one can make a match for the
    /// next do they need separate passes.
    pub(crate) fn clean_up<'a>(&'a mut self, text: &'a str) -> &'a str {
        let [first, second, third] = &mut self.passes;
        let pairs = text.as_bytes().windows(2).enumerate();
        let text = delete(text, pairs.filter(|(_, pair)| is_spaced_mark(pair)).map(|p| p.0), first);
        let text = delete(text, spaces_around_apostrophes(text), second);
        delete(text, spaces_before_contractions(text), third)
    }
}

/// Each apostrophe's position, with the text before it and after it.
fn apostrophes(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    memchr_iter(b'\'', text.as_bytes()).map(|at| (at, &text[..at], &text[at + 1..]))
}

fn spaces_around_apostrophes(text: &str) -> impl Iterator<Item = usize> {
    let mut taken = 0;
    let matches = apostrophes(text).filter(move |&(at, before, after)| {
        let is_match = at > taken && before.ends_with(' ') && after.starts_with(' ');
        taken = if is_match { at + 2 } else { taken };
        is_match
    });
    matches.flat_map(|(at, ..)| [at - 1, at + 1])
}

fn spaces_before_contractions(text: &str) -> impl Iterator<Item = usize> {
    apostrophes(text).filter_map(|(at, before, after)| {
        if before.ends_with(" n") && after.starts_with('t') {
            return Some(at - 2);
        }
        (before.ends_with(' ') && ENDINGS.iter().any(|end| after.starts_with(end))).then(|| at - 1)
    })
}

/// `text` without the spaces at the given positions. It is copied to `buffer` only if there are any.
fn delete<'a>(
    text: &'a str,
    spaces: impl Iterator<Item = usize>,
    buffer: &'a mut String,
) -> &'a str {
    buffer.clear();
    let rest = spaces.fold(0, |from, space| {
        buffer.push_str(&text[from..space]);
        space + 1
    });
    if rest == 0 {
        return text;
    }
    buffer.push_str(&text[rest..]);
    buffer
}
