//! Models whose labels and predictions are numbers.

use mlkit_learner::prediction::Scalar;
use mlkit_learner::problem::Regression;
use mlkit_learner::{Loss, Outcome, Totals};

use super::Dialect;
use crate::report::{Log, write_fixed};
use crate::{Label, Settings, Task};

pub(super) struct Numbers {
    loss: Loss,
    /// Whether a label is one of two classes.
    is_sign: bool,
    has_met_zero: bool,
    /// The least and the greatest label that was not held out.
    range: Option<(f32, f32)>,
    has_many_labels: bool,
    importance: f64,
    label_sum: f64,
}

impl Numbers {
    pub(super) fn new(settings: &Settings) -> Self {
        let loss = settings.linear.loss;
        let is_sign = settings.task == Task::Binary || matches!(loss, Loss::Logistic | Loss::Hinge);
        let (has_met_zero, range, has_many_labels, importance, label_sum) = Default::default();
        Self { loss, is_sign, has_met_zero, range, has_many_labels, importance, label_sum }
    }

    /// The prediction that would do best with no features and, if there were only two labels, its
    /// loss.
    fn best_constant(&self) -> Option<(f32, Option<f32>)> {
        let (mut low, mut high) = self.range.filter(|_| self.importance > 0.0)?;
        if low == high {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let mean = (self.label_sum / self.importance) as f32;
        let high_share = Some((mean - low) / (high - low)).filter(|share| share.is_finite())?;
        let best = match self.loss {
            Loss::Squared | Loss::Classic => mean,
            _ if self.has_many_labels => return None,
            Loss::Hinge if high_share > 0.5 => 1.0,
            Loss::Hinge => -1.0,
            Loss::Logistic if mean.abs() >= 1.0 => mean.signum(),
            Loss::Logistic => (high_share / (1.0 - high_share)).ln(),
            Loss::Quantile { tau } if tau < high_share => high,
            Loss::Quantile { .. } => low,
            _ => return None,
        };
        let loss = |label| self.loss.value(best, label);
        let loss = high_share * loss(high) + (1.0 - high_share) * loss(low);
        Some((best, Some(loss).filter(|_| !self.has_many_labels)))
    }
}

impl Dialect for Numbers {
    type Problem = Regression;

    #[inline]
    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Result<f32, String> {
        let &Label::Number(label) = label else { return Err("the label is not a number".into()) };
        let read = if self.is_sign { Loss::read_sign(label) } else { self.loss.read_label(label) };
        if self.is_sign && label == 0.0 && !std::mem::replace(&mut self.has_met_zero, true) {
            log.warn("the label 0 is read as the negative class, -1");
        }
        read.map_err(|error| error.to_string())
    }

    #[inline]
    fn account(&mut self, outcome: &Outcome<'_, Regression>, _: &mut Totals) -> f64 {
        let Some(&label) = outcome.label.filter(|_| !outcome.held_out) else { return 0.0 };
        let (low, high) = self.range.unwrap_or((label, label));
        self.has_many_labels |= (low != high) & (label != low) & (label != high);
        self.range = Some((low.min(label), high.max(label)));
        let weighted = f64::from(label) * f64::from(outcome.importance);
        self.importance += f64::from(outcome.importance);
        self.label_sum += weighted;
        weighted
    }

    #[inline]
    fn write_prediction(&self, prediction: &Scalar, out: &mut Vec<u8>) {
        write_fixed(prediction.value, out);
    }

    fn write_raw(&self, prediction: &Scalar, out: &mut Vec<u8>) {
        write_fixed(prediction.raw, out);
    }

    fn score(&self, prediction: &Scalar, _: usize) -> f32 {
        prediction.clipped
    }

    fn label_cell(&self, label: &f32) -> String {
        format!("{label:.4}")
    }

    fn prediction_cell(&self, prediction: &Scalar) -> String {
        self.label_cell(&prediction.value)
    }

    fn summary(&self, _: bool) -> Vec<String> {
        let Some((best, loss)) = self.best_constant() else { return Vec::new() };
        let loss = loss.map(|loss| format!("best constant's loss = {loss:.6}"));
        [format!("best constant = {best:.6}")].into_iter().chain(loss).collect()
    }
}
