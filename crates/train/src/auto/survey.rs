//! The first scan: counts the labels, and draws a uniform sample of the labelled rows.

use std::num::NonZeroU64;

use arrow_array::RecordBatch;
use fastrand::Rng;
use itertools::Itertools;
use mlkit_pipeline::steps::{LabelCounts, Moments};
use mlkit_pipeline::table::{Input, Skimmed, TableLoader};
use mlkit_pipeline::{Accept, Data, Kind, Value};

use super::order::Order;
use super::sampler::Sampler;
use super::{Census, Progress, Task, Trainer, with_column};
use crate::prepare::each_class;
use crate::step::checked_weight;
use crate::{Error, Result};

/// The most rows in a sample when settings are chosen on it, and when only steps are fitted on it.
pub(super) const SEARCH_ROWS: usize = 200_000;
const PLAIN_ROWS: usize = 50_000;

/// Numbers with more values than this are never taken for classes.
pub(super) const MOST_NUMBERED_CLASSES: usize = 10_000;

#[derive(Debug)]
pub(super) struct Survey {
    pub(super) origin: String,
    /// The labelled rows that were read, and all of them.
    pub(super) rows: u64,
    pub(super) all_rows: u64,
    /// That of these rows, or of the whole that the trainer knows them to be a sample of.
    pub(super) census: Census,
    pub(super) label_is_number: bool,
    pub(super) last_number: f64,
    pub(super) order: Order,
    /// In the order of the data.
    pub(super) sample: RecordBatch,
}

impl Survey {
    pub(super) fn of(trainer: &Trainer, data: &Data, origin: &str) -> Result<Self> {
        Self::unchecked(trainer, data, origin)?.checked(trainer)
    }

    /// The survey of a part, which may have nothing to learn from.
    pub(super) fn unchecked(trainer: &Trainer, data: &Data, origin: &str) -> Result<Self> {
        Self::of_batches(
            trainer,
            data,
            origin,
            data.batches()?.map_ok(|batch| Skimmed { batch, one_in: Some(1) }),
        )
    }

    /// A quicker survey of the `data` that `loader` reads, where one will do.
    pub(super) fn of_files(
        trainer: &Trainer,
        loader: &TableLoader,
        input: &Input,
        data: &Data,
    ) -> Result<Self> {
        if trainer.passes.is_some() {
            let always = [&trainer.label].into_iter().chain(&trainer.weight).cloned().collect();
            let lines = NonZeroU64::new(PLAIN_ROWS as u64).expect("a sample has rows");
            let survey =
                Self::of_batches(trainer, data, &input.name(), loader.skim(input, always, lines)?)?;
            // Whole blocks are a fair sample only of rows in random order.
            if survey.sample_is_whole() || survey.order.seems_random() {
                return survey.checked(trainer);
            }
        }
        Self::of(trainer, data, &input.name())
    }

    fn of_batches(
        trainer: &Trainer,
        data: &Data,
        origin: &str,
        batches: impl Iterator<Item = mlkit_pipeline::Result<Skimmed>>,
    ) -> Result<Self> {
        let shape = data.shape();
        let mut special = trainer.clone();
        let special =
            special.special_columns().map(|(name, what)| (name.clone(), what)).collect_vec();
        if let Some([(column, first), (_, second)]) =
            special.iter().array_combinations().find(|[a, b]| a.0 == b.0)
        {
            return Err(Error::TwoUses { column: column.clone(), first, second });
        }
        special.iter().try_for_each(|(name, what)| shape.index_of(name, what).map(drop))?;
        let label_is_number =
            shape.columns()[shape.index_of(&trainer.label, "the label")?].kind == Kind::Number;

        let most_classes = if label_is_number && trainer.task.is_none() {
            MOST_NUMBERED_CLASSES
        } else {
            LabelCounts::LIMIT
        };
        let label_as =
            if label_is_number && trainer.task.is_none_or(|task| task == Task::Regression) {
                Accept::Numeric
            } else {
                Accept::Category
            };
        let mut sampler =
            Sampler::new(if trainer.passes.is_some() { PLAIN_ROWS } else { SEARCH_ROWS });
        let (mut counts, mut moments, mut weights, mut order) =
            <(LabelCounts, Moments, Moments, Order)>::default();
        let (mut rng, mut rows, mut unlabelled_rows) = (Rng::with_seed(trainer.seed), 0, 0);

        let (mut last_number, mut has_several) = (0.0, false);
        for skimmed in batches {
            let Skimmed { batch, one_in } = skimmed?;
            let draw = |label: Value<'_>| {
                if let Value::Number(number) = label {
                    if number.is_infinite() {
                        let (origin, label) = (origin.to_owned(), trainer.label.clone());
                        return Err(Error::LabelNotANumber {
                            origin,
                            label,
                            value: number.to_string(),
                        });
                    }
                    moments.add(number);
                    last_number = number;
                }
                order.add(label);
                match label.text().filter(|_| trainer.splits_labels) {
                    _ if counts.spellings().len() > most_classes => {}
                    Some(names) => each_class(names).enumerate().for_each(|(earlier, name)| {
                        has_several |= earlier > 0;
                        counts.add(name.into());
                    }),
                    None => counts.add(label),
                }
                Ok((label != Value::Missing).then(|| rng.u32(..).leading_zeros() as u8))
            };
            let draws: Vec<_> = with_column(&batch, &trainer.label, label_as, |rows| {
                rows.column(0).map(draw).try_collect()
            })??;
            if let Some(column) = &trainer.weight {
                with_column(&batch, column, Accept::Numeric, |rows| {
                    let mut labelled =
                        rows.column(0).zip(&draws).filter(|(_, draw)| draw.is_some());
                    labelled.try_for_each(|(value, _)| {
                        checked_weight(value, column).map(|weight| weights.add(weight))
                    })
                })??;
            }
            let labelled = draws.iter().flatten().count();
            rows += labelled as u64;
            unlabelled_rows += (draws.len() - labelled) as u64;
            if let Some(one_in) = one_in {
                sampler.add(&batch, draws, one_in).map_err(mlkit_pipeline::Error::from)?;
            }
            (trainer.on_progress)(Progress::Reading { rows: rows + unlabelled_rows });
        }

        let census = Census {
            rows,
            unlabelled_rows,
            counts,
            has_several,
            moments,
            weights,
            most_classes,
            bytes: 0,
        };
        Ok(Self {
            origin: origin.to_owned(),
            rows,
            all_rows: rows + unlabelled_rows,
            census,
            label_is_number,
            last_number,
            order,
            sample: sampler.finish(&data.schema()).map_err(mlkit_pipeline::Error::from)?,
        })
    }

    fn checked(self, trainer: &Trainer) -> Result<Self> {
        if self.rows == 0 {
            return Err(Error::NoLabels { origin: self.origin, label: trainer.label.clone() });
        }
        Ok(Self { census: trainer.census.as_deref().cloned().unwrap_or(self.census), ..self })
    }

    pub(super) fn sample_is_whole(&self) -> bool {
        self.sample.num_rows() as u64 == self.rows
    }
}
