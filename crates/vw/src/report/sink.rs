//! A file of lines.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mlkit_files::OutputFile;

use crate::{Error, Result};

/// Lines wait until there are this many bytes, or the batch ends.
const BUFFER: usize = 1 << 16;

pub(crate) fn is_stdout(path: &Path) -> bool {
    ["-", "stdout", "/dev/stdout"].iter().any(|name| path == *name)
}

/// Ends a line, after the example's tag if it has one.
#[inline]
pub(crate) fn end_line(tag: &[u8], out: &mut Vec<u8>) {
    if !tag.is_empty() {
        out.push(b' ');
        out.extend_from_slice(tag);
    }
    out.push(b'\n');
}

pub(crate) struct Sink {
    /// What has yet to be written.
    buffer: Vec<u8>,
    /// None for standard output.
    file: Option<OutputFile>,
    path: PathBuf,
}

impl Sink {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let file = (!is_stdout(path)).then(|| OutputFile::create(path)).transpose()?;
        Ok(Self { buffer: Vec::new(), file, path: path.to_owned() })
    }

    /// Writes a whole file.
    pub(crate) fn write(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let mut sink = Self::create(path)?;
        sink.with_writer(|out| {
            let mut out = io::BufWriter::with_capacity(BUFFER, out);
            write(&mut out).and_then(|()| out.flush())
        })?;
        sink.commit()
    }

    /// Adds the whole lines that `write` gives.
    #[inline]
    pub(crate) fn add(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        write(&mut self.buffer);
        if self.buffer.len() < BUFFER { Ok(()) } else { self.flush() }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.with_writer(|out| out.write_all(&buffer))?;
        buffer.clear();
        self.buffer = buffer;
        Ok(())
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        self.flush()?;
        Ok(self.file.map_or(Ok(()), OutputFile::commit)?)
    }

    fn with_writer(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let out: &mut dyn Write = match &mut self.file {
            Some(file) => file,
            None => &mut io::stdout().lock(),
        };
        write(out).and_then(|()| out.flush()).map_err(Error::writing(&self.path))
    }
}
