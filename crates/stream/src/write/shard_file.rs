//! One shard being written, which appears only when it is whole.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use mlkit_files::OutputFile;
use tar_core::EntryType;
use tar_core::builder::EntryBuilder;

use crate::tar::BLOCK;
use crate::{Error, Result};

pub(super) const END_MARKER: [u8; 2 * BLOCK] = [0; 2 * BLOCK];

/// The headers of a member. They hold no time and no owner, so the same input gives the same bytes.
pub(super) fn headers(path: &[u8], size: usize) -> Vec<u8> {
    let mut entry = EntryBuilder::new_ustar();
    entry.path(path).entry_type(EntryType::Regular);
    let numbers =
        entry.mode(0o644).and_then(|entry| entry.uid(0)?.gid(0)?.mtime(0)?.size(size as u64));
    numbers.expect("a PAX header holds any size").finish_bytes()
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub(super) fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gz" | "tgz") => Ok(Self::Gzip),
            Some("zst" | "tzst") => Ok(Self::Zstd),
            Some("bz2" | "tbz2" | "xz" | "txz") => Err(Error::Pattern {
                pattern: path.display().to_string(),
                fault: "shards can be written as .tar, .tar.gz or .tar.zst".into(),
            }),
            _ => Ok(Self::None),
        }
    }
}

enum Sink {
    Plain(OutputFile),
    Gzip(GzEncoder<OutputFile>),
    Zstd(zstd::Encoder<'static, OutputFile>),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Zstd(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct ShardFile(BufWriter<Sink>);

impl ShardFile {
    pub(super) fn new(file: OutputFile, compression: Compression) -> io::Result<Self> {
        let sink = match compression {
            Compression::None => Sink::Plain(file),
            Compression::Gzip => Sink::Gzip(GzEncoder::new(file, flate2::Compression::default())),
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Sink::Zstd(encoder)
            }
        };
        Ok(Self(BufWriter::with_capacity(256 << 10, sink)))
    }

    pub(super) fn append(&mut self, headers: &[u8], data: &[u8]) -> io::Result<()> {
        let padding = &END_MARKER[..data.len().next_multiple_of(BLOCK) - data.len()];
        [headers, data, padding].iter().try_for_each(|bytes| self.0.write_all(bytes))
    }

    /// Ends the archive, and gives the file to commit.
    pub(super) fn end(mut self) -> io::Result<OutputFile> {
        self.0.write_all(&END_MARKER)?;
        match self.0.into_inner().map_err(io::IntoInnerError::into_error)? {
            Sink::Plain(file) => Ok(file),
            Sink::Gzip(encoder) => encoder.finish(),
            Sink::Zstd(encoder) => encoder.finish(),
        }
    }
}
