//! Where results and messages go.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish};
use mlkit::files::OutputFile;

/// Prints a result and a line end. Unlike `println!`, it does not panic on a closed pipe.
pub(crate) fn print(result: impl Display) -> Result<()> {
    writeln!(io::stdout().lock(), "{result}").context("cannot write the output")
}

/// Prints a message to stderr. There is nowhere to report a failure to do so.
pub(crate) fn note(message: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{message}");
}

/// A spinner that shows only on a terminal, and goes when it is dropped.
pub(crate) fn spinner() -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}

/// Writes to the file at `path`, whole or not at all, or to stdout if there is none or it is `-`.
pub(crate) fn write_to<T>(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let result = write(&mut out)?;
        out.flush().context("cannot write the output").map(|()| result)
    };
    let Some(path) = path.filter(|&path| path != "-") else {
        return buffered(&mut io::stdout().lock());
    };
    let mut file = OutputFile::create(path)?;
    let result = buffered(&mut file)?;
    file.commit()?;
    Ok(result)
}

/// Fails before any work is done if `out` cannot be written, or would replace one of `inputs`.
pub(crate) fn check_writable<'a>(
    out: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    // Opening a pipe or a device just to try it would be noticed at its other end.
    if out == "-" || fs::metadata(out).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(());
    }
    let resolved = |path: &Path| fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
    if inputs.into_iter().any(|input| resolved(input) == resolved(out)) {
        bail!(
            "{}: is given twice, and would be overwritten; give the output another name",
            out.display()
        );
    }
    Ok(OutputFile::create(out).map(drop)?)
}
