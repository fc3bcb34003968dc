//! The files of a folder, as samples.

use std::fs;
use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use walkdir::WalkDir;

use crate::{Error, Field, Key, KeyRule, Origin, Result, Sample};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: Key,
    field: String,
    path: PathBuf,
}

/// The samples of [`folder_samples`], in the order of their keys. Files are read as they come up.
#[derive(Debug)]
pub struct FolderSamples {
    origin: Arc<Origin>,
    entries: Peekable<std::vec::IntoIter<Entry>>,
    left_out: Vec<PathBuf>,
}

/// The files under `folder`, grouped by key: `cats/a.jpg` and `cats/a.cls` are the sample `cats/a`.
///
/// Links are followed. Hidden files and folders are passed over, and so are the files in `except`,
/// such as the shards of an earlier run.
///
/// # Errors
///
/// If a folder cannot be listed, or a link is broken or leads in a circle.
pub fn folder_samples(folder: &Path, rule: KeyRule, except: &[PathBuf]) -> Result<FolderSamples> {
    let root = fs::canonicalize(folder).map_err(cannot_open(folder))?;
    let except: foldhash::HashSet<_> =
        except.iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
    let walk = WalkDir::new(&root).min_depth(1).follow_links(true).into_iter();

    let (mut entries, mut left_out) = (Vec::new(), Vec::new());
    for found in walk.filter_entry(|found| !found.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let found = found.map_err(|error| {
            let path = error.path().unwrap_or(folder).display().to_string();
            Error::Open { path, source: error.into() }
        })?;
        if found.file_type().is_dir() || except.contains(found.path()) {
            continue;
        }
        let within = found.path().strip_prefix(&root).unwrap_or(found.path());
        let name = within.iter().map(|part| part.as_encoded_bytes()).collect_vec().join(&b'/');
        let path = folder.join(within);
        match rule.split(&name).filter(|_| found.file_type().is_file()) {
            Some((key, field)) => {
                entries.push(Entry {
                    key: key.into(),
                    field: String::from_utf8_lossy(field).into(),
                    path,
                });
            }
            None => left_out.push(path),
        }
    }
    entries.sort_unstable();
    left_out.sort_unstable();
    let origin = Arc::new(Origin::Url(folder.display().to_string()));
    Ok(FolderSamples { origin, entries: entries.into_iter().peekable(), left_out })
}

impl FolderSamples {
    /// The files that can be part of no sample, such as those with no dot in their name.
    pub fn left_out(&self) -> &[PathBuf] {
        &self.left_out
    }
}

impl Iterator for FolderSamples {
    type Item = Result<Sample>;

    fn next(&mut self) -> Option<Result<Sample>> {
        let key = self.entries.peek()?.key.clone();
        let entries = self.entries.peeking_take_while(|entry| entry.key == key).collect_vec();
        let read = |entry: Entry| {
            let data = fs::read(&entry.path).map_err(cannot_open(&entry.path))?;
            Ok(Field { name: entry.field.into(), data: data.into() })
        };
        let fields: Result<_> = entries.into_iter().map(read).collect();
        Some(fields.map(|fields| Sample { key, origin: Arc::clone(&self.origin), fields }))
    }
}

fn cannot_open(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |source| Error::Open { path: path.display().to_string(), source }
}
