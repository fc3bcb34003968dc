//! Reads the headers of one member: its own, and those before it that extend it.
//!
//! Owners, modes and times are of no use to a sample, and are not looked at.

use std::borrow::Cow;
use std::ops::Range;

use super::BLOCK;

const NAME: Range<usize> = 0..100;
const SIZE: Range<usize> = 124..136;
const CHECKSUM: Range<usize> = 148..156;
const KIND: usize = 156;
const LINK: Range<usize> = 157..257;
const MAGIC: Range<usize> = 257..263;
const PREFIX: Range<usize> = 345..500;
/// The most bytes of long names and PAX records that one member may have.
const MOST_EXTENSIONS: u64 = 1 << 20;

pub(super) struct Headers<'a> {
    /// The bytes that the headers take.
    pub(super) span: usize,
    pub(super) kind: u8,
    pub(super) path: Cow<'a, [u8]>,
    pub(super) link: Option<&'a [u8]>,
    pub(super) size: u64,
    pub(super) is_sparse: bool,
}

pub(super) enum Stop {
    /// The input must be at least this long.
    Need(usize),
    /// The header at this offset in the input is wrong.
    Wrong(usize, String),
}

#[inline]
pub(super) fn parse(input: &[u8]) -> Result<Headers<'_>, Stop> {
    let (mut start, mut extended) = (0, Extended::default());
    loop {
        let wrong = move |found: &str| Stop::Wrong(start, found.into());
        let block = input[start..].first_chunk().ok_or(Stop::Need(start + BLOCK))?;
        if !has_right_checksum(block) {
            return Err(wrong(&describe(block)));
        }
        let size = number(&block[SIZE]).ok_or_else(|| wrong("its size is no number"))?;
        let (kind, span) = (block[KIND], start + BLOCK);
        if !matches!(kind, b'x' | b'X' | b'L' | b'K') {
            return Ok(Headers {
                span,
                kind,
                path: extended.path.map_or_else(|| own_path(block), Cow::Borrowed),
                link: matches!(kind, b'1' | b'2')
                    .then(|| extended.link.unwrap_or(text(&block[LINK]))),
                size: extended.size.unwrap_or(size),
                is_sparse: extended.is_sparse || kind == b'S',
            });
        }

        if size.saturating_add(start as u64) > MOST_EXTENSIONS {
            return Err(wrong("it claims over 1 MiB of names and attributes"));
        }
        let end = span + (size as usize).next_multiple_of(BLOCK);
        let data = &input.get(span..end).ok_or(Stop::Need(end + BLOCK))?[..size as usize];
        match kind {
            b'L' => extended.path = extended.path.or(Some(text(data))),
            b'K' => extended.link = extended.link.or(Some(text(data))),
            _ => extended.read_pax(data).ok_or_else(|| wrong("its PAX records are malformed"))?,
        }
        start = end;
    }
}

/// What earlier headers say in place of the member's own.
#[derive(Default)]
struct Extended<'a> {
    path: Option<&'a [u8]>,
    link: Option<&'a [u8]>,
    size: Option<u64>,
    is_sparse: bool,
}

impl<'a> Extended<'a> {
    /// A record is `LENGTH KEY=VALUE\n`, and its length counts all of that.
    #[inline]
    fn read_pax(&mut self, mut records: &'a [u8]) -> Option<()> {
        while records.first().is_some_and(|&byte| byte != 0) {
            let space = records.iter().position(|&byte| byte == b' ')?;
            let (record, rest) =
                records.split_at_checked(digits(&records[..space], 10)?.try_into().ok()?)?;
            let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
            let (key, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
            // An empty value takes the record back.
            let value = Some(&value[1..]).filter(|value| !value.is_empty());
            match key {
                b"path" => self.path = value,
                b"linkpath" => self.link = value,
                b"size" if value.is_some() => self.size = Some(digits(value?, 10)?),
                _ => self.is_sparse |= key.starts_with(b"GNU.sparse."),
            }
            records = rest;
        }
        Some(())
    }
}

/// Only ustar has a prefix; GNU tar keeps other things in that place.
#[inline]
fn own_path(block: &[u8; BLOCK]) -> Cow<'_, [u8]> {
    let name = text(&block[NAME]);
    if block[PREFIX.start] == 0 || block[MAGIC] != *b"ustar\0" {
        return name.into();
    }
    [text(&block[PREFIX]), name].join(&b'/').into()
}

#[inline]
fn text(field: &[u8]) -> &[u8] {
    &field[..memchr::memchr(0, field).unwrap_or(field.len())]
}

/// Octal digits between blanks or, after a top bit, base 256.
#[inline]
fn number(field: &[u8]) -> Option<u64> {
    if let [0x80, bytes @ ..] = field {
        return Some(
            bytes.iter().fold(0, |value: u64, &byte| value.saturating_mul(256) | u64::from(byte)),
        );
    }
    let mut words = field.trim_ascii_start().split(|&byte| byte == 0 || byte == b' ');
    digits(words.next()?, 8)
}

#[inline]
fn digits(text: &[u8], base: u8) -> Option<u64> {
    let (mut value, mut are_digits) = (0_u64, text.len() < 20);
    for digit in text.iter().map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(base.into()).wrapping_add(digit.into());
        are_digits &= digit < base;
    }
    are_digits.then_some(value)
}

#[inline]
fn has_right_checksum(block: &[u8; BLOCK]) -> bool {
    // Half a block cannot overflow 16 bits, and narrow sums vectorise well.
    let sum = |bytes: &[u8]| u64::from(bytes.iter().map(|&byte| u16::from(byte)).sum::<u16>());
    let blanks = CHECKSUM.len() as u64 * u64::from(b' ');
    let unsigned = sum(&block[..256]) + sum(&block[256..]) - sum(&block[CHECKSUM]) + blanks;
    // Some old writers summed signed bytes.
    let signed =
        || unsigned.checked_sub(256 * block.iter().filter(|byte| !byte.is_ascii()).count() as u64);
    number(&block[CHECKSUM]).is_some_and(|stated| stated == unsigned || Some(stated) == signed())
}

/// What stands where a header should.
#[cold]
pub(super) fn describe(block: &[u8]) -> String {
    format!("wrong checksum; it starts \"{}\"", text(&block[..32]).escape_ascii())
}
