//! How to read a table.

use std::num::{NonZeroU64, NonZeroUsize};

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

use super::file::{Expected, File, Layout};
use super::{Error, Input, TableLoader, survey};
use crate::{Kind, LoaderEstimator, Result};

/// The default of [`Table::max_line_bytes`]: 64 MiB.
pub const DEFAULT_MAX_LINE_BYTES: usize = 64 << 20;

/// The default of [`Table::max_columns`].
pub const DEFAULT_MAX_COLUMNS: usize = 100_000;

/// Keeps every position in a block within Arrow's 32-bit offsets.
const HIGHEST_LINE_LIMIT: usize = 1 << 30;

/// How a file spells its rows. Compression is always told from the first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Cells between separators, quoted as in RFC 4180.
    #[doc(alias = "Tsv")]
    Csv,
    /// One JSON object a line.
    JsonLines,
    /// Apache Parquet, which needs the crate's `parquet` feature.
    Parquet,
    /// A text a line, with any labels among its words as `__label__NAME`. The columns are
    /// [`FASTTEXT_LABEL`](super::FASTTEXT_LABEL) and [`FASTTEXT_TEXT`](super::FASTTEXT_TEXT).
    FastText,
}

/// What stands before a number's decimals. The other mark may then set off thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

/// Where a CSV file names its columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    /// On the first line that is no title.
    #[default]
    Find,
    /// On this line, counted from 1. The lines above it are ignored.
    Line(NonZeroU64),
    /// Nowhere. The columns are called `column_1`, `column_2` and so on.
    Absent,
}

/// How many rows decide the kinds of the columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Look {
    /// Every row.
    #[default]
    All,
    /// About the first megabyte, and on until every column has shown a value.
    ///
    /// A scan that then meets a cell which would have made its column text fails with
    /// [`Error::WrongGuess`], whatever [`BadRows`] says. So a column that has been read to its end
    /// has the kind that [`Look::All`] gives.
    Head,
}

/// What becomes of a row with a [`Fault`](super::Fault).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum BadRows {
    /// Reading stops with an error.
    #[default]
    Fail,
    /// The row is left out, and counted in [`Input::bad_rows`].
    Skip,
    /// The row stays with all its values missing, and is counted. A last, Boolean column of this
    /// name is true for such rows.
    Mark(String),
}

/// The settings for reading tables. With none, all is worked out from each file.
#[derive(Clone, Debug)]
#[must_use]
pub struct Table {
    pub(super) format: Option<Format>,
    pub(super) separator: Option<u8>,
    pub(super) quotes: bool,
    pub(super) header: Header,
    pub(super) decimal_mark: Option<DecimalMark>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) kinds: Vec<(String, Kind)>,
    pub(super) required: Vec<String>,
    pub(super) look: Look,
    pub(super) bad_rows: BadRows,
    pub(super) max_line_bytes: usize,
    pub(super) max_columns: usize,
    pub(super) threads: NonZeroUsize,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            format: None,
            separator: None,
            quotes: true,
            header: Header::Find,
            decimal_mark: None,
            encoding: None,
            kinds: Vec::new(),
            required: Vec::new(),
            look: Look::All,
            bad_rows: BadRows::Fail,
            max_line_bytes: DEFAULT_MAX_LINE_BYTES,
            max_columns: DEFAULT_MAX_COLUMNS,
            threads: mlkit_files::available_threads(),
        }
    }
}

impl Table {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the format. By default each file's first bytes tell it.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Sets what separates cells. By default it is a comma, tab, semicolon or bar, whichever fits.
    ///
    /// # Errors
    ///
    /// If `separator` is a quote, a line end, a digit, NUL or not ASCII.
    pub fn separator(self, separator: char) -> Result<Self> {
        if !separator.is_ascii() || matches!(separator, '"' | '\r' | '\n' | '\0' | '0'..='9') {
            return Err(Error::BadSeparator { separator }.into());
        }
        Ok(Self { separator: Some(separator as u8), ..self })
    }

    /// Sets whether `"` encloses cells, as it does by default, or is a character like any other.
    pub fn quotes(self, quotes: bool) -> Self {
        Self { quotes, ..self }
    }

    /// Says where the names of the columns are. The default is [`Header::Find`].
    pub fn header(self, header: Header) -> Self {
        Self { header, ..self }
    }

    /// Sets the decimal mark. By default each file's first rows tell it.
    pub fn decimal_mark(self, mark: DecimalMark) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// Sets the encoding of files that have no byte-order mark. The default is `utf-8`.
    ///
    /// # Errors
    ///
    /// If `label` is not one of the [WHATWG labels](https://encoding.spec.whatwg.org/#names-and-labels).
    pub fn encoding(self, label: &str) -> Result<Self> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Error::UnknownEncoding { label: label.to_owned() })?;
        // Decoding UTF-8 would replace bad bytes, where they should be reported.
        Ok(Self { encoding: (encoding != UTF_8).then_some(encoding), ..self })
    }

    /// Fixes a column as [`Kind::Number`] or [`Kind::Text`]. By default its cells decide.
    pub fn kind(mut self, column: impl Into<String>, kind: Kind) -> Self {
        self.kinds.push((column.into(), kind));
        self
    }

    /// Makes a bad row of a [`Record`](super::Record) that lacks one of these columns. By default it
    /// has a missing value there.
    pub fn required(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { required: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets how many rows decide the kinds. The default is [`Look::All`].
    pub fn look(self, look: Look) -> Self {
        Self { look, ..self }
    }

    /// Sets what becomes of bad rows. The default is [`BadRows::Fail`].
    pub fn bad_rows(self, bad_rows: BadRows) -> Self {
        Self { bad_rows, ..self }
    }

    /// Sets the size of the longest row, up to 1 GiB. The default is [`DEFAULT_MAX_LINE_BYTES`].
    pub fn max_line_bytes(self, bytes: usize) -> Self {
        Self { max_line_bytes: bytes.min(HIGHEST_LINE_LIMIT), ..self }
    }

    /// Sets how many columns a file may have. The default is [`DEFAULT_MAX_COLUMNS`].
    pub fn max_columns(self, max_columns: usize) -> Self {
        Self { max_columns, ..self }
    }

    /// Sets how many threads read. The default is one for each core. No result depends on it.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Whether the first file of `input` is read as [`Format::FastText`].
    ///
    /// # Errors
    ///
    /// If it cannot be opened.
    pub fn finds_fasttext(&self, input: &Input) -> Result<bool> {
        let first = input.parts.first().ok_or(Error::NoInput)?;
        let file = File::open(first, &self.clone().into(), &Expected::default())?;
        Ok(matches!(file.layout, Layout::FastText))
    }
}

impl LoaderEstimator for Table {
    type Loader = TableLoader;

    fn fit(&self, input: &Input) -> Result<TableLoader> {
        survey::fit(self, input)
    }
}
