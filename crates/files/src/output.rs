//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Result};

/// A file that takes the place of its path only on [`commit`](Self::commit).
///
/// Dropping it leaves any earlier file as it was. Pipes and devices are written directly. Writes
/// are not buffered.
#[derive(Debug)]
pub struct OutputFile {
    file: File,
    path: PathBuf,
    pending: Option<Replacement>,
}

#[derive(Debug)]
struct Replacement {
    draft: TempPath,
    target: PathBuf,
}

impl OutputFile {
    /// Starts writing. A link is followed, and a replaced file keeps its permissions.
    ///
    /// # Errors
    ///
    /// If no file can be made beside `path`.
    pub fn create(path: &Path) -> Result<Self> {
        let path = path.to_owned();
        match start(&path) {
            Ok((file, pending)) => Ok(Self { file, path, pending }),
            Err(source) => Err(Error::Write { path, source }),
        }
    }

    /// Flushes the file to disk and puts it in place.
    ///
    /// # Errors
    ///
    /// If the disk refuses; the earlier file is then still there.
    pub fn commit(self) -> Result<()> {
        let synced = self.pending.as_ref().map_or(Ok(()), |_| self.file.sync_all());
        synced.map_err(|source| Error::Write { path: self.path.clone(), source })?;
        self.commit_unsynced()
    }

    /// Puts the file in place without waiting for the disk, so a power cut may damage it. This
    /// suits a file that is checked when it is read, and can be made again.
    ///
    /// # Errors
    ///
    /// As for [`commit`](Self::commit).
    pub fn commit_unsynced(self) -> Result<()> {
        let Some(Replacement { draft, target }) = self.pending else { return Ok(()) };
        draft.persist(target).map_err(|error| Error::Write { path: self.path, source: error.error })
    }
}

fn start(path: &Path) -> io::Result<(File, Option<Replacement>)> {
    let existing = fs::metadata(path).ok();
    // These name a descriptor that is already open, even when it leads to a regular file.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|p| path.starts_with(p));
    if is_descriptor || existing.as_ref().is_some_and(|found| !found.is_file()) {
        return Ok((File::options().append(true).open(path)?, None));
    }

    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
    // `File::create_new` honours the umask, where a temporary file would be private.
    let (file, draft) = tempfile::Builder::new()
        .prefix(".mlkit-")
        .make_in(folder, |draft| File::create_new(draft))?
        .into_parts();
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    Ok((file, Some(Replacement { draft, target })))
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
