//! The first scan: counts the labels, and draws a uniform sample of the labelled rows.

use arrow_array::{Array, BooleanArray, RecordBatch};
use arrow_select::concat::concat_batches;
use arrow_select::filter::filter_record_batch;
use fastrand::Rng;
use itertools::Itertools;
use mlkit_pipeline::steps::{LabelCounts, Moments};
use mlkit_pipeline::{Accept, Data, Kind, Value};

use super::{Progress, Task, Trainer, with_column};
use crate::step::{checked_weight, mean_weight};
use crate::{Error, Result};

/// The most rows in a sample when settings are chosen on it, and when only steps are fitted on it.
const SEARCH_ROWS: usize = 200_000;
const PLAIN_ROWS: usize = 50_000;
const SAMPLE_BYTES: usize = 64 << 20;

/// Numbers with more values than this are never taken for classes.
pub(super) const MOST_NUMBERED_CLASSES: usize = 10_000;

#[derive(Debug)]
pub(super) struct Survey {
    pub(super) origin: String,
    pub(super) rows: u64,
    pub(super) unlabelled_rows: u64,
    pub(super) label_is_number: bool,
    /// Counting stops once there are too many values to be classes.
    pub(super) counts: LabelCounts,
    pub(super) moments: Moments,
    pub(super) mean_weight: f64,
    /// In the order of the data.
    pub(super) sample: RecordBatch,
}

impl Survey {
    pub(super) fn of(trainer: &Trainer, data: &Data, origin: &str) -> Result<Self> {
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
        let label_as = if label_is_number && trainer.task != Some(Task::Classification) {
            Accept::Numeric
        } else {
            Accept::Category
        };
        let mut sampler =
            Sampler::new(if trainer.passes.is_some() { PLAIN_ROWS } else { SEARCH_ROWS });
        let (mut counts, mut moments, mut weights) = <(LabelCounts, Moments, Moments)>::default();
        let (mut rng, mut rows, mut unlabelled_rows) = (Rng::with_seed(trainer.seed), 0, 0);

        for batch in data.batches()? {
            let batch = batch?;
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
                }
                if counts.spellings().len() <= most_classes {
                    counts.add(label);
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
            sampler.add(&batch, &draws).map_err(mlkit_pipeline::Error::from)?;
            (trainer.on_progress)(Progress::Reading { rows: rows + unlabelled_rows });
        }

        if rows == 0 {
            return Err(Error::NoLabels {
                origin: origin.to_owned(),
                label: trainer.label.clone(),
            });
        }
        let sample = concat_batches(&data.schema(), sampler.kept.iter().map(|(batch, _)| batch));
        Ok(Self {
            origin: origin.to_owned(),
            rows,
            unlabelled_rows,
            label_is_number,
            counts,
            moments,
            mean_weight: mean_weight(&weights, trainer.weight.as_deref())?,
            sample: sample.map_err(mlkit_pipeline::Error::from)?,
        })
    }

    pub(super) fn sample_is_whole(&self) -> bool {
        self.sample.num_rows() as u64 == self.rows
    }
}

/// Each row has a draw, of which `n` or more comes once in 2^`n`. Whenever the rows that are kept
/// grow too many, the draw that it takes to be kept goes up by one.
struct Sampler {
    kept: Vec<(RecordBatch, Vec<Option<u8>>)>,
    least_draw: u8,
    most_rows: usize,
    rows: usize,
    bytes: usize,
}

impl Sampler {
    fn new(most_rows: usize) -> Self {
        Self { kept: Vec::new(), least_draw: 0, most_rows, rows: 0, bytes: 0 }
    }

    fn add(
        &mut self,
        batch: &RecordBatch,
        draws: &[Option<u8>],
    ) -> Result<(), arrow_schema::ArrowError> {
        self.keep(batch, draws)?;
        // A few rows are kept, however large they are.
        while self.rows > self.most_rows || (self.bytes > SAMPLE_BYTES && self.rows > 200) {
            (self.least_draw, self.rows, self.bytes) = (self.least_draw + 1, 0, 0);
            std::mem::take(&mut self.kept)
                .into_iter()
                .try_for_each(|(batch, draws)| self.keep(&batch, &draws))?;
        }
        Ok(())
    }

    fn keep(
        &mut self,
        batch: &RecordBatch,
        draws: &[Option<u8>],
    ) -> Result<(), arrow_schema::ArrowError> {
        let is_kept = |draw: &Option<u8>| *draw >= Some(self.least_draw);
        let batch = filter_record_batch(
            batch,
            &BooleanArray::from(draws.iter().map(is_kept).collect_vec()),
        )?;
        if batch.num_rows() > 0 {
            self.rows += batch.num_rows();
            for column in batch.columns() {
                self.bytes += column.to_data().get_slice_memory_size()?;
            }
            self.kept.push((batch, draws.iter().copied().filter(is_kept).collect()));
        }
        Ok(())
    }
}
