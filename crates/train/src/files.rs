use std::path::Path;

use mlkit_pipeline::table::{BadRows, FASTTEXT_LABEL, Input, Table};

#[cfg(feature = "stream")]
use crate::shards::ShardTable;
use crate::{DateOrder, Result};

/// Some tables, and how to read them. By default everything is worked out from each file.
#[derive(Clone, Debug)]
#[must_use]
pub struct Files {
    pub(crate) input: Input,
    table: Table,
    skips_bad_rows: bool,
    pub(crate) date_order: Option<DateOrder>,
    #[cfg(feature = "stream")]
    shards: Option<ShardTable>,
}

impl Files {
    /// The rows of these files, one after the other. The path `-` is standard input.
    ///
    /// With the feature `stream`, names of tar shards, and of folders or lists of them, give a row for
    /// each sample.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        #[cfg(feature = "stream")]
        if paths.iter().any(mlkit_stream::Shards::are_named_by) {
            return Self::of_shards(ShardTable::at(paths));
        }
        Input::paths(paths).into()
    }

    /// A row for each sample of a data set, with the columns that [`shards`](crate::shards) describes.
    #[cfg(feature = "stream")]
    pub fn shards(dataset: mlkit_stream::Dataset) -> Self {
        Self::of_shards(ShardTable::of(dataset))
    }

    /// Has a field of the samples, or a key in their JSON, stand for a model's column. Files that are
    /// no shards have no fields, and stay as they are.
    #[cfg(feature = "stream")]
    pub fn field(self, column: impl Into<String>, field: impl Into<String>) -> Self {
        let Some(mut shards) = self.shards.clone() else { return self };
        shards.fields.insert(column.into(), field.into());
        Self { input: shards.input(), shards: Some(shards), ..self }
    }

    /// The local shards that will be read, with patterns, folders and lists expanded.
    ///
    /// # Errors
    ///
    /// If a pattern matches nothing, or a list cannot be read.
    #[cfg(feature = "stream")]
    pub fn shard_paths(&self) -> Result<Vec<std::path::PathBuf>> {
        let dataset = self.shards.as_ref().map(ShardTable::dataset).transpose()?;
        Ok(dataset.into_iter().flat_map(|dataset| dataset.paths()).map(Into::into).collect())
    }

    #[cfg(feature = "stream")]
    fn of_shards(shards: ShardTable) -> Self {
        let files = Self::from(shards.input());
        Self { shards: Some(shards), ..files }
    }

    /// The column that the files themselves mark as their label, as fastText's do.
    ///
    /// # Errors
    ///
    /// If the first file cannot be opened.
    pub fn label(&self) -> Result<Option<&'static str>> {
        Ok(self.table.finds_fasttext(&self.input)?.then_some(FASTTEXT_LABEL))
    }

    /// Sets the separator, the encoding, the limits and so on.
    pub fn table(self, table: Table) -> Self {
        Self { table, ..self }
    }

    /// Passes over the rows that cannot be read, where by default the first is an error. They are
    /// counted in [`Input::bad_rows`].
    pub fn skip_bad_rows(self, skips_bad_rows: bool) -> Self {
        Self { skips_bad_rows, ..self }
    }

    /// Says how to read `03/04/2020`. By default the column's other dates tell.
    pub fn date_order(self, date_order: Option<DateOrder>) -> Self {
        Self { date_order, ..self }
    }

    /// What is read.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// The loader's settings, with what becomes of a bad row if it is not to be an error.
    pub(crate) fn settings(&self, when_skipping: BadRows) -> Table {
        self.table.clone().bad_rows(if self.skips_bad_rows { when_skipping } else { BadRows::Fail })
    }
}

impl From<Input> for Files {
    fn from(input: Input) -> Self {
        Self {
            input,
            table: Table::new(),
            skips_bad_rows: false,
            date_order: None,
            #[cfg(feature = "stream")]
            shards: None,
        }
    }
}
