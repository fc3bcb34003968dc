//! The shape of a model's errors, from a uniform sample of its outcomes.

use fastrand::Rng;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

const MOST_OUTCOMES: usize = 200_000;
const ROC_POINTS: usize = 100;
const GROUPS: usize = 20;
const FEWEST_ROWS_IN_GROUP: usize = 30;

/// Rows with about the same prediction, and what was true of them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CalibrationPoint {
    /// The mean prediction: a number, the positive class's probability, or that of the class chosen.
    pub predicted: f64,
    /// The mean label, the share of positive rows, or the share predicted right.
    pub observed: f64,
    /// The 10th and 90th percentile of the rows' truth less their prediction.
    pub residuals: [f64; 2],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Outcome {
    pub(super) predicted: f64,
    pub(super) truth: f64,
    pub(super) weight: f64,
}

#[derive(Debug)]
pub(super) struct Outcomes {
    sample: Vec<Outcome>,
    seen: usize,
    rng: Rng,
}

impl Outcomes {
    pub(super) fn new() -> Self {
        Self { sample: Vec::new(), seen: 0, rng: Rng::with_seed(0) }
    }

    #[inline]
    pub(super) fn add(&mut self, outcome: Outcome) {
        self.seen += 1;
        if self.seen <= MOST_OUTCOMES {
            self.sample.push(outcome);
        } else if let Some(kept) = self.sample.get_mut(self.rng.usize(..self.seen)) {
            *kept = outcome;
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.sample.into_iter().for_each(|outcome| self.add(outcome));
    }

    /// The outcomes that count, from the lowest prediction.
    pub(super) fn sorted(mut self) -> Vec<Outcome> {
        self.sample.retain(|outcome| outcome.weight > 0.0);
        self.sample.sort_by(|a, b| a.predicted.total_cmp(&b.predicted));
        self.sample
    }
}

/// The rates of false and of true positives as the threshold falls. It takes both classes.
pub(super) fn roc(sorted: &[Outcome]) -> Vec<[f64; 2]> {
    let weigh = |outcomes: &[Outcome]| {
        [0.0, 1.0].map(|truth| {
            outcomes.iter().filter(|it| it.truth == truth).map(|it| it.weight).sum::<f64>()
        })
    };
    let totals = weigh(sorted);
    if totals.contains(&0.0) {
        return Vec::new();
    }
    let (mut points, mut rates) = (vec![[0.0; 2]], [0.0; 2]);
    for tied in sorted.chunk_by(|a, b| a.predicted == b.predicted).rev().map(weigh) {
        rates = [0, 1].map(|class| rates[class] + tied[class] / totals[class]);
        let last = points[points.len() - 1];
        if rates[0] + rates[1] - last[0] - last[1] >= 2.0 / ROC_POINTS as f64 {
            points.push(rates);
        }
    }
    points.push([1.0; 2]);
    points
}

pub(super) fn calibration(sorted: &[Outcome]) -> Vec<CalibrationPoint> {
    let count = (sorted.len() / FEWEST_ROWS_IN_GROUP).clamp(1, GROUPS).min(sorted.len());
    // Equal predictions stay in one group, since their order says nothing.
    let cut = |group: usize| {
        sorted.partition_point(|it| it.predicted < sorted[group * sorted.len() / count].predicted)
    };
    let groups = (0..count)
        .map(cut)
        .chain([sorted.len()])
        .dedup()
        .tuple_windows()
        .map(|(start, end)| &sorted[start..end]);
    let point = |group: &[Outcome]| {
        let mean = |of: fn(&Outcome) -> f64| {
            group.iter().map(|it| of(it) * it.weight).sum::<f64>()
                / group.iter().map(|it| it.weight).sum::<f64>()
        };
        let residuals =
            group.iter().map(|it| it.truth - it.predicted).sorted_by(f64::total_cmp).collect_vec();
        let residuals = [1, 9].map(|tenths| residuals[tenths * residuals.len() / 10]);
        CalibrationPoint {
            predicted: mean(|it| it.predicted),
            observed: mean(|it| it.truth),
            residuals,
        }
    };
    groups.map(point).collect()
}
