//! Walks the headers of a tar, and knows the place for an error.

use std::borrow::Cow;

use bytes::{Buf, Bytes};
use tar_core::parse::{Limits, ParseEvent, ParsedEntry, Parser};
use tar_core::{EntryType, Header, SparseEntry};

use crate::{Damage, Error, Result};

pub(crate) const BLOCK: usize = 512;
pub(crate) const MAX_MEMBER_SIZE: u64 = 4 << 30;
const CHECKSUM: std::ops::Range<usize> = 148..156;
/// An archive ends with this many blocks of zeros, or more.
const END_BLOCKS: u64 = 2;

pub(crate) enum Next<'a> {
    /// The input must be at least this long.
    Need(usize),
    /// This many bytes hold no member.
    Filler(usize),
    Member(Member<'a>),
}

pub(crate) struct Member<'a> {
    pub(crate) path: Cow<'a, [u8]>,
    pub(crate) content: Content<'a>,
    /// The size of the headers.
    head: usize,
    /// The size of the data that follows them.
    stored: usize,
}

pub(crate) enum Content<'a> {
    Plain,
    Sparse {
        map: Vec<SparseEntry>,
        size: usize,
    },
    Link {
        target: Cow<'a, [u8]>,
        is_symbolic: bool,
    },
    /// A directory, a device or a label.
    Nothing,
}

impl Member<'_> {
    /// From the first header to the end of the padding.
    pub(crate) fn span(&self) -> usize {
        self.head + self.stored.next_multiple_of(BLOCK)
    }

    /// The data, out of an input that starts with the whole member.
    pub(crate) fn payload(&self, input: &Bytes) -> Bytes {
        let mut stored = input.slice(self.head..self.head + self.stored);
        let Content::Sparse { map, size } = &self.content else { return stored };
        let mut whole = vec![0; *size];
        for piece in map {
            stored.copy_to_slice(&mut whole[piece.offset as usize..][..piece.length as usize]);
        }
        whole.into()
    }
}

#[derive(Debug)]
pub(crate) struct Members {
    shard: String,
    parser: Parser,
    pub(crate) limit: u64,
    /// Where in the shard the input starts.
    pub(crate) offset: u64,
    /// How many end markers lie behind.
    pub(crate) archive: u64,
    /// How many bytes were passed over that the input did not hold yet.
    pub(crate) gap: u64,
    zero_blocks: u64,
    last_path: Vec<u8>,
}

impl Members {
    pub(crate) fn new(shard: String) -> Self {
        let mut parser = Parser::new(Limits { max_sparse_entries: 1 << 20, ..Limits::default() });
        parser.set_verify_checksums(false);
        // Owners and times are of no use here, so an odd one is no fault.
        parser.set_ignore_pax_errors(true);
        let (limit, last_path) = (MAX_MEMBER_SIZE, Vec::new());
        Self { shard, parser, limit, offset: 0, archive: 0, gap: 0, zero_blocks: 0, last_path }
    }

    /// What `input` starts with. Filler must be [passed](Self::pass) before the next call.
    #[inline]
    pub(crate) fn peek<'a>(&mut self, input: &'a [u8]) -> Result<Next<'a>> {
        let Some(block) = input.first_chunk::<BLOCK>() else { return Ok(Next::Need(BLOCK)) };
        if block[0] == 0 && *block == [0; BLOCK] {
            self.zero_blocks += 1;
            self.archive += u64::from(self.zero_blocks == END_BLOCKS);
            return Ok(Next::Filler(BLOCK));
        }
        if (1..END_BLOCKS).contains(&self.zero_blocks) {
            let damage = Damage::BadHeader("it is all zeros".into());
            return Err(self.damaged_at(self.offset - BLOCK as u64, damage));
        }
        self.zero_blocks = 0;
        self.verify_headers(input)?;

        let event = self.parser.parse(input);
        match event.map_err(|fault| self.damaged(Damage::BadHeader(fault.to_string())))? {
            ParseEvent::NeedData { min_bytes } => Ok(Next::Need(min_bytes.max(input.len() + 1))),
            ParseEvent::GlobalExtensions { consumed, .. } | ParseEvent::End { consumed } => {
                Ok(Next::Filler(consumed))
            }
            ParseEvent::Entry { consumed, entry } => self.member(consumed, entry).map(Next::Member),
            ParseEvent::SparseEntry { consumed, entry, sparse_map, real_size } => {
                let member = self.member(consumed, entry)?;
                let content = self.sparse(sparse_map, real_size, member.stored)?;
                Ok(Next::Member(Member { content, ..member }))
            }
        }
    }

    /// Moves on by `size` bytes. Those that `input` lacks are left in `gap`.
    #[inline]
    pub(crate) fn pass(&mut self, input: &mut Bytes, size: usize) {
        let present = size.min(input.len());
        input.advance(present);
        self.gap += (size - present) as u64;
        self.offset += size as u64;
    }

    /// Fails unless the shard may end with `rest` unread.
    pub(crate) fn finish(&self, rest: &[u8]) -> Result<()> {
        if self.zero_blocks >= END_BLOCKS && rest.is_empty() {
            return Ok(());
        }
        // Every header has a zero byte within its first fields.
        if self.offset == 0 && rest.len() > 108 && !rest.contains(&0) {
            return Err(self.not_a_header(0, rest));
        }
        Err(self.damaged_at(self.offset + rest.len() as u64, Damage::Truncated))
    }

    pub(crate) fn damaged(&self, damage: Damage) -> Error {
        self.damaged_at(self.offset, damage)
    }

    #[cold]
    pub(crate) fn damaged_at(&self, offset: u64, damage: Damage) -> Error {
        let path = Some(&self.last_path).filter(|path| !path.is_empty());
        let member = path.map(|path| String::from_utf8_lossy(path).into_owned());
        Error::Damaged { shard: self.shard.clone(), offset, member, damage }
    }

    /// Checks each header of the next member, as far as `input` goes.
    #[inline]
    fn verify_headers(&self, input: &[u8]) -> Result<()> {
        let mut start = 0;
        while let Some(block) = input.get(start..).and_then(<[u8]>::first_chunk) {
            if !has_right_checksum(block) {
                return Err(self.not_a_header(start, block));
            }
            let header = Header::from_bytes(block);
            let extends = matches!(
                header.entry_type(),
                EntryType::XHeader | EntryType::GnuLongName | EntryType::GnuLongLink
            );
            match extends.then(|| header.entry_size()) {
                Some(Ok(size)) if size < input.len() as u64 => {
                    start += BLOCK + (size as usize).next_multiple_of(BLOCK);
                }
                _ => break,
            }
        }
        Ok(())
    }

    #[cold]
    fn not_a_header(&self, start: usize, block: &[u8]) -> Error {
        let text = block.split(|&byte| byte == 0).next().unwrap_or_default();
        let found =
            format!("wrong checksum; it starts \"{}\"", text[..text.len().min(32)].escape_ascii());
        self.damaged_at(self.offset + start as u64, Damage::BadHeader(found))
    }

    #[inline]
    fn member<'a>(&mut self, head: usize, entry: ParsedEntry<'a>) -> Result<Member<'a>> {
        self.last_path.clear();
        self.last_path.extend_from_slice(&entry.path);
        let (kind, mut size) = (entry.entry_type, entry.size);
        let content = match kind {
            EntryType::Link | EntryType::Symlink => Content::Link {
                target: entry.link_target.unwrap_or_default(),
                is_symbolic: kind == EntryType::Symlink,
            },
            EntryType::Directory => {
                size = 0;
                Content::Nothing
            }
            EntryType::Char
            | EntryType::Block
            | EntryType::Fifo
            | EntryType::Other(b'D' | b'V') => Content::Nothing,
            EntryType::Other(b'M') => {
                let found = "it continues a file from another volume".into();
                return Err(self.damaged(Damage::BadHeader(found)));
            }
            _ => Content::Plain,
        };
        Ok(Member { path: entry.path, content, head, stored: self.within_limit(size)? })
    }

    fn sparse(&self, map: Vec<SparseEntry>, size: u64, stored: usize) -> Result<Content<'static>> {
        let fits = |piece: &SparseEntry| piece.offset.saturating_add(piece.length) <= size;
        let total = map.iter().fold(0, |total: u64, piece| total.saturating_add(piece.length));
        if !map.iter().all(fits) || total != stored as u64 {
            return Err(self.damaged(Damage::BadHeader("its map of holes is wrong".into())));
        }
        Ok(Content::Sparse { map, size: self.within_limit(size)? })
    }

    pub(crate) fn within_limit(&self, size: u64) -> Result<usize> {
        let limit = self.limit.min(usize::MAX as u64 / 4);
        if size > limit {
            return Err(self.damaged(Damage::TooLarge { size, limit }));
        }
        Ok(size as usize)
    }
}

#[inline]
fn has_right_checksum(block: &[u8; BLOCK]) -> bool {
    let digits =
        block[CHECKSUM].trim_ascii_start().iter().take_while(|digit| digit.is_ascii_digit());
    let stated = digits.fold(0, |value, digit| value * 8 + i32::from(digit - b'0'));
    // Half a block cannot overflow 16 bits, and narrow sums vectorise well.
    let sum = |bytes: &[u8]| i32::from(bytes.iter().map(|&byte| u16::from(byte)).sum::<u16>());
    let blanks = CHECKSUM.len() as i32 * i32::from(b' ');
    let unsigned = sum(&block[..256]) + sum(&block[256..]) - sum(&block[CHECKSUM]) + blanks;
    // Some old writers summed signed bytes.
    let signed = || unsigned - 256 * block.iter().filter(|byte| !byte.is_ascii()).count() as i32;
    stated == unsigned || (stated > 0 && stated == signed())
}
