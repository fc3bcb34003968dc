//! Divides data into rows to train on and rows to test on, once or in folds.
//!
//! Making a split reads one column to count its values. The parts are lazy views of the data, keep
//! its order, and depend on the seed but not on the threads or on where batches end.
//!
//! ```
//! # use std::sync::Arc;
//! # use arrow_array::{ArrayRef, Int32Array};
//! use mlkit_pipeline::Data;
//! use mlkit_pipeline::split::Split;
//!
//! let labels = Int32Array::from_iter_values((0..100).map(|row| i32::from(row < 10)));
//! let data = Data::from_columns([("fraud", Arc::new(labels) as ArrayRef)])?;
//!
//! let parts = Split::stratified("fraud").with_seed(7).train_test(&data, 0.2)?;
//! assert_eq!((parts.train.count()?, parts.test.count()?), (80, 20));
//! # Ok::<(), mlkit_pipeline::Error>(())
//! ```

mod cross_validation;
mod groups;
mod histogram;
mod keys;
mod parts;
mod strata;
mod time;

use std::fmt;
use std::sync::Arc;

pub use self::cross_validation::Fold;
use self::keys::Keys;
use self::parts::{Assignment, Goal};
use crate::{Data, Error, Result};

/// A rule for which rows may be used to test a model that was trained on the others.
#[doc(alias = "TrainTestSplit")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    rule: Rule,
    seed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Rule {
    Random,
    Stratified(String),
    Group(String),
    Time(String),
}

/// Two lazy views of one [`Data`], which share no row. Neither is empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainTest {
    /// The rows to fit on.
    pub train: Data,
    /// The rows to measure on.
    pub test: Data,
    /// How many rows `train` has.
    pub train_rows: u64,
    /// How many rows `test` has.
    pub test_rows: u64,
}

impl Split {
    /// Draws rows at random. Shares are exact, to the nearest row.
    pub fn random() -> Self {
        Self { rule: Rule::Random, seed: 0 }
    }

    /// Draws the same share, to within a row, from each class of `column`.
    ///
    /// Every class keeps a row in training, so a class of one row is never tested. Missing values are
    /// one class. There may be up to 1,048,576 classes.
    pub fn stratified(column: impl Into<String>) -> Self {
        Self { rule: Rule::Stratified(column.into()), seed: 0 }
    }

    /// Keeps together the rows that have the same value in `column`, such as one user's.
    ///
    /// Shares are of rows, and as near as whole groups allow. Missing values are one group.
    #[doc(alias = "GroupKFold", alias = "SamplingKeyColumnName")]
    pub fn by_group(column: impl Into<String>) -> Self {
        Self { rule: Rule::Group(column.into()), seed: 0 }
    }

    /// Tests on rows that are all later than those for training. The data need not be sorted.
    ///
    /// `column` holds numbers, Arrow dates or times, or text like `2024-03-01` or
    /// `2024-03-01T12:30:00+01:00`. Shares are exact, except that rows of one time stay together.
    #[doc(alias = "TimeSeriesSplit")]
    pub fn by_time(column: impl Into<String>) -> Self {
        Self { rule: Rule::Time(column.into()), seed: 0 }
    }

    /// Sets the seed, which is 0 by default. A split by time draws nothing.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Holds back `test_share` of the rows for testing, and at least one.
    ///
    /// # Errors
    ///
    /// If the share is not above 0 and below 1; if the column is absent or unsuitable; if there are
    /// too few rows, groups or times to fill both parts; or if reading fails.
    pub fn train_test(&self, data: &Data, test_share: f64) -> Result<TrainTest> {
        if !(test_share > 0.0 && test_share < 1.0) {
            return Err(refuse(format!(
                "the test share is {test_share}, and must be above 0 and below 1"
            )));
        }
        Ok(self.divide(data, Goal::Share(test_share))?.remove(0))
    }

    /// Divides the rows into `count` test sets of about one size, each with the others for training.
    ///
    /// By time, the rows are cut into `count + 1` periods instead. Each but the first is a test set,
    /// with only the periods before it for training.
    ///
    /// # Errors
    ///
    /// If `count` is under 2, and otherwise as [`train_test`](Self::train_test).
    #[doc(alias = "KFold")]
    pub fn folds(&self, data: &Data, count: usize) -> Result<Vec<TrainTest>> {
        if count < 2 {
            return Err(refuse(format!("the count of folds is {count}, and must be 2 or more")));
        }
        self.divide(data, Goal::Folds(count))
    }

    fn divide(&self, data: &Data, goal: Goal) -> Result<Vec<TrainTest>> {
        let keys = Keys::new(data, &self.rule, self.seed)?;
        let assignment = Arc::new(match self.rule {
            Rule::Random | Rule::Stratified(_) => strata::assign(&keys, goal, self.seed)?,
            Rule::Group(_) => groups::assign(&keys, goal)?,
            Rule::Time(_) => time::assign(&keys, goal)?,
        });
        let only_earlier = matches!(self.rule, Rule::Time(_));
        let fold = |tested: usize| {
            let is_training = move |part| if only_earlier { part < tested } else { part != tested };
            let (train, train_rows) = Assignment::select(&assignment, &keys, is_training);
            let (test, test_rows) =
                Assignment::select(&assignment, &keys, move |part| part == tested);
            TrainTest { train, test, train_rows, test_rows }
        };
        Ok((1..=goal.test_sets()).map(fold).collect())
    }
}

/// Says how the rows are split, as in "split by time in \`day\`".
impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Rule::Random => f.write_str("at random"),
            Rule::Stratified(column) => write!(f, "at random within each class of `{column}`"),
            Rule::Group(column) => write!(f, "by group in `{column}`"),
            Rule::Time(column) => write!(f, "by time in `{column}`"),
        }
    }
}

fn refuse(reason: String) -> Error {
    Error::Split { reason }
}
