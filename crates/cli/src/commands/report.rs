//! The `--report` flag of the commands that have a table model.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mlkit::train::{Model, Quality};

use crate::output::{check_writable, write_to};

#[derive(Args)]
pub(super) struct Report {
    /// Also write a page of plots: quality, importance, and each column's effect
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl Report {
    pub(super) fn is_wanted(&self) -> bool {
        self.report.is_some()
    }

    pub(super) fn check<'a>(&self, others: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        self.report.as_ref().map_or(Ok(()), |path| check_writable(path, others))
    }

    pub(super) fn write(&self, model: &Model, quality: Option<&Quality>) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        write_to(Some(path), |out| Ok(out.write_all(model.report(quality).as_bytes())?))
    }
}
