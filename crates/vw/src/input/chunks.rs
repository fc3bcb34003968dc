//! Cuts files into chunks of whole lines, or of whole events.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::is_stream;
use super::parcel::{Break, Parcel, Pool};

/// Large enough to spread the cost of handing it on, and small enough to stay in a core's cache.
const CHUNK: usize = 256 << 10;

/// The chunks of some files, in order. A pipe's chunk is whatever whole lines have arrived.
pub(super) struct Chunks {
    paths: Vec<PathBuf>,
    max_line_bytes: usize,
    /// Whether a chunk must end with a blank line. The limit is then that of an event.
    spans_lines: bool,
    pool: Pool,
    file: usize,
    reader: Option<(mlkit_files::Reader, usize)>,
    /// The start of a line whose end has yet to be read.
    rest: Vec<u8>,
    /// Comes after the whole lines that were read before it.
    failure: Option<Break>,
}

impl Chunks {
    pub(super) fn new(
        paths: Vec<PathBuf>,
        max_line_bytes: usize,
        spans_lines: bool,
        pool: Pool,
    ) -> Self {
        let (file, reader, rest, failure) = Default::default();
        Self { paths, max_line_bytes, spans_lines, pool, file, reader, rest, failure }
    }

    /// Reads the next whole lines of the current file, and moves on to the next file at its end.
    fn fill(&mut self, parcel: &mut Parcel) -> Result<(), Break> {
        let (file, Parcel { bytes, len: whole, .. }) = (self.file, parcel);
        let (reader, enough) = match &mut self.reader {
            Some(open) => open,
            closed => {
                let raw = mlkit_files::open(&self.paths[file]).map_err(Break::Open)?;
                let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(raw);
                let enough = if is_stream(&self.paths[file]) { 1 } else { CHUNK / 2 };
                closed.insert((Box::new(text), enough))
            }
        };
        let mut len = self.rest.len();
        grow(bytes, len)[..len].copy_from_slice(&self.rest);
        while *whole < *enough {
            let read = match reader.read(&mut grow(bytes, len + CHUNK)[len..len + CHUNK]) {
                Ok(0) => {
                    (*whole, self.reader, self.file) = (len, None, file + 1);
                    break;
                }
                Ok(read) => read,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(source) => return Err(Break::Read { file, column: len - *whole + 1, source }),
            };
            // A carriage return that ended the last read can be judged now.
            let from = len.saturating_sub(1).max(*whole);
            len += read;
            let first_end = memchr::memchr2(b'\n', b'\r', &bytes[from..len]);
            if first_end.map_or(len, |end| from + end) - *whole > self.max_line_bytes {
                return Err(Break::LineTooLong { file });
            }
            let end = last_line_end(&bytes[from..len]).map(|end| from + end);
            let end = if self.spans_lines {
                end.and_then(|end| last_blank(&bytes[..=end], from))
            } else {
                end
            };
            *whole = end.map_or(*whole, |end| end + 1);
        }
        self.rest.clear();
        self.rest.extend_from_slice(&bytes[*whole..len]);
        Ok(())
    }
}

impl Iterator for Chunks {
    type Item = Result<Parcel, Break>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.file < self.paths.len() {
            let mut parcel = Parcel { file: self.file, len: 0, ..self.pool.take() };
            if let Err(failure) = self.fill(&mut parcel) {
                (self.failure, self.file) = (Some(failure), self.paths.len());
            }
            if parcel.len > 0 {
                return Some(Ok(parcel));
            }
        }
        self.failure.take().map(Err)
    }
}

fn grow(bytes: &mut Vec<u8>, len: usize) -> &mut [u8] {
    bytes.resize(bytes.len().max(len), 0);
    bytes
}

/// A carriage return at the very end may be half of a line end.
fn last_line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes))
}

/// The end of the last blank line that ends at `from` or later. `bytes` end with a line end.
fn last_blank(bytes: &[u8], from: usize) -> Option<usize> {
    let mut ends = memchr::memrchr2_iter(b'\n', b'\r', &bytes[from..]).map(|end| from + end);
    ends.find(|&end| {
        let is_half = bytes[end] == b'\r' && bytes.get(end + 1) == Some(&b'\n');
        let line = if bytes[end] == b'\n' { bytes[..end].strip_suffix(b"\r") } else { None };
        let last = line.unwrap_or(&bytes[..end]).iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        !is_half && matches!(last, None | Some(b'\n' | b'\r'))
    })
}
