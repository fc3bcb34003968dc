use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::tally::Tally;
use super::{Encoded, Encoder, names};
use crate::{Accept, ColumnWriter, Estimator, Fitting, Plan, Shape, StepError, Value};

/// Gives each category of each column a feature of its own.
///
/// A column has two more: one for a missing value, and one for every value that fitting did not see
/// or did not keep.
#[doc(alias = "OneHotEncoding", alias = "OneHotEncoder")]
#[derive(Clone, Debug)]
pub struct OneHot {
    columns: Vec<String>,
    output: String,
    min_count: u64,
    max_values: usize,
}

impl OneHot {
    /// Writes the features of `columns` to `output`.
    pub fn new(columns: impl IntoIterator<Item: Into<String>>, output: impl Into<String>) -> Self {
        Self { columns: names(columns), output: output.into(), min_count: 1, max_values: 100_000 }
    }

    /// Keeps only the values of at least this many rows. The default is 1.
    #[must_use]
    pub fn min_count(self, min_count: u64) -> Self {
        Self { min_count, ..self }
    }

    /// Keeps only this many of each column's commonest values. The default is 100,000.
    #[must_use]
    pub fn max_values(self, max_values: usize) -> Self {
        Self { max_values, ..self }
    }
}

impl Estimator for OneHot {
    type Transformer = Encoded<Categories>;

    fn name(&self) -> &str {
        Categories::NAME
    }

    fn plan(&self) -> Plan {
        Self::Transformer::plan_for(&self.columns, &self.output)
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Self::Transformer>, StepError> {
        Ok(Fitting::scan(
            vec![Tally::<String>::new(self.max_values); self.columns.len()],
            |tallies, rows| {
                for (column, tally) in tallies.iter_mut().enumerate() {
                    for value in rows.column(column) {
                        value
                            .with_category(|category| category.map(|category| tally.add(category)));
                        tally.end_row();
                    }
                }
                Ok(())
            },
            |tallies| {
                let encoders = tallies.into_iter().map(|tally| Categories {
                    values: tally
                        .commonest(self.min_count)
                        .into_iter()
                        .map(|(value, _)| value)
                        .collect(),
                    unknown: Arc::default(),
                });
                Encoded::new(&self.columns, &self.output, encoders.collect())
            },
        ))
    }
}

/// The values of one column of a fitted [`OneHot`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Categories {
    values: IndexSet<String, RandomState>,
    #[serde(skip)]
    unknown: Arc<AtomicU64>,
}

impl Categories {
    /// The values, commonest first. The features for missing and unknown follow theirs.
    pub fn values(&self) -> impl ExactSizeIterator<Item = &str> {
        self.values.iter().map(String::as_str)
    }

    /// How many values were encoded as unknown since the step was fitted or opened.
    pub fn unknown_count(&self) -> u64 {
        self.unknown.load(Ordering::Relaxed)
    }
}

impl Encoder for Categories {
    const NAME: &str = "one-hot";
    const ACCEPT: Accept = Accept::Category;

    #[inline]
    fn size(&self) -> usize {
        self.values.len() + 2
    }

    #[inline(always)]
    fn encode(&self, value: Value<'_>, start: u32, features: &mut ColumnWriter) {
        let index = value.with_category(|category| match category {
            None => self.values.len(),
            Some(category) => self.values.get_index_of(category).unwrap_or_else(|| {
                self.unknown.fetch_add(1, Ordering::Relaxed);
                self.values.len() + 1
            }),
        });
        features.push_feature(start + index as u32, 1.0);
    }
}
