//! Splits one line of JSON into its members, leaving each value as it is written.
//!
//! Numbers must keep their spelling, or a long id would be rounded before it is seen to be one.
//! Escapes and nested values are left to `serde_json`.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use crate::table::Fault;

/// The members of one object: each key with the text of its value.
pub(in crate::table) type Members<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// Replaces `members` by those of the object that fills `line`.
pub(super) fn parse<'a>(line: &'a str, members: &mut Members<'a>) -> Result<(), Fault> {
    members.clear();
    let mut cursor = Cursor { line, at: 0 };
    cursor.object(members).map_err(|expected| {
        let reason = match cursor.peek() {
            None => format!("it ends where {expected} should be"),
            Some(_) => format!("expected {expected} at byte {}", cursor.at + 1),
        };
        Fault::Json { reason }
    })
}

/// The error says what should stand at the cursor.
type Parsed<T> = Result<T, &'static str>;

struct Cursor<'a> {
    line: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn object(&mut self, members: &mut Members<'a>) -> Parsed<()> {
        self.expect(b'{', "`{`")?;
        if !self.take(b'}') {
            loop {
                let key = self.string()?;
                self.expect(b':', "`:`")?;
                members.push((key, self.value()?));
                if !self.take(b',') {
                    break;
                }
            }
            self.expect(b'}', "`,` or `}`")?;
        }
        self.peek().map_or(Ok(()), |_| Err("the end of the line"))
    }

    /// A string's content, nothing for `null`, and any other value as it is written.
    #[inline(always)]
    fn value(&mut self) -> Parsed<Cow<'a, str>> {
        let length = match self.peek() {
            Some(b'"') => return self.string(),
            Some(b'{' | b'[') => self.delegate::<IgnoredAny>().ok_or("a whole list or object")?.1,
            _ => match number_length(self.rest()) {
                Some(length) => length,
                None => return self.word(),
            },
        };
        Ok(self.advance(length).into())
    }

    /// Python writes the last three, which JSON lacks.
    fn word(&mut self) -> Parsed<Cow<'a, str>> {
        const WORDS: [&str; 6] = ["null", "true", "false", "NaN", "Infinity", "-Infinity"];
        let word = WORDS.into_iter().find(|word| self.rest().starts_with(word.as_bytes()));
        let word = self.advance(word.ok_or("a value")?.len());
        Ok(if matches!(word, "null" | "NaN") { "" } else { word }.into())
    }

    #[inline(always)]
    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        if self.peek() != Some(b'"') {
            return Err("a name in quotes");
        }
        let inner = &self.rest()[1..];
        match first_quote_or_escape(inner) {
            Some(length) if inner[length] == b'"' => {
                Ok(self.advance(length + 2)[1..=length].into())
            }
            _ => {
                let (text, length) = self.delegate::<String>().ok_or("a whole, valid string")?;
                self.at += length;
                Ok(text.into())
            }
        }
    }

    /// The value at the cursor, and its length.
    fn delegate<T: serde::Deserialize<'a>>(&self) -> Option<(T, usize)> {
        let mut values = serde_json::Deserializer::from_str(&self.line[self.at..]).into_iter();
        Some((values.next()?.ok()?, values.byte_offset()))
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.line.as_bytes().get(self.at) {
                Some(b' ' | b'\t') => self.at += 1,
                next => return next.copied(),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, name: &'static str) -> Parsed<()> {
        if self.take(byte) { Ok(()) } else { Err(name) }
    }

    #[inline(always)]
    fn advance(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.line[self.at - length..self.at]
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.line.as_bytes()[self.at..]
    }
}

/// Most strings are too short to repay a call to `memchr`.
#[inline(always)]
fn first_quote_or_escape(text: &[u8]) -> Option<usize> {
    let near = text.iter().take(16).position(|&byte| byte == b'"' || byte == b'\\');
    near.or_else(|| memchr::memchr2(b'"', b'\\', text))
}

/// The length of the number that starts `text`.
#[inline(always)]
fn number_length(text: &[u8]) -> Option<usize> {
    let after_digits = |from: usize| {
        let count = text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let mut end = after_digits(usize::from(text.starts_with(b"-")))?;
    if text.get(end) == Some(&b'.') {
        end = after_digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(end) {
        end = after_digits(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}
