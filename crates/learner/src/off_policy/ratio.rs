//! A weighted mean of a stream, with a confidence interval.

use serde::Serialize;

/// A mean cost for an event, with the ends of its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The estimate.
    pub cost: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// The sums of `weight^n * value^k`, for `n` from 1 to 3 and `k` up to `n`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ratio {
    /// Values are kept as their distances from the first, so that the sums do not cancel.
    origin: Option<f64>,
    first: [f64; 2],
    second: [f64; 3],
    third: [f64; 4],
}

impl Ratio {
    pub(super) fn add(&mut self, weight: f64, value: f64) {
        let value = value - *self.origin.get_or_insert(value);
        let mut power = 1.0;
        for sums in [&mut self.first[..], &mut self.second, &mut self.third] {
            power *= weight;
            sums.iter_mut().fold(power, |term, sum| {
                *sum += term;
                term * value
            });
        }
    }

    pub(super) fn weight(&self) -> f64 {
        self.first[0]
    }

    /// The number of equal weights that would give the same precision.
    pub(super) fn effective_size(&self) -> f64 {
        if self.second[0] > 0.0 { self.first[0].powi(2) / self.second[0] } else { 0.0 }
    }

    /// The interval reaches `z` standard errors, and at least `z` times `unseen`, the largest step
    /// by which one more event could move the mean.
    ///
    /// Weighted costs are skewed: their variance grows as the mean moves towards the long tail, so
    /// the plain interval falls short on that side. As in Wilson's interval, each end therefore uses
    /// the variance that would hold there, which the third moment gives.
    pub(super) fn estimate(&self, z: f64, unseen: f64) -> Estimate {
        let Self { origin, first: [total, sum], second: [a, b, c], third: [d, e, f, g] } = *self;
        if total <= 0.0 {
            return Estimate { cost: f64::NAN, low: f64::NEG_INFINITY, high: f64::INFINITY };
        }
        let mean = sum / total;
        let variance = (c - mean * (2.0 * b - mean * a)).max(0.0) / total.powi(2);
        let third = (g - mean * (3.0 * f - mean * (3.0 * e - mean * d))) / total.powi(3);
        let growth = if variance > 0.0 { third / variance } else { 0.0 };
        let reach = |growth: f64| {
            let shift = z * z * growth.clamp(0.0, unseen) / 2.0;
            (shift + (shift * shift + z * z * variance).sqrt()).max(z * unseen)
        };
        let cost = origin.unwrap_or(0.0) + mean;
        Estimate { cost, low: cost - reach(-growth), high: cost + reach(growth) }
    }
}

/// How many standard deviations either way hold this share of a normal distribution.
pub(super) fn normal_reach(confidence: f64) -> f64 {
    let density = |z: f64| (-z * z / 2.0).exp() * (2.0 / std::f64::consts::PI).sqrt();
    let within = |z: f64| {
        let terms = (1..200).scan(z, |term, n| {
            *term *= z * z / f64::from(2 * n + 1);
            Some(*term)
        });
        density(z) * (z + terms.sum::<f64>())
    };
    // Newton's method, from below.
    (0..50).fold(0.0, |z, _| z + (confidence - within(z)) / density(z))
}
