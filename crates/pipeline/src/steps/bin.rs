use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::statistics::{Reservoir, summarise};
use super::{Encoded, Encoder, names};
use crate::{Accept, ColumnWriter, Estimator, Fitting, Kind, Plan, Shape, StepError, Value};

/// Sorts numbers into bins of about equal counts, each of which is a feature. Missing is one more.
///
/// Equal numbers share a bin, so a column with few values gets fewer bins than were asked for.
#[doc(alias = "NormalizeBinning", alias = "KBinsDiscretizer")]
#[derive(Clone, Debug)]
pub struct Bin {
    columns: Vec<String>,
    output: String,
    splits: Vec<usize>,
    exact_up_to: usize,
}

impl Bin {
    /// Writes the features of `columns` to `output`, with 16 bins each.
    pub fn new(columns: impl IntoIterator<Item: Into<String>>, output: impl Into<String>) -> Self {
        Self { columns: names(columns), output: output.into(), splits: vec![16], exact_up_to: 0 }
    }

    /// Makes this many bins, at least 2.
    #[must_use]
    pub fn bins(self, count: usize) -> Self {
        self.nested([count])
    }

    /// Splits the column into as many bins as the first count says, each of those by the second,
    /// and so on. A number gets a feature at every level, so that neighbours learn from each other.
    #[must_use]
    pub fn nested(self, splits: impl IntoIterator<Item = usize>) -> Self {
        Self { splits: splits.into_iter().collect(), ..self }
    }

    /// Adds a last level with a bin for each value, to a column with no more values than this.
    #[must_use]
    pub fn exact_up_to(self, values: usize) -> Self {
        Self { exact_up_to: values, ..self }
    }
}

impl Estimator for Bin {
    type Transformer = Encoded<Bins>;

    fn name(&self) -> &str {
        Bins::NAME
    }

    fn plan(&self) -> Plan {
        Self::Transformer::plan_for(&self.columns, &self.output)
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Self::Transformer>, StepError> {
        if self.splits.iter().any(|&count| count < 2) {
            return Err("a column cannot be split into fewer than 2 bins".into());
        }
        let count = self.columns.len();
        Ok(summarise(vec![Reservoir::one_of(count); count], Reservoir::add, |columns| {
            let fit =
                |column: Reservoir| Bins::fit(&column.sorted(), &self.splits, self.exact_up_to);
            Encoded::new(&self.columns, &self.output, columns.into_iter().map(fit).collect())
        }))
    }
}

/// The bins of one column of a fitted [`Bin`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bins {
    /// Where each of the finest bins but the first starts.
    edges: Vec<f64>,
    /// For each of the finest bins, the features of all the bins that hold it, widest first.
    paths: Vec<Vec<u32>>,
    /// The count of bins at all levels, which is also the feature for a missing value.
    count: u32,
}

impl Bins {
    /// Bins for some sorted numbers, as [`Bin::nested`] and [`Bin::exact_up_to`] describe.
    pub fn fit(sorted: &[f64], splits: &[usize], exact_up_to: usize) -> Self {
        let is_exact = sorted.iter().dedup().nth(exact_up_to).is_none();
        let splits: Vec<_> = splits.iter().copied().chain(is_exact.then_some(usize::MAX)).collect();
        let mut bins = Self::default();
        bins.split(sorted, 0..sorted.len(), &splits, &mut Vec::new());
        bins
    }

    fn split(
        &mut self,
        sorted: &[f64],
        range: Range<usize>,
        splits: &[usize],
        path: &mut Vec<u32>,
    ) {
        let cuts = splits.first().map_or(Vec::new(), |&count| cuts(&sorted[range.clone()], count));
        if cuts.is_empty() {
            if range.start > 0 {
                let (below, first) = (sorted[range.start - 1], sorted[range.start]);
                self.edges.push(below.midpoint(first).max(below.next_up()));
            }
            return self.paths.push(path.clone());
        }
        for (start, end) in [0].into_iter().chain(cuts).chain([range.len()]).tuple_windows() {
            path.push(self.count);
            self.count += 1;
            self.split(sorted, range.start + start..range.start + end, &splits[1..], path);
            path.pop();
        }
    }

    /// Where each of the finest bins but the first starts.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The features of a value, widest bin first.
    #[inline]
    pub fn path(&self, value: Option<f64>) -> &[u32] {
        match value {
            Some(number) => &self.paths[self.edges.partition_point(|&edge| edge <= number)],
            None => std::slice::from_ref(&self.count),
        }
    }
}

/// The places between unequal numbers that come nearest to cutting them into `count` equal parts.
fn cuts(sorted: &[f64], count: usize) -> Vec<usize> {
    let count = count.min(sorted.len());
    let nearest_change = |part: usize| {
        let ideal = part * sorted.len() / count;
        let before = sorted.partition_point(|&number| number < sorted[ideal]);
        let after = sorted.partition_point(|&number| number <= sorted[ideal]);
        let inner = [before, after].into_iter().filter(|&cut| 0 < cut && cut < sorted.len());
        inner.min_by_key(|cut| cut.abs_diff(ideal))
    };
    (1..count).filter_map(nearest_change).dedup().collect()
}

impl Encoder for Bins {
    const NAME: &str = "bin";
    const ACCEPT: Accept = Accept::Only(Kind::Number);

    #[inline]
    fn size(&self) -> usize {
        self.count as usize + 1
    }

    #[inline(always)]
    fn encode(&self, value: Value<'_>, start: u32, features: &mut ColumnWriter) {
        self.path(value.number()).iter().for_each(|bin| features.push_feature(start + bin, 1.0));
    }

    fn describe(&self, index: usize) -> String {
        let finest = self.paths.iter().positions(|path| path.contains(&(index as u32)));
        let Some((first, last)) = finest.minmax().into_option() else {
            return "(missing)".to_owned();
        };
        match (first.checked_sub(1).map(|edge| self.edges[edge]), self.edges.get(last)) {
            (Some(low), Some(high)) => format!("{low} to {high}"),
            (Some(low), None) => format!("{low} and up"),
            (None, Some(high)) => format!("below {high}"),
            (None, None) => "any number".to_owned(),
        }
    }
}
