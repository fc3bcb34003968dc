//! Which rows are held back. Each row gets a key, and rows with one key are never parted.

use arrow_array::RecordBatch;
use foldhash::HashSet;
use itertools::Itertools;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::split::{Split, TrainTest};
use mlkit_pipeline::steps::Function;
use mlkit_pipeline::{Accept, Column, Data, Kind, Plan, TransformerChain, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::recipe::dates_in;
use super::{Holdout, LABEL, Task, Trainer, in_memory, with_column};
use crate::prepare::{Calendar, CalendarPart};
use crate::{Result, Role};

const KEY: &str = "mlkit.key";
pub(super) const HELD: &str = "mlkit.held";

const HELD_SHARE: f64 = 0.15;
/// With fewer rows than this, each is held back in turn, in so many folds.
const ROWS_FOR_ONE_SPLIT: usize = 2000;
const FOLDS: usize = 5;

/// Rows to learn from and rows to measure on, in memory.
#[derive(Clone, Debug)]
pub(super) struct Parts {
    pub(super) train: RecordBatch,
    pub(super) test: RecordBatch,
}

/// The step that gives rows their keys: their time, or a hash of their group or their content.
pub(super) fn key_step(
    trainer: &Trainer,
    roles: &[(String, Role)],
    sample: &RecordBatch,
    data: &Data,
) -> Result<TransformerChain> {
    let step = match &trainer.holdout {
        Holdout::ByTime(column)
            if sample
                .schema_ref()
                .field_with_name(column)
                .is_ok_and(|field| Kind::of(field) == Kind::Number) =>
        {
            Function::numbers(KEY, [column], |[time]| time)
        }
        Holdout::ByTime(column) => {
            let (order, _) = dates_in(sample, column, trainer.date_order)?;
            return Ok(Calendar::new(column, order, vec![(CalendarPart::Trend, KEY.to_owned())])
                .into_chain()
                .untyped());
        }
        Holdout::ByGroup(column) => hash_of([column], Accept::Category),
        _ => hash_of(
            roles.iter().filter(|(_, role)| role.is_used()).map(|(name, _)| name),
            Accept::Any,
        ),
    };
    Ok(step.into_chain().fit(data)?.untyped())
}

fn hash_of<'a>(columns: impl IntoIterator<Item = &'a String>, accept: Accept) -> Function {
    Function::new(
        KEY,
        Plan::new().reads(columns, accept).writes(Column::new(KEY, Kind::Number)),
        |rows, output| {
            let mut hashes = vec![0; rows.len()];
            for column in 0..rows.width() {
                for (hash, value) in hashes.iter_mut().zip(rows.column(column)) {
                    *hash = match value {
                        Value::Number(number) => xxh3_64_with_seed(&number.to_le_bytes(), *hash),
                        other => other.with_category(|text| {
                            xxh3_64_with_seed(text.unwrap_or_default().as_bytes(), *hash)
                        }),
                    };
                }
            }
            // As many bits as a number holds exactly.
            output.column(0).extend_numbers(hashes.into_iter().map(|hash| (hash >> 11) as f64));
            Ok(())
        },
    )
}

fn keys(rows: &RecordBatch) -> Result<Vec<f64>> {
    with_column(rows, KEY, Accept::Numeric, |rows| {
        rows.column(0).filter_map(Value::number).collect()
    })
}

#[derive(Clone, Debug)]
pub(super) struct Splitter {
    split: Split,
    by_time: bool,
    /// Whether keys are many enough for a model to be asked about ones that it has not seen.
    keys_are_many: bool,
    /// How many rows of the sample repeat an earlier one, if rows are keyed by their content.
    pub(super) repeated_rows: usize,
    pub(super) description: String,
}

impl Splitter {
    pub(super) fn new(trainer: &Trainer, task: Task, sample: &RecordBatch) -> Result<Self> {
        let (rows, distinct) = (
            sample.num_rows(),
            keys(sample)?.into_iter().map(f64::to_bits).collect::<HashSet<_>>().len(),
        );
        // Where a few patterns make up all the rows, new rows will repeat them too.
        let are_patterns_many = distinct >= 20 && distinct * 100 >= rows;
        let (split, description, repeated_rows) = match &trainer.holdout {
            Holdout::ByTime(column) => {
                (Split::by_time(KEY), format!("the latest by `{column}`"), 0)
            }
            Holdout::ByGroup(column) => {
                (Split::by_group(KEY), format!("whole groups of `{column}`"), 0)
            }
            _ if are_patterns_many && (rows - distinct) * 200 > rows => (
                Split::by_group(KEY),
                "at random, with repeated rows together".to_owned(),
                rows - distinct,
            ),
            _ if task == Task::Classification => (
                Split::stratified(LABEL),
                "at random within each class".to_owned(),
                rows - distinct,
            ),
            _ => (Split::random(), "at random".to_owned(), rows - distinct),
        };
        let by_time = matches!(trainer.holdout, Holdout::ByTime(_));
        let keys_are_many = are_patterns_many || matches!(trainer.holdout, Holdout::ByGroup(_));
        Ok(Self {
            split: split.with_seed(trainer.seed),
            by_time,
            keys_are_many,
            repeated_rows,
            description,
        })
    }

    /// The splits that quality is measured on. There are none if the rows are too few to part.
    pub(super) fn folds(&self, sample: &RecordBatch, like: &Data) -> Result<Vec<Parts>> {
        let data = in_memory(sample, like);
        if sample.num_rows() < ROWS_FOR_ONE_SPLIT
            && !self.by_time
            && let Ok(folds) = self.split.folds(&data, FOLDS)
        {
            return folds.iter().map(collect).collect();
        }
        match self.split.train_test(&data, HELD_SHARE) {
            Err(mlkit_pipeline::Error::Split { .. }) if sample.num_rows() < 2 * FOLDS => {
                Ok(Vec::new())
            }
            parts => Ok(vec![collect(&parts?)?]),
        }
    }

    /// One split to choose settings on, unless the rows cannot be parted.
    pub(super) fn for_choosing(&self, rows: &Data) -> Result<Option<Parts>> {
        match self.split.train_test(rows, HELD_SHARE) {
            Err(mlkit_pipeline::Error::Split { .. }) => Ok(None),
            parts => collect(&parts?).map(Some),
        }
    }

    /// A step that marks, in [`HELD`], every row of the whole data that belongs with those of `test`.
    pub(super) fn marker(&self, test: Option<&RecordBatch>) -> Result<Function> {
        let keys = test.map(keys).transpose()?.unwrap_or_default();
        let mark = |is_held: bool| f64::from(u8::from(is_held));
        if self.by_time {
            let earliest = keys.into_iter().fold(f64::INFINITY, f64::min);
            return Ok(Function::numbers(HELD, [KEY], move |[time]| mark(time >= earliest)));
        }
        let held: HashSet<_> =
            keys.into_iter().filter(|_| self.keys_are_many).map(f64::to_bits).collect();
        Ok(Function::numbers(HELD, [KEY], move |[key]| mark(held.contains(&key.to_bits()))))
    }
}

fn collect(parts: &TrainTest) -> Result<Parts> {
    let both: Vec<_> = [&parts.train, &parts.test].into_iter().map(Data::collect).try_collect()?;
    Ok(Parts { train: both[0].clone(), test: both[1].clone() })
}
