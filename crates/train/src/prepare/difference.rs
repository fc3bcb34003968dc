//! The gap between two columns that move almost as one, such as a start and an end.
//!
//! It often matters more than either, yet is too small a part of them for their bins or their
//! penalised slopes to find.

use itertools::Itertools;
use mlkit_pipeline::steps::Moments;
use mlkit_pipeline::{Column, Kind, Output, Plan, Rows, StepError, Transformer, to_json};
use serde::{Deserialize, Serialize};

pub(super) const NAME: &str = "difference";

/// The share of a column's spread that the gap may have, and that rounding alone could explain.
const WIDEST_GAP: f64 = 0.1;
const ROUNDING: f64 = 1e-9;
const MOST_DIFFERENCES: usize = 4;

/// Writes `second - slope * first`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub(crate) first: String,
    pub(crate) second: String,
    pub(crate) output: String,
    slope: f64,
}

impl Difference {
    /// The narrowest gaps among some named columns, in which NaN is a missing value.
    /// Two with the same `source`, as the parts of one date, are no pair.
    pub(crate) fn among<'a>(
        columns: &[(&'a str, Vec<f64>)],
        source: impl Fn(&'a str) -> &'a str,
    ) -> Vec<Self> {
        let gaps = columns.iter().array_combinations().filter_map(|[(first, xs), (second, ys)]| {
            let (width, slope) = gap(xs, ys).filter(|_| source(first) != source(second))?;
            let output = format!("{second} (less {first})");
            Some((
                width,
                Self { first: (*first).to_owned(), second: (*second).to_owned(), output, slope },
            ))
        });
        gaps.k_smallest_by(MOST_DIFFERENCES, |a, b| a.0.total_cmp(&b.0))
            .map(|(_, difference)| difference)
            .collect()
    }
}

/// The spread of what a line in `xs` leaves of `ys`, as a share of theirs, and that line's slope.
fn gap(xs: &[f64], ys: &[f64]) -> Option<(f64, f64)> {
    let both = || xs.iter().zip(ys).filter(|(x, y)| x.is_finite() && y.is_finite());
    let spread =
        |of: &dyn Fn(f64, f64) -> f64| both().map(|(&x, &y)| of(x, y)).collect::<Moments>();
    let (x, y) = (spread(&|x, _| x), spread(&|_, y| y));
    let slope = spread(&|a, b| (a - x.mean()) * (b - y.mean())).mean() / x.deviation().powi(2);
    let width = spread(&|x, y| y - slope * x).deviation() / y.deviation();
    // Columns in one unit are simply subtracted, which keeps a gap of 0 exact.
    let slope = if (slope - 1.0).abs() < width { 1.0 } else { slope };
    (ROUNDING..WIDEST_GAP).contains(&width).then_some((width, slope))
}

impl Transformer for Difference {
    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        Plan::new()
            .reads([&self.first, &self.second], Kind::Number)
            .writes(Column::new(&self.output, Kind::Number))
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        for (first, second) in rows.column(0).zip(rows.column(1)) {
            output.column(0).push(
                first
                    .number()
                    .zip(second.number())
                    .map(|(first, second)| second - self.slope * first),
            );
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}
