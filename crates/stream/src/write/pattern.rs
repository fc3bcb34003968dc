//! The names of numbered shards, such as `train-%06d.tar`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(super) struct Pattern {
    pub(super) folder: PathBuf,
    before: String,
    /// The least number of digits, and the text after them. None for a single shard.
    number: Option<(usize, String)>,
}

impl Pattern {
    pub(super) fn parse(pattern: &Path) -> Result<Self> {
        let wrong = || Error::Pattern {
            pattern: crate::source::redact(&pattern.to_string_lossy()),
            fault: "is not a local file's name with one number in it, like `train-%06d.tar`".into(),
        };
        let text = pattern.to_string_lossy();
        if text == "-" || text.ends_with('/') || crate::source::is_url(&text) || pattern.is_dir() {
            return Err(wrong());
        }
        let name = pattern.file_name().and_then(|name| name.to_str()).ok_or_else(wrong)?;
        let folder = pattern.parent().unwrap_or(Path::new("")).to_owned();
        let Some((before, rest)) = name.split_once('%') else {
            return Ok(Self { folder, before: name.into(), number: None });
        };
        let (width, after) =
            rest.split_once('d').filter(|_| !rest.contains('%')).ok_or_else(wrong)?;
        let width: u8 = if width.is_empty() { 0 } else { width.parse().map_err(|_| wrong())? };
        Ok(Self { folder, before: before.into(), number: Some((width.into(), after.into())) })
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.number.is_some()
    }

    pub(super) fn path(&self, index: u64) -> PathBuf {
        self.folder.join(match &self.number {
            Some((width, after)) => format!("{}{index:0width$}{after}", self.before),
            None => self.before.clone(),
        })
    }

    /// The shards of this pattern that exist, from `first` on, in order.
    pub(super) fn existing(&self, first: u64) -> Result<Vec<PathBuf>> {
        let Some((_, after)) = &self.number else {
            return Ok(Some(self.path(0)).into_iter().filter(|path| path.is_file()).collect());
        };
        let unreadable = |source| Error::Open { path: self.folder.display().to_string(), source };
        let entries = match Path::new(".").join(&self.folder).read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(unreadable)?,
        };
        let mut indices = Vec::new();
        for entry in entries {
            let name = entry.map_err(unreadable)?.file_name();
            let digits =
                name.to_str().and_then(|name| name.strip_prefix(&self.before)?.strip_suffix(after));
            let index = digits.and_then(|digits| digits.parse().ok());
            indices
                .extend(index.filter(|&index| index >= first && self.path(index).ends_with(&name)));
        }
        indices.sort_unstable();
        Ok(indices.into_iter().map(|index| self.path(index)).collect())
    }
}
