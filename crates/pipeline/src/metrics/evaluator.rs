//! Feeds the columns of some data to an accumulator.

use super::{
    BinaryMetrics, BinaryReport, MulticlassMetrics, MulticlassReport, RegressionMetrics,
    RegressionReport,
};
use crate::{Accept, Data, Error, Kind, Result, Scan, Value, with_rows};

const NEEDED_BY: &str = "the evaluation";

/// Measures a column of predictions against a column of labels, in one scan of just those columns.
///
/// ```
/// # use std::sync::Arc;
/// # use arrow_array::{ArrayRef, Float64Array};
/// use mlkit_pipeline::Data;
/// use mlkit_pipeline::metrics::Evaluator;
///
/// let numbers = |values: [f64; 2]| Arc::new(Float64Array::from_iter_values(values)) as ArrayRef;
/// let scored = Data::from_columns([("price", numbers([10.0, 14.0])), ("guess", numbers([11.0, 13.0]))])?;
/// assert_eq!(Evaluator::new("price", "guess").regression(&scored)?.mae, Some(1.0));
/// # Ok::<(), mlkit_pipeline::Error>(())
/// ```
#[doc(alias = "Evaluate")]
#[derive(Clone, Debug)]
pub struct Evaluator {
    label: String,
    prediction: String,
    weight: Option<String>,
}

impl Evaluator {
    /// Compares the columns of these names. Every row counts once.
    pub fn new(label: impl Into<String>, prediction: impl Into<String>) -> Self {
        Self { label: label.into(), prediction: prediction.into(), weight: None }
    }

    /// Has each row count as often as a column of numbers says.
    #[must_use]
    pub fn with_weight(self, column: impl Into<String>) -> Self {
        Self { weight: Some(column.into()), ..self }
    }

    /// The measures for two classes.
    ///
    /// The label is a key or a number: 1 for the positive class, and 0 or -1 for the other. The
    /// prediction is the positive class's probability, or a vector of both probabilities.
    ///
    /// # Errors
    ///
    /// If a column is absent or holds something else, a value is missing, or reading fails.
    pub fn binary(&self, data: &Data) -> Result<BinaryReport> {
        let label = find(data, &self.label, &[Kind::Key, Kind::Number])?;
        let prediction = find(data, &self.prediction, &[Kind::Number, Kind::Vector])?;
        let mut metrics = BinaryMetrics::new();
        self.each_row(data, [label, prediction], |row| {
            let positive = match row.label {
                Value::Key(1) | Value::Number(1.0) => true,
                Value::Key(0) | Value::Number(0.0 | -1.0) => false,
                other => return Err(row.refuse(&self.label, other, "one of two classes, 0 or 1")),
            };
            let score = match row.prediction {
                Value::Number(score) => score,
                Value::Vector(&[_, score]) => score.into(),
                // A model that was fitted on one class gives the other none of its belief.
                Value::Vector(&[1.0]) => 0.0,
                other => {
                    return Err(row.refuse(&self.prediction, other, "a number, or a vector of 2"));
                }
            };
            metrics.add_weighted(positive, score, row.weight)
        })?;
        Ok(metrics.report())
    }

    /// The measures for any number of classes.
    ///
    /// The prediction is a vector of probabilities, and the label a position in it: a key or a whole
    /// number. One past the end is a class that fitting never saw, which is always predicted wrong.
    ///
    /// # Errors
    ///
    /// If a column is absent or holds something else, a value is missing, or reading fails.
    pub fn multiclass(&self, data: &Data) -> Result<MulticlassReport> {
        let label = find(data, &self.label, &[Kind::Key, Kind::Number])?;
        let prediction = find(data, &self.prediction, &[Kind::Vector])?;
        let mut metrics = MulticlassMetrics::new();
        self.each_row(data, [label, prediction], |row| {
            let Value::Vector(scores) = row.prediction else {
                return Err(row.refuse(&self.prediction, row.prediction, "a vector"));
            };
            let truth = match row.label {
                Value::Key(key) => key as usize,
                Value::Number(class) if class >= 0.0 && class.fract() == 0.0 => class as usize,
                other => return Err(row.refuse(&self.label, other, "a whole number, 0 or more")),
            };
            metrics.add_weighted(truth, scores, row.weight)
        })?;
        Ok(metrics.report())
    }

    /// The measures for a predicted number.
    ///
    /// # Errors
    ///
    /// If a column is absent or holds no numbers, a value is missing, or reading fails.
    pub fn regression(&self, data: &Data) -> Result<RegressionReport> {
        let label = find(data, &self.label, &[Kind::Number])?;
        let prediction = find(data, &self.prediction, &[Kind::Number])?;
        let mut metrics = RegressionMetrics::new();
        self.each_row(data, [label, prediction], |row| {
            let label = row.number(&self.label, row.label)?;
            metrics.add_weighted(label, row.number(&self.prediction, row.prediction)?, row.weight)
        })?;
        Ok(metrics.report())
    }

    fn each_row(
        &self,
        data: &Data,
        compared: [usize; 2],
        mut add: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut columns = Vec::new();
        let mut read = |column| {
            columns.iter().position(|&other| other == column).unwrap_or_else(|| {
                columns.push(column);
                columns.len() - 1
            })
        };
        let [label, prediction] = compared.map(&mut read);
        let weight = match &self.weight {
            Some(name) => Some((name, read(find(data, name, &[Kind::Number])?))),
            None => None,
        };

        let mut number = 0;
        for batch in data.read(&Scan { columns, threads: data.threads() })? {
            with_rows(&batch?, Accept::Any, |rows| {
                (0..rows.len()).try_for_each(|at| {
                    number += 1;
                    let (label, prediction) = (rows.get(at, label), rows.get(at, prediction));
                    let mut row = Row { number, label, prediction, weight: 1.0 };
                    if let Some((name, column)) = weight {
                        row.weight = row.number(name, rows.get(at, column))?;
                    }
                    add(&row)
                })
            })??;
        }
        Ok(())
    }
}

/// The position of a column that is of one of `kinds`.
fn find(data: &Data, name: &str, kinds: &[Kind]) -> Result<usize> {
    let shape = data.shape();
    let index = shape.index_of(name, NEEDED_BY)?;
    let found = shape.columns()[index].kind;
    if kinds.contains(&found) {
        return Ok(index);
    }
    let (needed_by, column) = (NEEDED_BY.to_owned(), name.to_owned());
    Err(Error::WrongKind { needed_by, column, wanted: kinds[0].into(), found })
}

struct Row<'a> {
    number: u64,
    label: Value<'a>,
    prediction: Value<'a>,
    weight: f64,
}

impl Row<'_> {
    fn number(&self, column: &str, value: Value<'_>) -> Result<f64> {
        value.number().ok_or_else(|| self.refuse(column, value, "a number"))
    }

    fn refuse(&self, column: &str, found: Value<'_>, wanted: &str) -> Error {
        Error::bad_cell(self.number, column, found, wanted)
    }
}
