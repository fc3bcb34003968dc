//! Where a table's bytes come from. Every input can be read again, even a pipe.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use itertools::Itertools;

use super::records::Opener;
use super::{BadRowCount, Error, Records};
use crate::StepError;

/// Files, pipes or bytes, which are read one after the other as one table.
///
/// Nothing is opened until it is needed. What has been read of a pipe is kept in an unnamed
/// temporary file, which clones share.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) parts: Arc<[Part]>,
    bad_rows: Arc<Mutex<BadRowCount>>,
}

impl Input {
    /// One file or named pipe. `-` is standard input.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self::paths([path])
    }

    /// Several files or named pipes. `-` is standard input.
    pub fn paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self::of(paths.into_iter().map(|path| Part::at(path.as_ref())))
    }

    /// The content of a file, which messages call `name`.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::of([Part { name: name.into(), origin: Arc::new(Origin::Memory(bytes.into())) }])
    }

    /// Arrow batches, which are read as a Parquet file of them would be, and are not copied. Messages
    /// call them `name`.
    ///
    /// # Errors
    ///
    /// If there is no batch, or they differ in their columns.
    pub fn arrow(name: &str, batches: Vec<RecordBatch>) -> crate::Result<Self> {
        let columns = |batch: &RecordBatch| {
            let fields = batch.schema_ref().fields().iter();
            fields.map(|field| (field.name().clone(), field.data_type().clone())).collect_vec()
        };
        if batches.iter().map(columns).all_equal_value().is_err() {
            let fault = format!("{name} needs one or more batches, all with the same columns");
            return Err(ArrowError::SchemaError(fault).into());
        }
        Ok(Self::of([Part { name: name.into(), origin: Arc::new(Origin::Arrow(batches.into())) }]))
    }

    /// Rows in a format of your own, which messages call `name`. Each call of `open` must give the
    /// same records.
    pub fn records(
        name: &str,
        open: impl Fn() -> Result<Records, StepError> + Send + Sync + 'static,
    ) -> Self {
        Self::of([Part { name: name.into(), origin: Arc::new(Origin::Records(Arc::new(open))) }])
    }

    fn of(parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: parts.into_iter().collect(), bad_rows: Arc::default() }
    }

    /// What to call this input in a message.
    pub fn name(&self) -> String {
        match &*self.parts {
            [] => "no input".to_owned(),
            [only] => only.name.to_string(),
            [first, second] => format!("{} and {}", first.name, second.name),
            [first, rest @ ..] => format!("{} and {} more files", first.name, rest.len()),
        }
    }

    /// The rows that were skipped or marked in the last scan of this input that reached its end.
    pub fn bad_rows(&self) -> BadRowCount {
        lock(&self.bad_rows).clone()
    }

    pub(super) fn set_bad_rows(&self, count: BadRowCount) {
        *lock(&self.bad_rows) = count;
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

/// One file of an [`Input`].
#[derive(Clone)]
pub(super) struct Part {
    pub(super) name: Arc<str>,
    origin: Arc<Origin>,
}

enum Origin {
    Memory(Vec<u8>),
    Records(Opener),
    Arrow(Arc<[RecordBatch]>),
    Path { path: PathBuf, spool: Mutex<Option<Spool>> },
}

impl Part {
    fn at(path: &Path) -> Self {
        let name = if is_stdin(path) { "standard input".into() } else { path.to_string_lossy() };
        let origin = Origin::Path { path: path.to_owned(), spool: Mutex::default() };
        Self { name: name.into(), origin: Arc::new(origin) }
    }

    pub(super) fn records(&self) -> Option<Opener> {
        if let Origin::Records(open) = &*self.origin { Some(Arc::clone(open)) } else { None }
    }

    pub(super) fn batches(&self) -> Option<Arc<[RecordBatch]>> {
        if let Origin::Arrow(batches) = &*self.origin { Some(Arc::clone(batches)) } else { None }
    }

    /// The bytes from `position` on, as they are stored.
    pub(super) fn read_from(&self, position: u64) -> io::Result<Box<dyn Read + Send>> {
        if let Origin::Path { path, spool } = &*self.origin {
            let mut spool = lock(spool);
            if spool.is_none() && is_stdin(path) {
                *spool = Some(Spool::new(io::stdin())?);
            } else if spool.is_none() {
                let mut file = File::open(path)?;
                if file.metadata()?.is_file() {
                    file.seek(SeekFrom::Start(position))?;
                    return Ok(Box::new(file));
                }
                *spool = Some(Spool::new(file)?);
            }
        }
        Ok(Box::new(Replay { origin: Arc::clone(&self.origin), position }))
    }

    /// The count of stored bytes. A pipe is read to its end for that.
    #[cfg(feature = "parquet")]
    pub(super) fn size(&self) -> io::Result<u64> {
        match &*self.origin {
            Origin::Path { path, .. } if !is_stdin(path) && path.is_file() => {
                Ok(path.metadata()?.len())
            }
            _ => io::copy(&mut self.read_from(0)?, &mut io::sink()),
        }
    }

    pub(super) fn failed(&self, source: io::Error) -> Error {
        Error::reading(&self.name, source)
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A pipe, and a copy of what has come through it.
struct Spool {
    /// Gone once it has ended, since a terminal would wait for more.
    pipe: Option<Box<dyn Read + Send>>,
    copy: File,
    /// How many bytes the pipe has given.
    taken: u64,
}

impl Spool {
    fn new(pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let copy = tempfile::tempfile().map_err(cannot_copy)?;
        Ok(Self { pipe: Some(Box::new(pipe)), copy, taken: 0 })
    }

    fn read_at(&mut self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.copy.seek(SeekFrom::Start(position))?;
        if position < self.taken {
            return match self.copy.read(buffer)? {
                0 => Err(cannot_copy(io::ErrorKind::WriteZero.into())),
                count => Ok(count),
            };
        }
        let Some(pipe) = &mut self.pipe else { return Ok(0) };
        let count = pipe.read(buffer)?;
        if count == 0 {
            self.pipe = None;
        }
        self.taken += count as u64;
        self.copy.write_all(&buffer[..count]).map_err(cannot_copy)?;
        Ok(count)
    }
}

fn cannot_copy(cause: io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot copy the pipe to a temporary file ({cause}); free some disk, or set TMPDIR"
    ))
}

/// One reading of bytes that several readers share.
struct Replay {
    origin: Arc<Origin>,
    position: u64,
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &*self.origin {
            _ if buffer.is_empty() => 0,
            Origin::Records(_) | Origin::Arrow(_) => 0,
            Origin::Memory(bytes) => {
                bytes.get(self.position as usize..).unwrap_or_default().read(buffer)?
            }
            Origin::Path { spool, .. } => {
                lock(spool).as_mut().map_or(Ok(0), |spool| spool.read_at(self.position, buffer))?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}
