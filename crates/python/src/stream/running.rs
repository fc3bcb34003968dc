//! An iterator with threads, in an interpreter that forks and is interrupted.

use std::sync::{Mutex, PoisonError};
use std::{mem, process};

use pyo3::prelude::*;

use crate::calls::released;
use crate::error::{Failure, Result};

pub(crate) struct Running<T: Send> {
    /// Never locked: Python's objects must be `Sync`.
    iterator: Option<Mutex<T>>,
    process: u32,
}

impl<T: Send> Running<T> {
    pub(crate) fn start(
        py: Python<'_>,
        start: impl FnOnce() -> Result<T> + Send,
    ) -> PyResult<Self> {
        released(py, || Ok(Self { iterator: Some(start()?.into()), process: process::id() }))
    }

    /// Works without the GIL. Work that fails or is interrupted may have lost data, so it is the last.
    pub(crate) fn advance<U: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut T) -> Result<U> + Send,
    ) -> PyResult<U> {
        let is_here = self.process == process::id();
        let Some(iterator) = self.iterator.as_mut().filter(|_| is_here) else {
            let fault = "this iterator has stopped, or belongs to another process; make a new one";
            return Err(Failure::setting(fault).into());
        };
        let iterator = iterator.get_mut().unwrap_or_else(PoisonError::into_inner);
        released(py, || work(iterator)).inspect_err(|_| self.stop(py))
    }

    pub(crate) fn stop(&mut self, py: Python<'_>) {
        let iterator = self.iterator.take();
        if self.process == process::id() {
            py.detach(|| drop(iterator));
        } else {
            // A fork has none of the threads, and would wait for them for ever.
            mem::forget(iterator);
        }
    }
}

impl<T: Send> Drop for Running<T> {
    fn drop(&mut self) {
        if self.iterator.is_some() {
            Python::attach(|py| self.stop(py));
        }
    }
}
