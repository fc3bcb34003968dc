//! Which rows are held back. Each row gets a key, and rows with one key are never parted.

use std::hash::{BuildHasher, Hasher};

use arrow_array::RecordBatch;
use bytemuck::cast_slice;
use foldhash::HashSet;
use foldhash::fast::FixedState;
use itertools::Itertools;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::split::{Split, TrainTest};
use mlkit_pipeline::steps::Function;
use mlkit_pipeline::{
    Accept, Column, Data, FeatureRows, Features, Kind, Plan, Rows, TransformerChain, Value,
};
use xxhash_rust::xxh3::xxh3_64;

use super::recipe::dates_in;
use super::repeats::Repeats;
use super::{FEATURES, Holdout, LABEL, Task, Trainer, in_memory, with_column};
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
            return Ok(Calendar::new(
                column,
                order,
                vec![(CalendarPart::Trend, KEY.to_owned())],
                sample,
            )?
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
            let (mut hashes, hasher) = (vec![0_u64; rows.len()], FixedState::default());
            for column in 0..rows.width() {
                if let Some(numbers) = rows.numbers(column) {
                    // Adding zero turns -0 into 0, and the minimum gives every NaN the same bits.
                    let bits = numbers.iter().map(|number| (number + 0.0).min(f64::MAX).to_bits());
                    hashes
                        .iter_mut()
                        .zip(bits)
                        .for_each(|(hash, bits)| *hash = hasher.hash_one((*hash, bits)));
                } else {
                    rows.for_each(
                        column,
                        #[inline(always)]
                        |row, value| {
                            let mut hasher = FixedState::with_seed(hashes[row]).build_hasher();
                            value.with_category(
                                #[inline(always)]
                                |text| hasher.write(text.unwrap_or_default().as_bytes()),
                            );
                            hashes[row] = hasher.finish();
                        },
                    );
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
    /// Known if rows are keyed by their content.
    repeats: Option<Repeats>,
    pub(super) description: String,
}

impl Splitter {
    pub(super) fn new(
        trainer: &Trainer,
        task: Task,
        roles: &[(String, Role)],
        sample: &RecordBatch,
    ) -> Result<Self> {
        let (mut by_time, mut repeats) = (false, None);
        let (split, description) = match &trainer.holdout {
            Holdout::ByTime(column) => {
                by_time = true;
                (Split::by_time(KEY), format!("the latest by `{column}`"))
            }
            Holdout::ByGroup(column) => {
                (Split::by_group(KEY), format!("whole groups of `{column}`"))
            }
            Holdout::Random | Holdout::Validation(_) => {
                match repeats.insert(Repeats::of(&keys(sample)?, roles, sample)?) {
                    Repeats { are_copies: true, .. } => {
                        (Split::by_group(KEY), "at random, with repeated rows together".to_owned())
                    }
                    _ if task == Task::Classification => {
                        (Split::stratified(LABEL), "at random within each class".to_owned())
                    }
                    _ => (Split::random(), "at random".to_owned()),
                }
            }
        };
        Ok(Self { split: split.with_seed(trainer.seed), by_time, repeats, description })
    }

    /// The share of the sample's rows that seem to be copies of others.
    pub(super) fn copied_share(&self) -> f64 {
        self.repeats.filter(|repeats| repeats.are_copies).map_or(0.0, |repeats| repeats.share)
    }

    /// Whether holding back rows of the sample holds back no other row of the whole data.
    pub(super) fn holds_only_sampled_rows(&self) -> bool {
        self.repeats.is_some_and(|repeats| repeats.share == 0.0)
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
    pub(super) fn marker(&self, test: &RecordBatch) -> Result<Function> {
        let keys = keys(test)?;
        let mark = |is_held: bool| f64::from(u8::from(is_held));
        if self.by_time {
            let earliest = keys.into_iter().fold(f64::INFINITY, f64::min);
            return Ok(Function::numbers(HELD, [KEY], move |[time]| mark(time >= earliest)));
        }
        // Holding back every row with one of a few patterns could leave none to learn from.
        let are_patterns = self.repeats.is_some_and(|repeats| repeats.are_by_chance);
        let held: HashSet<_> =
            keys.into_iter().filter(|_| !are_patterns).map(f64::to_bits).collect();
        Ok(Function::numbers(HELD, [KEY], move |[key]| mark(held.contains(&key.to_bits()))))
    }
}

/// A step that marks, in [`HELD`], the rows with the same features as one of `test`. That is far
/// quicker than hashing every cell, and as good unless features repeat: then there is no such step.
pub(super) fn marker_by_features(test: &Data) -> Result<Option<Function>> {
    fn hashes<'a>(rows: &Rows<'a>) -> impl Iterator<Item = u64> + use<'a> {
        let hash =
            |row: Features<'_>| xxh3_64(cast_slice(row.indices)) ^ xxh3_64(cast_slice(row.values));
        rows.features(0).into_iter().flat_map(FeatureRows::iter).map(hash)
    }
    let test = test.collect()?;
    let held: HashSet<_> =
        with_column(&test, FEATURES, Accept::Any, |rows| hashes(rows).collect())?;
    if held.len() < test.num_rows() {
        return Ok(None);
    }
    let plan =
        Plan::new().reads([FEATURES], Kind::Features).writes(Column::new(HELD, Kind::Number));
    Ok(Some(Function::new(HELD, plan, move |rows, output| {
        output
            .column(0)
            .extend_numbers(hashes(rows).map(|hash| f64::from(u8::from(held.contains(&hash)))));
        Ok(())
    })))
}

fn collect(parts: &TrainTest) -> Result<Parts> {
    let both: Vec<_> = [&parts.train, &parts.test].into_iter().map(Data::collect).try_collect()?;
    Ok(Parts { train: both[0].clone(), test: both[1].clone() })
}
