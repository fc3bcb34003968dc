//! Tables in a format of the caller's own, whose rows have named cells.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use mlkit_files::parallel_map;

use super::blocks::BLOCK_BYTES;
use super::file::{File, Rows};
use super::grid::{Faults, GridBuilder};
use super::json::{Keys, position};
use super::survey::Evidence;
use super::{BadRow, BadRows, Error, Fault, Place, Table};
use crate::{Result, StepError};

/// What a record counts for in a block beyond its size, so that tiny ones fill it too.
const RECORD_BYTES: usize = 64;

/// A row of an [`Input::records`](super::Input::records).
pub trait Record: Send {
    /// The name of its file, and its own name there.
    fn origin(&self) -> (String, String);

    /// About how many bytes it holds.
    fn size(&self) -> usize;

    /// The columns that it offers to learn from. [`cell`](Self::cell) may know more.
    ///
    /// # Errors
    ///
    /// If the record is malformed, which makes it a bad row.
    fn columns(&self) -> Result<Vec<Cow<'_, str>>, Fault>;

    /// What it has for a column.
    ///
    /// # Errors
    ///
    /// As for [`columns`](Self::columns).
    fn cell(&self, column: &str) -> Result<Cell<'_>, Fault>;

    /// As [`cell`](Self::cell), where only text will do. `None` stands for an absent cell.
    ///
    /// # Errors
    ///
    /// Also if the cell is binary, or is absent and `is_required`.
    fn text(&self, column: &str, is_required: bool) -> Result<Option<Cow<'_, str>>, Fault> {
        match self.cell(column)? {
            Cell::Text(text) => Ok(Some(text)),
            Cell::Binary => Err(Fault::Binary { column: column.to_owned() }),
            Cell::Absent if is_required => Err(Fault::Absent {
                column: column.to_owned(),
                present: self.columns()?.into_iter().map_into().collect(),
            }),
            Cell::Absent => Ok(None),
        }
    }
}

/// What a [`Record`] has for a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell<'a> {
    /// Nothing: a missing value, unless the column is [required](Table::required).
    Absent,
    /// A value, which is read as one in JSON Lines is.
    Text(Cow<'a, str>),
    /// Bytes that are no text. Fitting leaves out a column that mostly has such.
    Binary,
}

/// One reading of some records.
pub type Records = Box<dyn Iterator<Item = Result<Box<dyn Record>, StepError>> + Send>;

pub(super) type Opener = Arc<dyn Fn() -> Result<Records, StepError> + Send + Sync>;
pub(super) type RecordBlock = Vec<Box<dyn Record>>;

pub(super) fn blocks(
    open: &Opener,
) -> Result<impl Iterator<Item = Result<RecordBlock, Error>> + use<>, Error> {
    Ok(open().map_err(Error::Records)?.fuse().batching(|records| {
        let (mut block, mut bytes) = (Vec::new(), 0);
        while bytes < BLOCK_BYTES {
            match records.next() {
                Some(Ok(record)) => {
                    bytes += record.size() + RECORD_BYTES;
                    block.push(record);
                }
                Some(Err(error)) => return Some(Err(Error::Records(error))),
                None => break,
            }
        }
        (!block.is_empty()).then_some(Ok(block))
    }))
}

pub(super) fn locate(record: &dyn Record) -> (String, Place) {
    let (file, name) = record.origin();
    (file, Place::Sample(name))
}

impl BadRow {
    /// A fault, with the place of its record.
    pub fn of_record(record: &dyn Record, fault: Fault) -> Self {
        let (file, place) = locate(record);
        Self { file, place, fault }
    }
}

/// The rows of a block, with a column for each of `keys`.
pub(super) fn rows(block: &RecordBlock, keys: &Keys, settings: &Table) -> Rows<'static> {
    let (mut grid, mut faults) = (GridBuilder::new(BLOCK_BYTES), Faults::default());
    let columns = keys.iter().map(|key| (key, settings.required.contains(key))).collect_vec();
    let (limit, mut cells) = (settings.max_line_bytes, Vec::new());
    for (row, record) in block.iter().enumerate() {
        cells.clear();
        let read = columns.iter().try_for_each(|&(key, is_required)| {
            record.text(key, is_required).map(|text| cells.push(text.unwrap_or_default()))
        });
        let is_too_long = cells.iter().map(|cell| cell.len()).sum::<usize>() > limit;
        if let Some(fault) = read.err().or(is_too_long.then_some(Fault::TooLong { limit })) {
            faults.add(row, || fault);
            cells = vec![Cow::Borrowed(""); keys.len()];
        }
        grid.push_row(cells.iter().map(|cell| &**cell));
    }
    Rows { grid: grid.finish(), offsets: (0..block.len()).collect(), faults }
}

/// Fails if no record has one of the `wanted` columns. A scan tells that of the required ones.
pub(super) fn check_columns(file: &File, open: &Opener, wanted: &[&str]) -> Result<()> {
    let is_optional = |column: &&str| !file.settings.required.iter().any(|other| other == column);
    let mut unseen = wanted.iter().copied().filter(is_optional).collect_vec();
    if unseen.is_empty() {
        return Ok(());
    }
    let mut present = Vec::new();
    for record in open().map_err(Error::Records)? {
        let record = record.map_err(Error::Records)?;
        unseen.retain(|column| record.cell(column) == Ok(Cell::Absent));
        if unseen.is_empty() {
            return Ok(());
        }
        if present.is_empty() {
            present.extend(record.columns().into_iter().flatten().map(Cow::into_owned));
        }
    }
    let needed_by = format!("reading {}", file.name());
    Err(crate::Error::missing_column(needed_by, unseen[0], present.iter().map(String::as_str)))
}

/// The columns of some records.
#[derive(Default)]
pub(super) struct Found {
    keys: Keys,
    /// With how many more of its cells are binary than text.
    columns: Vec<(Evidence, i64)>,
}

impl Found {
    pub(super) fn of(file: &Arc<File>, open: &Opener) -> Result<Self, Error> {
        let (shared, threads) = (Arc::clone(file), file.settings.threads.get());
        let look = move |block: Result<_, Error>| Self::in_block(&shared, &block?);
        let mut all = Self::default();
        for found in parallel_map(blocks(open)?, if threads > 1 { threads } else { 0 }, look) {
            let Self { keys, columns } = found?;
            for (likely, (key, (evidence, lead))) in keys.iter().zip(columns).enumerate() {
                let column = all.column(key, likely);
                column.0.merge(evidence);
                column.1 += lead;
            }
            file.check_width(all.keys.len())?;
        }
        if all.keys.is_empty() { Err(Error::Empty { file: file.name() }) } else { Ok(all) }
    }

    fn in_block(file: &File, block: &RecordBlock) -> Result<Self, Error> {
        let mut found = Self::default();
        for (row, record) in block.iter().enumerate() {
            let mut look = || {
                for (likely, key) in record.columns()?.iter().enumerate() {
                    let (evidence, lead) = found.column(key, likely);
                    if let Cell::Text(text) = record.cell(key)? {
                        *lead -= 1;
                        evidence.add(file.notation(likely), text.as_bytes(), row);
                    } else {
                        *lead += 1;
                    }
                }
                Ok(())
            };
            if let (Err(fault), BadRows::Fail) = (look(), &file.settings.bad_rows) {
                return Err(BadRow::of_record(&**record, fault).into());
            }
        }
        for ((evidence, _), key) in found.columns.iter_mut().zip(&found.keys) {
            *evidence = std::mem::take(evidence).located(key, |row| locate(&*block[row]));
        }
        Ok(found)
    }

    fn column(&mut self, key: &str, likely: usize) -> &mut (Evidence, i64) {
        let column = position(&self.keys, key, likely).unwrap_or_else(|| {
            self.columns.push(Default::default());
            self.keys.insert_full(key.to_owned()).0
        });
        &mut self.columns[column]
    }

    /// The columns of text with what they have shown, and the names of the binary ones.
    pub(super) fn parted(self) -> (Vec<(String, Evidence)>, Vec<String>) {
        self.keys.into_iter().zip(self.columns).partition_map(|(key, (evidence, lead))| {
            if lead > 0 {
                itertools::Either::Right(key)
            } else {
                itertools::Either::Left((key, evidence))
            }
        })
    }
}
