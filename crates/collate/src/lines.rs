//! The numbered lines of a text file.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::error::cannot_read;
use crate::{Error, Result};

pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
const TAR_MAGIC_AT: usize = 257;

/// Gives each line of a possibly compressed file with its number, and without its line end.
pub(crate) fn lines(
    path: &Path,
    max_bytes: usize,
) -> Result<impl Iterator<Item = Result<(usize, String)>> + Send + use<>> {
    let (mut reader, path) = (BufReader::new(mlkit_files::open(path)?), path.to_owned());
    let mut has_failed = false;
    Ok((1..).map_while(move |line| {
        if has_failed {
            return None;
        }
        let text = read_line(&mut reader, &path, line, max_bytes).transpose()?;
        has_failed = text.is_err();
        Some(text.map(|text| (line, text)))
    }))
}

fn read_line(
    reader: impl BufRead,
    path: &Path,
    line: usize,
    max_bytes: usize,
) -> Result<Option<String>> {
    let refuse = |fault| Error::Line { path: path.to_owned(), line, fault };
    let mut bytes = Vec::new();
    let mut limited = Read::take(reader, (max_bytes as u64).saturating_add(1));
    if limited.read_until(b'\n', &mut bytes).map_err(cannot_read(path))? == 0 {
        return Ok(None);
    }
    let is_ended = bytes.pop_if(|last| *last == b'\n').is_some();
    if line == 1 && bytes.get(TAR_MAGIC_AT..).is_some_and(is_tar_magic) {
        return Err(refuse("is the header of a tar file, not text; read it as a shard".into()));
    }
    if bytes.len() > max_bytes {
        return Err(refuse(format!("is over the limit of {max_bytes} bytes; check the line ends")));
    }
    bytes.pop_if(|last| *last == b'\r');
    if line == 1 && !is_ended && bytes.contains(&b'\r') {
        return Err(refuse(
            "has only carriage returns for line ends; save it with line feeds".into(),
        ));
    }
    let mut text = String::from_utf8(bytes)
        .map_err(|error| refuse(format!("{error}; save the file as UTF-8")))?;
    if line == 1 && text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(Some(text))
}

fn is_tar_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ustar\0") || bytes.starts_with(b"ustar  \0")
}
