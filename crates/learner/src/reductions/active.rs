//! Decides which labels are worth asking for.

use serde::{Deserialize, Serialize};

use crate::prediction::Scalar;
use crate::problem::Regression;
use crate::{Base, BaseMut, Blend, Error, Example, Layer, Problem, Random, Reduction, Result};

/// Importance-weighted active learning. As it predicts, it [notes](crate::Notes::query) whether to
/// ask for the label, and the importance to give that. This needs the model's training state.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Active {
    /// How readily it asks. Not negative.
    pub mellowness: f32,
    /// Whether it is given every label, and learns only from those that it would have asked for.
    #[serde(default)]
    pub simulates: bool,
    #[serde(default)]
    state: Seen,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seen {
    labels: u64,
    loss: f64,
    lowest: f32,
    highest: f32,
}

impl Active {
    /// Asks this readily; 1 is usual.
    pub fn new(mellowness: f32) -> Self {
        Self { mellowness, simulates: false, state: Seen::default() }
    }

    /// The number of labels that it has learned from.
    pub fn queries(&self) -> u64 {
        self.state.labels
    }

    /// Tosses a coin whose bias falls with the importance that it would take to flip a prediction.
    fn ask(&self, to_flip: f32, examples: f32, random: &mut Random) -> Option<f32> {
        let (gap, loss) = (to_flip / examples, (self.state.loss as f32 / examples).clamp(0.0, 1.0));
        let slack = self.mellowness * ((examples + 1.0).ln() + 1e-4) / (examples + 1e-4);
        let is_unsure =
            examples <= 1.0 || gap <= slack.sqrt() * (loss + gap).sqrt().min(1.0) + slack;
        let chance = if is_unsure {
            1.0
        } else {
            ((slack.sqrt() + (slack + 4.0 * gap * slack).sqrt()) / 2.0 * gap).powi(2)
        };
        (random.uniform() < chance).then(|| chance.recip())
    }
}

impl Reduction for Active {
    const NAME: &'static str = "active";

    type Problem = Regression;
    type BaseProblem = Regression;

    fn check(&self, _: &dyn Layer) -> Result<()> {
        Error::check_size("mellowness", self.mellowness)
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalar,
    ) -> Result<()> {
        base.predict(example, 0, out)?;
        if self.simulates {
            return Ok(());
        }
        let Seen { labels, lowest, highest, .. } = self.state;
        let boundary = (lowest + highest) / 2.0;
        let other_class = if out.clipped >= boundary { lowest } else { highest.max(1.0) };
        let to_flip = (out.clipped - boundary).abs()
            / base.sensitivity(example, out.clipped, other_class, 0)?;
        let unlabelled = (base.scratch.clock.examples + 1).saturating_sub(labels);
        base.scratch.notes.query = self.ask(to_flip, unlabelled as f32, &mut base.scratch.random);
        Ok(())
    }

    fn test(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        _: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        base.predict(example, 0, out)
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        &label: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        let (anatomy, mut importance) = (base.reading().anatomy(), example.importance);
        if self.simulates {
            base.learn(&example.with_importance(0.0), &label, 0, out)?;
            let to_flip =
                out.clipped.abs() / base.reading().sensitivity(example, out.clipped, label, 0)?;
            let asked = self.ask(to_flip, anatomy.time as f32, &mut base.scratch.random);
            importance *= asked.unwrap_or(0.0);
            (base.scratch.notes.query, base.scratch.notes.importance) = (asked, Some(importance));
            if asked.is_none() {
                return Ok(());
            }
        }
        base.learn(&example.with_importance(importance), &label, 0, out)?;
        let Seen { labels, loss, lowest, highest } = &mut self.state;
        *loss += f64::from(importance * Regression::loss(&label, out, Some(anatomy.loss))?);
        (*labels, *lowest, *highest) = (*labels + 1, lowest.min(label), highest.max(label));
        Ok(())
    }

    fn blend(&mut self, Self { state: other, .. }: &Self, blend: Blend) {
        let Seen { labels, loss, lowest, highest } = &mut self.state;
        (*labels, *loss) = (blend.count(*labels, other.labels), blend.total(*loss, other.loss));
        (*lowest, *highest) = (lowest.min(other.lowest), highest.max(other.highest));
    }
}
