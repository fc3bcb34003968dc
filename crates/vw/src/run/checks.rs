//! Refuses, before any work is done, a run that could not end well.

use std::path::{Path, PathBuf};

use itertools::{Itertools, chain};
use mlkit_files::OutputFile;

use crate::input::is_stream;
use crate::report::is_stdout;
use crate::{Error, Job, Result, Run, Validation};

pub(super) fn check(Run { input, jobs }: &Run) -> Result<()> {
    let mut readings =
        jobs.iter().map(|job| (&job.settings.text, job.settings.task.label_format()));
    Error::unless(
        readings.all_equal(),
        "models that share one reading need the same labels, --hash, --hash_seed, --ngram, \
         --skips, --affix, --ignore and --keep",
    )?;
    for Job { output, settings, .. } in jobs {
        Error::unless(
            !output.needs_names() || settings.has_named_weights(),
            "--audit and --invert_hash cannot name the weights of the FTRL family, of low-rank \
             crosses, of a hidden layer, of slots, or of a fixed number of actions",
        )?;
        Error::unless(output.model.is_some() || !output.save_per_pass, "--save_per_pass needs -f")?;
    }

    let validation = if let Validation::File(path) = &input.validation { Some(path) } else { None };
    let mut taken = chain(&input.data, validation).map(|path| resolved(path)).collect_vec();
    let cache = input.cache.iter().map(|cache| &cache.path);
    for path in chain(jobs.iter().flat_map(|job| job.output.paths()), cache) {
        Error::unless(
            !path.is_dir(),
            format_args!("{}: is a folder; name a file", path.display()),
        )?;
        if !is_stdout(path) && !is_stream(path) {
            Error::unless(
                !taken.contains(&resolved(path)),
                format_args!("{}: is named twice, and would be overwritten", path.display()),
            )?;
            taken.push(resolved(path));
        }
    }
    // Models are written last, so a folder that is missing would show only then.
    let models = jobs.iter().flat_map(|job| job.output.models());
    let mut files = models.filter(|path| !is_stdout(path) && !is_stream(path));
    files.try_for_each(|path| Ok(OutputFile::create(path).map(drop)?))
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}
