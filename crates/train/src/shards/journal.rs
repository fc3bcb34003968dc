//! The hidden file by which a later run knows what an earlier one finished.
//!
//! Its first line is a hash of the job, and each other is a receipt in JSON. A receipt is written
//! before its shards are put in place, and holds only if they all are. So a run that is killed at
//! any moment loses just the shards that it was writing.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::FilterReport;
use super::outputs::cannot_write;
use crate::{Error, Result};

/// What became of one shard of the input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub(super) shard: usize,
    /// A hash of the sizes and times of its files.
    pub(super) stamp: u64,
    /// The size of each shard that it gave.
    pub(super) sizes: Vec<u64>,
    pub(super) report: FilterReport,
}

pub(super) struct Journal {
    path: PathBuf,
    /// Locked, so that no two runs write the same shards.
    file: Mutex<File>,
    /// The job of the last run, and its receipts.
    job: String,
    pub(super) receipts: HashMap<usize, Receipt>,
}

impl Journal {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let (failed, mut bytes) = (cannot_write(path), Vec::new());
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(&failed)?;
        let mut file =
            File::options().read(true).append(true).create(true).open(path).map_err(&failed)?;
        // Some shared file systems have no locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let fault = "another run is writing these shards; wait for it, or stop it";
            return Err(Error::Destination { path: path.to_owned(), fault });
        }
        file.read_to_end(&mut bytes).map_err(&failed)?;
        let text = String::from_utf8_lossy(&bytes);
        let job = text.lines().next().unwrap_or_default().to_owned();
        let receipts = text.lines().filter_map(|line| serde_json::from_str::<Receipt>(line).ok());
        let receipts = receipts.map(|receipt| (receipt.shard, receipt)).collect();
        Ok(Self { path: path.to_owned(), file: Mutex::new(file), job, receipts })
    }

    pub(super) fn is_of(&self, job: &str) -> bool {
        self.job == job
    }

    /// Forgets the last run.
    pub(super) fn start(&mut self, job: &str) -> Result<()> {
        self.receipts.clear();
        self.with_file(|file| file.set_len(0).and_then(|()| file.write_all(job.as_bytes())))
    }

    pub(super) fn add(&self, receipt: &Receipt) -> Result<()> {
        // The line end comes first, as the last line may have been cut short.
        let line = format!("\n{}", serde_json::json!(receipt));
        self.with_file(|file| file.write_all(line.as_bytes()))
    }

    /// Removes a journal that has no receipt, so that a run that wrote nothing leaves nothing.
    pub(super) fn remove_if_unused(&self) {
        if fs::read(&self.path).is_ok_and(|bytes| !bytes.contains(&b'\n')) {
            let _ = fs::remove_file(&self.path);
        }
    }

    fn with_file(&self, write: impl FnOnce(&mut File) -> std::io::Result<()>) -> Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        write(&mut file).and_then(|()| file.sync_data()).map_err(cannot_write(&self.path))
    }
}
