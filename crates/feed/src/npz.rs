//! Batches into a file that `numpy.load` opens.

use std::fmt;
use std::io::{self, Write};

use ndarray_npy::WriteNpyExt;
use zip::write::{SimpleFileOptions, StreamWriter, ZipWriter};

use crate::{Batch, Error, Result};

/// Writes batches as an `.npz` file, whose arrays are named as in `000012/input_ids`.
pub struct NpzWriter<W: Write> {
    zip: ZipWriter<StreamWriter<W>>,
    batches: u64,
}

impl<W: Write> NpzWriter<W> {
    /// Starts a file in `out`, which may be a pipe.
    pub fn new(out: W) -> Self {
        Self { zip: ZipWriter::new_stream(out), batches: 0 }
    }

    /// Adds the [named arrays](Batch::named_arrays) of the next batch.
    ///
    /// # Errors
    ///
    /// If they cannot be written.
    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        for (name, array) in batch.named_arrays() {
            let options = SimpleFileOptions::default().large_file(array.len() >= 1 << 28);
            let name = format!("{:06}/{name}.npy", self.batches);
            self.zip.start_file(name, options).map_err(|error| Error::Write(error.into()))?;
            array
                .write_npy(&mut self.zip)
                .map_err(|error| Error::Write(io::Error::other(error)))?;
        }
        self.batches += 1;
        Ok(())
    }

    /// Writes the list of the arrays, without which the file cannot be opened.
    ///
    /// # Errors
    ///
    /// If it cannot be written.
    pub fn finish(self) -> Result<W> {
        Ok(self.zip.finish().map_err(|error| Error::Write(error.into()))?.into_inner())
    }
}

impl<W: Write> fmt::Debug for NpzWriter<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("NpzWriter").field("batches", &self.batches).finish_non_exhaustive()
    }
}
