//! Turns each row into the number that a split goes by.

use arrow_array::RecordBatch;
use arrow_array::timezone::Tz;
use arrow_cast::cast;
use arrow_cast::parse::string_to_datetime;
use arrow_schema::DataType;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Rule;
use crate::{Accept, Data, Error, Kind, Result, Scan, Value, with_rows};

const NEEDED_BY: &str = "the split";

/// The rows of some data, each with a key.
#[derive(Clone)]
pub(super) struct Keys {
    pub(super) data: Data,
    /// The position of the column that keys are made from, if there is one.
    pub(super) reads: Vec<usize>,
    pub(super) column: String,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
enum Meaning {
    /// All rows are alike.
    Nothing,
    /// A hash, so that the order of keys is a random order of the categories.
    Category { seed: u64 },
    /// A later time has a greater key.
    Time,
}

impl Keys {
    pub(super) fn new(data: &Data, rule: &Rule, seed: u64) -> Result<Self> {
        let (column, meaning) = match rule {
            Rule::Random => {
                let (reads, column) = Default::default();
                return Ok(Self { data: data.clone(), reads, column, meaning: Meaning::Nothing });
            }
            Rule::Stratified(column) | Rule::Group(column) => (column, Meaning::Category { seed }),
            Rule::Time(column) => (column, Meaning::Time),
        };
        let (shape, column) = (data.shape(), column.clone());
        let index = shape.index_of(&column, NEEDED_BY)?;
        let found = shape.columns()[index].kind;
        let wanted = match meaning {
            Meaning::Time if found != Kind::Text => Accept::Only(Kind::Number),
            _ => Accept::Category,
        };
        if !wanted.allows(found) {
            return Err(Error::WrongKind {
                needed_by: NEEDED_BY.to_owned(),
                column,
                wanted,
                found,
            });
        }
        Ok(Self { data: data.clone(), reads: vec![index], column, meaning })
    }

    /// Scans the data, and calls `see` with each row's key.
    pub(super) fn for_each(&self, mut see: impl FnMut(u64)) -> Result<()> {
        let mut read = self.reader();
        let scan = Scan { columns: self.reads.clone(), threads: self.data.threads() };
        for batch in self.data.read(&scan)? {
            read(&batch?)?.into_iter().for_each(&mut see);
        }
        Ok(())
    }

    /// A function from each batch of one scan, holding the columns of `reads`, to its keys.
    pub(super) fn reader(&self) -> impl FnMut(&RecordBatch) -> Result<Vec<u64>> + Send + use<> {
        let (meaning, mut first_row) = (self.meaning, 1);
        move |batch| {
            let keys = match meaning {
                Meaning::Nothing => vec![0; batch.num_rows()],
                Meaning::Category { seed } => with_rows(batch, Accept::Category, |rows| {
                    rows.column(0).map(|value| hash(value, seed)).collect()
                })?,
                Meaning::Time => times(batch, first_row)?,
            };
            first_row += keys.len() as u64;
            Ok(keys)
        }
    }
}

fn hash(category: Value<'_>, seed: u64) -> u64 {
    match category {
        Value::Text(text) => xxh3_64_with_seed(text.as_bytes(), seed),
        // Adding zero turns -0 into 0.
        Value::Number(number) => xxh3_64_with_seed(&(number + 0.0).to_le_bytes(), seed),
        Value::Key(key) => xxh3_64_with_seed(&key.to_le_bytes(), seed),
        // No text, number or key is spelled by these bytes.
        _ => xxh3_64_with_seed(&[0xff], seed),
    }
}

fn times(batch: &RecordBatch, first_row: u64) -> Result<Vec<u64>> {
    let (name, mut array) = (batch.schema_ref().field(0).name(), batch.column(0).clone());
    if array.data_type().is_temporal() {
        array = cast(&array, &DataType::Int64)?;
    }
    let utc: Tz = "+00:00".parse()?;
    let key = |(value, row): (Value<'_>, u64)| {
        let time = match value {
            Value::Text(text) => {
                string_to_datetime(&utc, text.trim()).ok().map(|at| at.timestamp_micros() as f64)
            }
            other => other.number(),
        };
        let wanted = "a number, or a time like 2024-03-01 or 2024-03-01T12:30:00";
        time.map(in_order).ok_or_else(|| Error::bad_cell(row, name, value, wanted))
    };
    let batch = RecordBatch::try_from_iter([(name, array)])?;
    with_rows(&batch, Accept::Any, |rows| rows.column(0).zip(first_row..).map(key).collect())?
}

/// An integer that sorts as the number does.
fn in_order(number: f64) -> u64 {
    if number < 0.0 { !number.to_bits() } else { number.to_bits() | 1 << 63 }
}
