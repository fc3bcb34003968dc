//! Opens input that may be compressed, telling the format from its first bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::{Error, Result};

/// A stream of plain bytes. A compressed stream that is cut short fails; it does not just end.
pub type Reader = Box<dyn Read + Send>;

const GZIP: &[u8] = &[0x1f, 0x8b];
const ZSTD: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
/// `pzstd` opens its files with a frame that decoders skip.
const ZSTD_SKIPPABLE: &[u8] = &[0x50, 0x2a, 0x4d, 0x18];

/// Opens a plain, gzip or zstd file. The path `-` is standard input.
///
/// # Errors
///
/// If the file cannot be opened, or its first bytes cannot be read.
pub fn open(path: &Path) -> Result<Reader> {
    let reader = if path == Path::new("-") {
        decompress(io::stdin())
    } else {
        File::open(path).and_then(decompress)
    };
    reader.map_err(|source| Error::Read { path: path.to_owned(), source })
}

/// Gives the plain bytes of a plain, gzip or zstd stream.
///
/// # Errors
///
/// If the first bytes cannot be read.
pub fn decompress(mut raw: impl Read + Send + 'static) -> io::Result<Reader> {
    // One byte at a time, so that a short line on a pipe is not held up.
    let mut head = Vec::new();
    let undecided = |head: &[u8]| {
        [GZIP, ZSTD, ZSTD_SKIPPABLE].iter().any(|magic| magic.starts_with(head) && *magic != head)
    };
    while undecided(&head) && raw.by_ref().take(1).read_to_end(&mut head)? > 0 {}

    let whole = Cursor::new(head.clone()).chain(raw);
    Ok(match head.as_slice() {
        GZIP => Box::new(MultiGzDecoder::new(whole)),
        ZSTD | ZSTD_SKIPPABLE => Box::new(zstd::Decoder::new(whole)?),
        _ => Box::new(whole),
    })
}
