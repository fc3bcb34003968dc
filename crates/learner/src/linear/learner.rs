//! The linear learner as a layer of a stack.

use std::io::Write;
use std::slice;

use mlkit_files::Container;
use serde_json::Value;

use super::lookahead::Lookahead;
use super::rows::Rows;
use super::{Linear, LinearSettings, Slot, Workspace};
use crate::prediction::Scalar;
use crate::problem::Regression;
use crate::vector::LANES;
use crate::{BaseLearner, Error, Example, Features, Layer, Learner, Loss, Result, Scratch};

impl Linear {
    /// The rows of the features that are said to follow.
    #[inline]
    fn look_ahead<'a>(&self, features: &Features<'_>, rows: &'a mut Rows) -> Lookahead<'a> {
        let next = features.next().filter(|_| self.table.layout.outgrows_cache());
        next.map_or_else(Lookahead::default, |next| Lookahead(rows.preview(self, next)))
    }

    #[inline]
    fn check_can_learn(&self, example: &Example<'_>) -> Result<()> {
        if self.is_predict_only() {
            return Err(Error::PredictOnly { layer: Self::NAME });
        }
        Error::check_importance(example.importance)
    }
}

impl BaseLearner for Linear {
    const NAME: &'static str = "linear";

    type Settings = LinearSettings;

    fn from_settings(settings: LinearSettings) -> Result<Self> {
        Self::new(settings)
    }
}

impl Learner for Linear {
    type Problem = Regression;

    fn predict(
        &self,
        example: &Example<'_>,
        sub: usize,
        out: &mut Scalar,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.multipredict(example, sub, slice::from_mut(out), scratch)
    }

    fn learn(
        &mut self,
        example: &Example<'_>,
        label: &f32,
        sub: usize,
        out: &mut Scalar,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Workspace { rows, next_rows, sums, step } = &mut scratch.linear;
        self.check_can_learn(example)?;
        let span = self.span(sub, 1)?;
        rows.fill(self, example)?;
        self.take_in_label(example, *label)?;
        // The three sweeps share the fetching, in parts that add up to a chunk.
        let ahead = &mut self.look_ahead(&example.features, next_rows);
        let out = slice::from_mut(out);
        self.score::<3>(rows, example, span, sums, ahead, out)?;
        self.step(rows, example, span, (slice::from_ref(label), out), step, ahead)?;
        self.fetch_rest(span, ahead);
        Ok(())
    }

    fn update(
        &mut self,
        example: &Example<'_>,
        label: &f32,
        sub: usize,
        prediction: &Scalar,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.multiupdate(example, slice::from_ref(label), sub, slice::from_ref(prediction), scratch)
    }

    fn multipredict(
        &self,
        example: &Example<'_>,
        first: usize,
        out: &mut [Scalar],
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Workspace { rows, next_rows, sums, .. } = &mut scratch.linear;
        let span = self.span(first, out.len())?;
        rows.fill(self, example)?;
        let ahead = &mut self.look_ahead(&example.features, next_rows);
        self.score::<LANES>(rows, example, span, sums, ahead, out)?;
        self.fetch_rest(span, ahead);
        Ok(())
    }

    fn multiupdate(
        &mut self,
        example: &Example<'_>,
        labels: &[f32],
        first: usize,
        predictions: &[Scalar],
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Workspace { rows, next_rows, step, .. } = &mut scratch.linear;
        self.check_can_learn(example)?;
        Error::check_label_count(labels.len(), predictions.len())?;
        let span = self.span(first, labels.len())?;
        rows.fill(self, example)?;
        // Predicting has fetched the weights, and with them all of a row that is not planar.
        let ahead = &mut if span.wide {
            self.look_ahead(&example.features, next_rows)
        } else {
            Lookahead::default()
        };
        self.step(rows, example, span, (labels, predictions), step, ahead)
    }
}

impl Layer for Linear {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn settings(&self) -> serde_json::Result<Value> {
        serde_json::to_value(&self.settings)
    }

    fn widen(&mut self, factor: usize) -> Result<()> {
        Error::check_setting(factor > 0, "sub_problems", factor, "at least 1")?;
        if factor == 1 {
            return Ok(());
        }
        if self.trained {
            return Err(Error::AlreadyTrained { layer: Self::NAME });
        }
        let count = self.sub_problems().saturating_mul(factor);
        *self = Self::with_sub_problems(self.settings.clone(), count)?;
        Ok(())
    }

    fn sensitivity(
        &self,
        example: &Example<'_>,
        label: f32,
        sub: usize,
        scratch: &mut Scratch,
    ) -> Result<f32> {
        if self.is_predict_only() {
            return Ok(0.0);
        }
        Error::check_importance(example.importance)?;
        let (label, mut prediction) =
            (self.loss_for(example).read_label(label)?, Scalar::default());
        self.predict(example, sub, &mut prediction, scratch)?;
        Ok(self.probe(&scratch.linear.rows, example, sub, prediction.clipped, label))
    }

    fn weight(&self, index: u32, sub: usize) -> Option<f32> {
        Some(self.state.penalties.applied_to(self.slot(index, sub)?.weight))
    }

    fn set_weight(&mut self, index: u32, sub: usize, weight: f32) -> Result<()> {
        let weight = self.state.penalties.stored_for(weight);
        self.set_slot(index, sub, Slot { weight, ..self.slot(index, sub).unwrap_or_default() })
    }

    fn loss_function(&self) -> Option<Loss> {
        Some(self.settings.loss)
    }

    fn advance(&mut self, importance: f32) {
        self.state.importance += f64::from(importance);
    }

    fn end_pass(&mut self) {
        self.state.decay *= self.settings.decay_learning_rate;
    }

    fn drop_training_state(&mut self) -> Result<()> {
        self.keep_only_weights()
    }

    fn save(&self, container: &mut Container) -> Result<()> {
        self.write_sections(container)
    }

    fn load(&mut self, container: &Container) -> Result<()> {
        self.read_sections(container)
    }

    fn write_readable(&self, out: &mut dyn Write) -> Result<()> {
        self.write_text(out)
    }
}
