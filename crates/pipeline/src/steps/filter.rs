use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

use serde::{Deserialize, Serialize};

use super::names;
use crate::{
    Accept, Estimator, Fitting, Kind, Output, Plan, Rows, Shape, StepError, Transformer, Value,
    to_json,
};

pub(super) const NAME: &str = "filter rows";

/// Keeps the rows that pass a test. For a test of your own, see [`Function`](super::Function).
///
/// Like any step, it also runs in scoring unless it is [given another
/// scope](crate::IntoEstimatorChain::with_scope) or tests the label.
#[doc(alias = "FilterRowsByColumn", alias = "FilterRowsByMissingValues")]
#[derive(Clone, Debug)]
pub struct FilterRows(FittedFilter);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Test {
    Present,
    Within(Bound<f64>, Bound<f64>),
    OneOf(BTreeSet<String>),
}

impl FilterRows {
    /// Keeps the rows in which none of `columns` is missing.
    pub fn present(columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(FittedFilter { columns: names(columns), test: Test::Present })
    }

    /// Keeps the rows whose number in `column` lies in `range`.
    pub fn within(column: impl Into<String>, range: impl RangeBounds<f64>) -> Self {
        // JSON has no infinity.
        let finite = |bound: Bound<&f64>| bound.map(|limit| limit.clamp(f64::MIN, f64::MAX));
        let test = Test::Within(finite(range.start_bound()), finite(range.end_bound()));
        Self(FittedFilter { columns: names([column]), test })
    }

    /// Keeps the rows whose category in `column` is one of `values`.
    pub fn one_of(
        column: impl Into<String>,
        values: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let test = Test::OneOf(values.into_iter().map(Into::into).collect());
        Self(FittedFilter { columns: names([column]), test })
    }
}

impl Estimator for FilterRows {
    type Transformer = FittedFilter;

    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        self.0.plan()
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, FittedFilter>, StepError> {
        Ok(Fitting::ready(self.0.clone()))
    }
}

/// A fitted [`FilterRows`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FittedFilter {
    columns: Vec<String>,
    test: Test,
}

impl FittedFilter {
    fn passes(&self, value: Value<'_>) -> bool {
        match &self.test {
            Test::Present => value != Value::Missing,
            &Test::Within(low, high) => {
                value.number().is_some_and(|number| (low, high).contains(&number))
            }
            Test::OneOf(values) => {
                value.with_category(|found| found.is_some_and(|found| values.contains(found)))
            }
        }
    }
}

impl Transformer for FittedFilter {
    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        let accept = match self.test {
            Test::Present => Accept::Any,
            Test::Within(..) => Kind::Number.into(),
            Test::OneOf(_) => Accept::Category,
        };
        Plan::new().reads(&self.columns, accept).filters()
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        for row in 0..rows.len() {
            if !(0..rows.width()).all(|column| self.passes(rows.get(row, column))) {
                output.drop_row(row);
            }
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}
