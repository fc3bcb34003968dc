use std::path::Path;

use mlkit_pipeline::table::{BadRows, Input, Table};

use crate::DateOrder;

/// Some tables, and how to read them. By default everything is worked out from each file.
#[derive(Clone, Debug)]
#[must_use]
pub struct Files {
    pub(crate) input: Input,
    table: Table,
    skips_bad_rows: bool,
    pub(crate) date_order: Option<DateOrder>,
}

impl Files {
    /// The rows of these files, one after the other. The path `-` is standard input.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Input::paths(paths).into()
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
        Self { input, table: Table::new(), skips_bad_rows: false, date_order: None }
    }
}
