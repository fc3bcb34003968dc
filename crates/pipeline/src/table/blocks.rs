//! Cuts a stream of text into blocks of whole rows. This is all that has to happen in order.

use std::collections::VecDeque;
use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memrchr2};
use mlkit_files::Reader;

use super::delimited::{Quotes, Syntax};
use super::input::Part;
use super::{Error, Place, Table};

/// A block and what is made of it should stay in a core's own cache.
pub(super) const BLOCK_BYTES: usize = 256 << 10;

/// Zeros after a block's text, so that whole vectors can be loaded at any position in it.
pub(super) const PADDING: usize = 64;

/// Whole rows of text, each with its line end.
pub(super) struct Block {
    /// The text, and [`PADDING`].
    pub(super) padded: Vec<u8>,
    pub(super) quotes: Quotes,
    first_line: u64,
}

impl Block {
    /// The whole rows at the start of a file's `head`, which `ends` if there is no more.
    pub(super) fn of_head(head: &[u8], syntax: Syntax, ends: bool) -> Self {
        let (length, quotes) = cut(head, syntax, ends)
            .or_else(|_| cut(head, syntax, true))
            .expect("the end of the text is a cut");
        Self::new(head[..length].to_vec(), quotes, 1)
    }

    fn new(mut text: Vec<u8>, quotes: Quotes, first_line: u64) -> Self {
        if !matches!(text.last(), None | Some(b'\n' | b'\r')) {
            text.push(b'\n');
        }
        text.extend([0; PADDING]);
        Self { padded: text, quotes, first_line }
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.padded[..self.padded.len() - PADDING]
    }

    /// The number in its file of the line that starts at `offset`.
    pub(super) fn line(&self, offset: usize) -> u64 {
        self.first_line + count_lines(&self.padded[..offset])
    }

    pub(super) fn place(&self, offset: usize) -> Place {
        Place::Line(self.line(offset))
    }
}

/// The text of a file, decompressed and in UTF-8.
pub(super) fn open_text(part: &Part, settings: &Table) -> Result<Reader, Error> {
    let bytes = part.read_from(0).and_then(mlkit_files::decompress);
    let text = DecodeReaderBytesBuilder::new()
        .encoding(settings.encoding)
        .bom_override(true)
        .strip_bom(true)
        // With an encoding set, passing through would let it overrule a UTF-8 mark.
        .utf8_passthru(settings.encoding.is_none())
        .build(bytes.map_err(|source| part.failed(source))?);
    Ok(Box::new(text))
}

/// Reads until `buffer` holds `size` bytes, and says whether the stream ended first.
pub(super) fn fill(reader: &mut impl Read, buffer: &mut Vec<u8>, size: usize) -> io::Result<bool> {
    let mut filled = buffer.len();
    buffer.reserve_exact(size.saturating_sub(filled) + PADDING + 1);
    buffer.resize(size.max(filled), 0);
    while filled < size {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    buffer.truncate(filled);
    Ok(filled < size)
}

/// Where a file's rows start, and how they are to be cut.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cutting {
    pub(super) syntax: Syntax,
    pub(super) start: u64,
    pub(super) first_line: u64,
    pub(super) block_bytes: usize,
}

/// The blocks of one file. It ends after an error.
pub(super) struct Blocks {
    part: Part,
    reader: Option<Reader>,
    cutting: Cutting,
    max_line_bytes: usize,
    /// Read, but not yet part of a block.
    rest: VecDeque<u8>,
    line: u64,
}

impl Blocks {
    pub(super) fn open(part: &Part, settings: &Table, cutting: Cutting) -> Result<Self, Error> {
        let mut reader = open_text(part, settings)?;
        io::copy(&mut reader.by_ref().take(cutting.start), &mut io::sink())
            .map_err(|source| part.failed(source))?;
        Ok(Self {
            part: part.clone(),
            reader: Some(reader),
            cutting,
            max_line_bytes: settings.max_line_bytes,
            rest: VecDeque::new(),
            line: cutting.first_line,
        })
    }

    fn read(&mut self, mut reader: Reader) -> Result<Block, Error> {
        let (mut text, mut size) = (Vec::new(), self.cutting.block_bytes);
        let longest = self.max_line_bytes + "\r\n".len();
        let (length, mut quotes, is_last) = loop {
            let mut source = (&mut self.rest).chain(&mut reader);
            let ended = fill(&mut source, &mut text, size).map_err(|e| self.part.failed(e))?;
            let mut quotes = match cut(&text, self.cutting.syntax, ended) {
                Ok((length, quotes))
                    if size == self.cutting.block_bytes || quotes.unclosed.is_empty() =>
                {
                    break (length, quotes, ended);
                }
                Err(_) if size < longest => {
                    size = (2 * size).min(longest);
                    continue;
                }
                Ok((_, quotes)) | Err(quotes) => quotes,
            };
            // The long search was for a closing quote. What it read belongs to later blocks.
            quotes.unclosed.extend(quotes.open.map(|open| open as u32));
            match quotes.unclosed.first().and_then(|&quote| line_end(&text, quote as usize)) {
                Some(length) => break (length, quotes, false),
                None if ended => break (text.len(), quotes, true),
                None => return Err(self.too_long()),
            }
        };
        if !is_last {
            self.rest.extend(&text[length..]);
            self.rest.rotate_right(text.len() - length);
            self.reader = Some(reader);
        }
        text.truncate(length);
        quotes.truncate(length);
        let first_line = self.line;
        self.line += count_lines(&text);
        Ok(Block::new(text, quotes, first_line))
    }

    fn too_long(&self) -> Error {
        let file = self.part.name.to_string();
        Error::LineTooLong { file, line: self.line, limit: self.max_line_bytes }
    }
}

impl Iterator for Blocks {
    type Item = Result<Block, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let reader = self.reader.take()?;
        Some(self.read(reader))
    }
}

/// The length of the whole rows at the start of `text`, and their quotes. If there is no whole
/// row, the error has the quotes so far.
///
/// Blank lines at the end wait for the next block, since they count only if a row follows.
fn cut(text: &[u8], syntax: Syntax, ends: bool) -> Result<(usize, Quotes), Quotes> {
    let mut quotes = Quotes::find(text, syntax, ends);
    let last_filled = |text: &[u8]| text.iter().rposition(|byte| !b" \r\n".contains(byte));
    if ends {
        let length = last_filled(text).map_or(0, |last| line_end(text, last).unwrap_or(text.len()));
        return Ok((length, quotes));
    }
    // A last CR may be half of a CRLF.
    let mut before = quotes.open.unwrap_or(text.len() - usize::from(text.ends_with(b"\r")));
    let last_break = loop {
        let Some(found) = memrchr2(b'\n', b'\r', &text[..before]) else { return Err(quotes) };
        match quotes.opening_around(found) {
            Some(opening) => before = opening,
            None => break found,
        }
    };
    let last = last_filled(&text[..last_break]).unwrap_or(last_break);
    let length = line_end(text, last).unwrap_or(text.len());
    quotes.truncate(length);
    Ok((length, quotes))
}

/// The position after the first line end at or after `from`.
pub(super) fn line_end(text: &[u8], from: usize) -> Option<usize> {
    let found = from + memchr2(b'\n', b'\r', &text[from..])?;
    Some(found + if text[found..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// Counts line ends: LF, CRLF and CR.
pub(super) fn count_lines(text: &[u8]) -> u64 {
    let feeds = memchr_iter(b'\n', text).count();
    let lone_returns = memchr(b'\r', text).map_or(0, |_| {
        memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n')).count()
    });
    (feeds + lone_returns) as u64
}
