//! The flags that say how to read tables.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use mlkit::pipeline::table::{
    DEFAULT_MAX_COLUMNS, DEFAULT_MAX_LINE_BYTES, DecimalMark, Header, Table,
};
use mlkit::stream::{Dataset, KeyRule, Shards};
use mlkit::train::{DateOrder, Files, Model};

use crate::output::note;
use crate::text::counted;

#[derive(Args)]
#[command(next_help_heading = "Reading (by default, each file tells)")]
pub(crate) struct Reading {
    /// What separates cells: one character, or `tab`
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<char>,
    /// What stands before a number's decimals
    #[arg(long = "decimal", value_name = "MARK")]
    decimal_mark: Option<Mark>,
    /// The encoding of files that are not UTF-8 and have no byte-order mark, such as `windows-1252`
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The line that names the columns
    #[arg(long, value_name = "LINE")]
    header_line: Option<NonZeroU64>,
    /// No line names the columns; call them column_1, column_2 and so on
    #[arg(long, conflicts_with = "header_line")]
    no_header: bool,
    /// Take `"` for a character like any other
    #[arg(long)]
    no_quotes: bool,
    /// How to read a date such as 03/04/2020
    #[arg(long, value_name = "ORDER")]
    date_order: Option<Order>,
    /// Pass over rows that cannot be read, and count them
    #[arg(long)]
    skip_bad_rows: bool,
    /// The size of the longest row
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_LINE_BYTES)]
    max_line_bytes: usize,
    /// The most columns in a file
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_COLUMNS)]
    max_columns: usize,
    /// Of shards: read ROOT/KEY/SHARD for each of --keys, and join them by sample key
    #[arg(long, requires = "keys")]
    root: Option<String>,
    /// Of shards: the folders under --root, such as captions,labels
    #[arg(long, requires = "root", value_delimiter = ',')]
    keys: Vec<String>,
    /// Of shards: end a key at the last dot of a file's name, not the first
    #[arg(long)]
    last_dot: bool,
    #[command(flatten)]
    fields: Fields,
    /// How many threads work; no result depends on it [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Args)]
pub(crate) struct Fields {
    /// Have a field of the samples, or a key in their JSON, stand for a column of the model's; may be
    /// repeated
    #[arg(long = "field", value_name = "COLUMN=FIELD", value_parser = column_and_field)]
    pub(crate) pairs: Vec<(String, String)>,
}

fn column_and_field(text: &str) -> Result<(String, String), &'static str> {
    let (column, field) = text.rsplit_once('=').ok_or("write a column, `=` and a field")?;
    Ok((column.to_owned(), field.to_owned()))
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    DayFirst,
    MonthFirst,
}

fn separator(text: &str) -> Result<char, std::char::ParseCharError> {
    if matches!(text, "tab" | "\\t") { Ok('\t') } else { text.parse() }
}

impl Reading {
    pub(crate) fn files(&self, paths: &[PathBuf]) -> Result<Files> {
        let header = self
            .header_line
            .map_or(if self.no_header { Header::Absent } else { Header::Find }, Header::Line);
        let mut table = Table::new()
            .header(header)
            .quotes(!self.no_quotes)
            .max_line_bytes(self.max_line_bytes)
            .max_columns(self.max_columns);
        if let Some(separator) = self.separator {
            table = table.separator(separator)?;
        }
        if let Some(encoding) = &self.encoding {
            table = table.encoding(encoding)?;
        }
        if let Some(mark) = self.decimal_mark {
            table = table.decimal_mark(match mark {
                Mark::Point => DecimalMark::Point,
                Mark::Comma => DecimalMark::Comma,
            });
        }
        if let Some(threads) = self.threads {
            table = table.threads(threads);
        }
        let order = self.date_order.map(|order| match order {
            Order::DayFirst => DateOrder::DayFirst,
            Order::MonthFirst => DateOrder::MonthFirst,
        });
        let files = self.named(paths)?.table(table).skip_bad_rows(self.skip_bad_rows);
        let with_field = |files: Files, (column, field): &(_, _)| files.field(column, field);
        Ok(self.fields.pairs.iter().fold(files.date_order(order), with_field))
    }

    fn named(&self, paths: &[PathBuf]) -> Result<Files> {
        let shards = match &self.root {
            Some(root) => {
                Shards::columns(root, &self.keys, paths.iter().map(|path| path.to_string_lossy()))?
            }
            None if self.last_dot => Shards::parse(paths)?,
            None => return Ok(Files::new(paths)),
        };
        let rule = if self.last_dot { KeyRule::LastDot } else { KeyRule::FirstDot };
        Ok(Files::shards(Dataset::new(shards).key_rule(rule)))
    }
}

/// Says how many rows were skipped, and what was wrong with the first.
pub(crate) fn note_bad_rows(files: &Files) {
    let skipped = files.input().bad_rows();
    if let Some(first) = skipped.first {
        note(format_args!(
            "note: skipped {}; the first: {first}",
            counted(skipped.count, "bad row")
        ));
    }
}

/// Says how many values the model had no feature for.
pub(crate) fn note_unknown_values(model: &Model) {
    let unknown = model.unknown_values();
    if let Some((column, most)) = unknown.iter().max_by_key(|(_, count)| count) {
        let all = counted(unknown.iter().map(|(_, count)| count).sum(), "value");
        note(format_args!(
            "note: {all} that training saw seldom or never counted as unknown, {most} in `{column}`"
        ));
    }
}
