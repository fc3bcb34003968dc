//! A linear model over a matrix of numbers, which can always go on learning.

use mlkit_files::Container;
use mlkit_learner::batch::Row;
use mlkit_learner::{Clip, LinearSettings, Loss};
use mlkit_pipeline::steps::{Moments, Scaling};
use serde::{Deserialize, Serialize};

use super::predictor::classify;
use super::{Scorer, Stack, Target, checked_weight};
use crate::{Error, Result};

const SECTION: &str = "incremental";

/// How many rows are learned from between two looks at whether to stop.
const BLOCK_ROWS: usize = 4096;

/// Borrowed rows of numbers.
#[derive(Clone, Copy, Debug)]
pub enum Matrix<'a> {
    /// All the values, row after row.
    Dense(&'a [f32]),
    /// Compressed sparse rows, as in SciPy.
    Sparse {
        /// Where each row starts, and then where the last one ends.
        offsets: &'a [usize],
        /// The column of each value.
        columns: &'a [u32],
        /// The values that are not zero.
        values: &'a [f32],
    },
}

/// A linear model that takes its rows in any number of calls. Columns need no scaling.
///
/// ```
/// use mlkit_train::step::{Incremental, Matrix};
///
/// let mut model = Incremental::classifier(2, 2)?;
/// let rows = Matrix::Dense(&[900.0, 0.0, 0.0, 0.1]);
/// model.learn(rows, &[0.0, 1.0], None, 50)?;
///
/// let probabilities = model.predict(rows)?;
/// assert!(probabilities[0] > 0.8 && probabilities[3] > 0.8);
/// # Ok::<(), mlkit_train::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "partial_fit")]
pub struct Incremental {
    head: Head,
    stack: Stack,
    /// The columns of a dense row.
    all_columns: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Head {
    width: u32,
    target: Target,
    /// Whether a regression has fixed the scale of its label.
    has_learned: bool,
    /// That of the next shuffle.
    seed: u64,
}

impl Incremental {
    /// Learns classes that are numbered from 0, from rows of `width` columns.
    ///
    /// # Errors
    ///
    /// If there are under two classes, no columns, or too many weights.
    pub fn classifier(width: u32, classes: u32) -> Result<Self> {
        Self::new(width, Target::Classes((0..classes).map(|class| class.to_string()).collect()))
    }

    /// Learns a number, whose scale is taken from the first call.
    ///
    /// # Errors
    ///
    /// If there are no columns, or too many.
    pub fn regressor(width: u32) -> Result<Self> {
        Self::new(width, Target::Number(Scaling { origin: 0.0, unit: 1.0 }))
    }

    fn new(width: u32, target: Target) -> Result<Self> {
        let is_number = matches!(target, Target::Number(_));
        check(width > 0, || "has no columns".into())?;
        check(is_number || target.classes().len() > 1, || "needs more than one class".into())?;
        let settings = LinearSettings {
            bits: super::online::table_bits(width as usize, &target)?,
            intercept: Some(width),
            loss: if is_number { Loss::Squared } else { Loss::Logistic },
            clip: Clip::Off,
            ..LinearSettings::default()
        };
        let stack = Stack::new(target.objective(), settings)?;
        Ok(Self::of(Head { width, target, has_learned: false, seed: 0 }, stack))
    }

    fn of(head: Head, stack: Stack) -> Self {
        Self { all_columns: (0..head.width).collect(), head, stack }
    }

    /// Sets the seed of the shuffles. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.head.seed = seed;
        self
    }

    /// Makes `passes` over the rows, each newly shuffled. A label is a number, or that of a class.
    ///
    /// # Errors
    ///
    /// If the lengths do not fit together, or a value, a label or a weight is out of range.
    pub fn learn(
        &mut self,
        matrix: Matrix<'_>,
        labels: &[f64],
        weights: Option<&[f64]>,
        passes: u32,
    ) -> Result<()> {
        let Self { head, stack, all_columns } = self;
        let features = rows_of(matrix, all_columns)?;
        let counts = [labels.len(), weights.map_or(labels.len(), <[f64]>::len)];
        check(counts == [features.len(); 2], || {
            format!("has {} rows, {} labels and {} weights", features.len(), counts[0], counts[1])
        })?;
        head.admit(labels)?;
        let row = |(at, (indices, values))| {
            let weight = weights.map_or(1.0, |weights| weights[at]);
            let importance = checked_weight(weight.into(), "weights")? as f32;
            let label = match head.target {
                Target::Number(scaling) => scaling.apply(labels[at]),
                _ => labels[at],
            };
            Ok(Row { indices, values, label: label as f32, importance })
        };
        let mut rows = features.into_iter().enumerate().map(row).collect::<Result<Vec<_>>>()?;
        let mut random = fastrand::Rng::with_seed(head.seed);
        for _ in 0..passes {
            random.shuffle(&mut rows);
            for block in rows.chunks(BLOCK_ROWS) {
                mlkit_files::stop_if_interrupted();
                stack.learn(block, &[])?;
            }
        }
        head.seed = random.get_seed();
        Ok(())
    }

    /// For each row, its number, or the probability of each class.
    ///
    /// # Errors
    ///
    /// If the matrix is malformed, or a value is not finite.
    pub fn predict(&self, matrix: Matrix<'_>) -> Result<Vec<f64>> {
        let (mut scorer, mut probabilities, mut all) = (Scorer::default(), Vec::new(), Vec::new());
        for block in rows_of(matrix, &self.all_columns)?.chunks(BLOCK_ROWS) {
            mlkit_files::stop_if_interrupted();
            for (columns, values) in block {
                let scores = self.stack.scores(columns, values, &mut scorer)?;
                if let Target::Number(scaling) = self.head.target {
                    all.push(scaling.undo(scores[0].into()));
                } else {
                    classify(&self.head.target, 1.0, scores, &mut probabilities);
                    all.extend(probabilities.iter().copied().map(f64::from));
                }
            }
        }
        Ok(all)
    }

    /// The model, with all that it needs to go on learning.
    ///
    /// # Errors
    ///
    /// If a weight is not finite.
    pub fn to_container(&self) -> Result<Container> {
        let mut container = self.stack.to_container()?;
        container.insert_json(SECTION, &self.head)?;
        Ok(container)
    }

    /// The inverse of [`to_container`](Self::to_container).
    ///
    /// # Errors
    ///
    /// If the container is damaged, or holds another kind of model.
    pub fn from_container(container: &Container) -> Result<Self> {
        let head: Head = container.json(SECTION)?;
        super::online::table_bits(head.width as usize, &head.target)?;
        Ok(Self::of(head.clone(), Stack::from_container(head.target.objective(), container)?))
    }
}

impl Head {
    /// Checks the labels, and takes a regression's scale from the first that it meets.
    fn admit(&mut self, labels: &[f64]) -> Result<()> {
        let classes = self.target.classes().len() as f64;
        let is_valid = |label: &&f64| match self.target {
            Target::Number(_) => label.is_finite(),
            _ => (0.0..classes).contains(*label) && label.fract() == 0.0,
        };
        if let Some(label) = labels.iter().find(|label| !is_valid(label)) {
            return check(false, || format!("has the label {label}, which is out of range"));
        }
        if let (Target::Number(scaling), false) = (&mut self.target, self.has_learned) {
            let mut moments = Moments::default();
            labels.iter().for_each(|&label| moments.add(label));
            *scaling = Scaling::standard(&moments);
            // One value has no spread, and its size is then the best guess at it.
            if moments.deviation() == 0.0 && moments.mean() != 0.0 {
                scaling.unit = moments.mean().abs();
            }
        }
        self.has_learned |= !labels.is_empty();
        Ok(())
    }
}

fn rows_of<'a>(matrix: Matrix<'a>, all_columns: &'a [u32]) -> Result<Vec<(&'a [u32], &'a [f32])>> {
    let width = all_columns.len();
    match matrix {
        Matrix::Dense(values) => {
            check(values.len().is_multiple_of(width), || format!("has no rows of {width} values"))?;
            Ok(values.chunks_exact(width).map(|row| (all_columns, row)).collect())
        }
        Matrix::Sparse { offsets, columns, values } => {
            let last = columns.iter().copied().max().unwrap_or(0);
            check((last as usize) < width, || format!("has a column {last}, of only {width}"))?;
            let row =
                |&[start, end]: &[usize; 2]| columns.get(start..end).zip(values.get(start..end));
            let rows: Option<_> = offsets.array_windows().map(row).collect();
            rows.ok_or_else(|| Error::Matrix { fault: "has offsets out of order or range".into() })
        }
    }
}

fn check(holds: bool, fault: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Matrix { fault: fault() }) }
}
