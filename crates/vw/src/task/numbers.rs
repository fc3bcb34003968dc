//! Models whose labels and predictions are numbers.

use mlkit_learner::prediction::{Prob, Scalar};
use mlkit_learner::problem::{BinaryProbability, Regression};
use mlkit_learner::{Loss, Outcome, Totals};

use super::{Admitted, Dialect, Made, unsuitable};
use crate::report::{Log, end_line, write_fixed, write_padded};
use crate::{Answer, Label, Layers, Settings};

/// What a line of output has besides the number and the tag.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    None,
    Spread,
    Confidence,
    /// The importance of a label that is worth asking for.
    Query,
    /// The same, or -1, in place of the number if the tag asks for it.
    Decision,
}

pub(super) struct Numbers {
    extra: Extra,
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
        let is_sign = settings.reads_signs();
        let extra = match settings.layers {
            Layers { boosting: Some(_), .. } => Extra::None,
            Layers { bootstrap: Some(_), .. } => Extra::Spread,
            Layers { hidden: Some(_), .. } => Extra::None,
            Layers { confidence: Some(_), .. } => Extra::Confidence,
            Layers { answers_queries: true, .. } => Extra::Decision,
            Layers { active: Some(active), .. } if !active.simulates => Extra::Query,
            _ => Extra::None,
        };
        let (has_met_zero, range, has_many_labels, importance, label_sum) = Default::default();
        Self { extra, loss, is_sign, has_met_zero, range, has_many_labels, importance, label_sum }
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
    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Admitted<Self> {
        let &Label::Number(label) = label else { return unsuitable() };
        let read = if self.is_sign { Loss::read_sign(label) } else { self.loss.read_label(label) };
        if self.is_sign && label == 0.0 && !std::mem::replace(&mut self.has_met_zero, true) {
            log.warn("the label 0 is read as the negative class, -1");
        }
        read.map(Some).map_err(|error| error.to_string())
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
    fn write(&self, Made { prediction, notes, tag }: Made<'_, Scalar>, out: &mut Vec<u8>) {
        if self.extra == Extra::None {
            write_fixed(prediction.value, out);
            return end_line(tag, out);
        }
        let spaced = |number, out: &mut Vec<u8>| {
            out.push(b' ');
            write_padded(number, out);
        };
        if self.extra == Extra::Decision {
            let decision = notes.query.unwrap_or(-1.0);
            write_fixed(if tag.starts_with(b"query?") { decision } else { prediction.value }, out);
            return end_line(tag, out);
        }
        write_padded(prediction.value, out);
        notes
            .confidence
            .filter(|_| self.extra == Extra::Confidence)
            .into_iter()
            .for_each(|it| spaced(it, out));
        out.extend((self.extra != Extra::Spread || !tag.is_empty()).then_some(b' '));
        out.extend_from_slice(tag);
        match (self.extra, notes.spread, notes.query) {
            (Extra::Spread, Some(ends), _) => {
                <[_; 2]>::from(ends).into_iter().for_each(|end| spaced(end, out))
            }
            (Extra::Query, _, Some(importance)) => spaced(importance, out),
            _ => {}
        }
        out.push(b'\n');
    }

    fn write_raw(&self, made: Made<'_, Scalar>, out: &mut Vec<u8>) {
        write_fixed(made.prediction.raw, out);
        end_line(made.tag, out);
    }

    fn score(&self, prediction: &Scalar, sub: usize) -> Option<f32> {
        (sub == 0).then_some(prediction.clipped)
    }

    fn answer(&self, prediction: &Scalar) -> Answer {
        Answer::Scalar(prediction.value)
    }

    fn summary(&self, _: bool) -> Vec<String> {
        let Some((best, loss)) = self.best_constant() else { return Vec::new() };
        let loss = loss.map(|loss| format!("best constant's loss = {loss:.6}"));
        [format!("best constant = {best:.6}")].into_iter().chain(loss).collect()
    }
}

/// A model of the probability of one of two classes.
pub(super) struct Probabilities(pub(super) Numbers);

impl Dialect for Probabilities {
    type Problem = BinaryProbability;

    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Admitted<Self> {
        self.0.admit(label, log)
    }

    fn write(&self, made: Made<'_, Prob>, out: &mut Vec<u8>) {
        write_fixed(made.prediction.0, out);
        end_line(made.tag, out);
    }

    fn answer(&self, prediction: &Prob) -> Answer {
        Answer::Prob(prediction.0)
    }
}
