//! The interface of every layer of a stack.

use std::any::Any;
use std::fmt::Debug;
use std::io::Write;

use dyn_clone::DynClone;
use mlkit_files::Container;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Anatomy, Blend, Error, Example, FeatureBuffer, Features, Input, Loss, MultiExample, Outcome,
    Problem, Reduction, Report, Result, Scratch, Stacked,
};

pub(crate) type ExampleOf<'a, P> = <P as Problem>::Example<'a>;
pub(crate) type LabelOf<P> = <P as Problem>::Label;
pub(crate) type PredictionOf<P> = <P as Problem>::Prediction;

/// The side of a learner that does not depend on its [`Problem`]: its state and its hooks.
///
/// A hook sees to its own layer alone. [`Model`](crate::Model) calls it on each layer in turn,
/// from the top down, except where the hook's description says otherwise.
#[expect(unused_variables, reason = "the defaults do nothing, but name their arguments")]
pub trait Layer: Any + Debug + DynClone + Send + Sync {
    /// The name under which a [`Registry`](crate::Registry) knows the layer.
    fn name(&self) -> &'static str;

    /// What the registry needs to build the layer again.
    ///
    /// # Errors
    ///
    /// If the settings have no JSON form.
    fn settings(&self) -> serde_json::Result<Value>;

    /// The layer below, if this is a reduction.
    fn base(&self) -> Option<&dyn Layer> {
        None
    }

    /// The layer below, if this is a reduction.
    fn base_mut(&mut self) -> Option<&mut dyn Layer> {
        None
    }

    /// Multiplies the number of sub-problems by `factor`. A reduction calls this on the stack on
    /// which it is put, and passes it down.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the layer has already learned.
    fn widen(&mut self, factor: usize) -> Result<()> {
        Ok(())
    }

    /// Gives every slot of the table a place, for calls [by slot](crate::Overrides::by_slot).
    ///
    /// # Errors
    ///
    /// If the base learner has no slots, or has already learned.
    fn claim_slots(&mut self) -> Result<()> {
        let unable = Error::Unable { layer: self.name(), what: "be addressed by slot" };
        self.base_mut().ok_or(unable)?.claim_slots()
    }

    /// The base learner's table and settings.
    fn anatomy(&self) -> Anatomy {
        self.base().map(Layer::anatomy).unwrap_or_default()
    }

    /// Adds to `out` every term that the base learner makes of an example: its features, the
    /// intercept and the crosses, each times `factor`.
    ///
    /// # Errors
    ///
    /// If the features are not valid, or the base learner has no terms.
    fn expand(
        &self,
        features: &Features<'_>,
        factor: f32,
        out: &mut FeatureBuffer,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let unable = Error::Unable { layer: self.name(), what: "list its terms" };
        self.base().ok_or(unable)?.expand(features, factor, out, scratch)
    }

    /// Takes in what a layer of the same type and settings has learned.
    ///
    /// # Errors
    ///
    /// If the layer cannot be merged, as by default.
    fn blend(&mut self, other: &dyn Layer, blend: Blend) -> Result<()> {
        Err(Error::Unable { layer: self.name(), what: "be merged" })
    }

    /// How far a unit of importance would move sub-problem `sub` from `score` towards `label`.
    /// It changes nothing. A reduction asks its base; a base that has no answer gives 0.
    ///
    /// # Errors
    ///
    /// If the example or the label is not valid.
    fn sensitivity(
        &self,
        example: &Example<'_>,
        score: f32,
        label: f32,
        sub: usize,
        scratch: &mut Scratch,
    ) -> Result<f32> {
        Ok(0.0)
    }

    /// The weight of a feature in sub-problem `sub` of the base learner, if it has such a weight.
    fn weight(&self, index: u32, sub: usize) -> Option<f32> {
        self.base()?.weight(index, sub)
    }

    /// A hint that these features' weights are about to be used, in any sub-problem.
    fn prefetch(&self, features: &crate::Features<'_>) {
        if let Some(base) = self.base() {
            base.prefetch(features);
        }
    }

    /// Sets what [`weight`](Self::weight) reads.
    ///
    /// # Errors
    ///
    /// If there is no such weight, or `weight` is not finite.
    fn set_weight(&mut self, index: u32, sub: usize, weight: f32) -> Result<()> {
        let base = self.base_mut().ok_or(Error::SubProblem { index: sub, count: 0 })?;
        base.set_weight(index, sub, weight)
    }

    /// The loss that the base learner minimises, if it has one.
    fn loss_function(&self) -> Option<Loss> {
        self.base()?.loss_function()
    }

    /// Runs once, for the top layer, before a driver gives it examples. A reduction passes it on.
    ///
    /// # Errors
    ///
    /// If the layer cannot start.
    fn init_driver(&mut self) -> Result<()> {
        Ok(())
    }

    /// Moves the clock on, after the stack has learned from an example of this importance.
    fn advance(&mut self, importance: f32) {}

    /// Runs after each pass over the data.
    fn end_pass(&mut self) {}

    /// Runs after the last pass.
    fn end_examples(&mut self) {}

    /// Drops all that only learning needs. Predictions must stay as they are.
    ///
    /// # Errors
    ///
    /// If there is no memory for the smaller form.
    fn drop_training_state(&mut self) -> Result<()> {
        Ok(())
    }

    /// Adds whatever the layer holds beyond its [`settings`](Self::settings) to a model file.
    ///
    /// # Errors
    ///
    /// If the state is not fit to be saved.
    fn save(&self, container: &mut Container) -> Result<()> {
        Ok(())
    }

    /// Reads what [`save`](Self::save) wrote.
    ///
    /// # Errors
    ///
    /// If a section is missing or makes no sense.
    fn load(&mut self, container: &Container) -> Result<()> {
        Ok(())
    }

    /// Writes what [`save`](Self::save) does, as text for people.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    fn write_readable(&self, out: &mut dyn Write) -> Result<()> {
        Ok(())
    }
}

impl dyn Layer {
    /// The highest layer of type `L`, from this one down.
    pub fn find<L: Layer>(&self) -> Option<&L> {
        layers(self).find_map(|layer| (layer as &dyn Any).downcast_ref())
    }

    /// The highest layer of type `L`, from this one down.
    pub fn find_mut<L: Layer>(&mut self) -> Option<&mut L> {
        let mut layer = self;
        while !(layer as &dyn Any).is::<L>() {
            layer = layer.base_mut()?;
        }
        (layer as &mut dyn Any).downcast_mut()
    }
}

/// Solves any number of sub-problems of one [`Problem`], each with weights of its own.
///
/// Base learners implement this trait. A [`Reduction`] gets it by being [`Stacked`]. To train or
/// use a finished stack, put it in a [`Model`](crate::Model).
#[expect(unused_variables, reason = "the default of `learn` does nothing with its arguments")]
pub trait Learner: Layer {
    /// The kind of example, the label and the prediction.
    type Problem: Problem;

    /// Writes the prediction of sub-problem `sub` over `out`.
    ///
    /// # Errors
    ///
    /// If the example is not valid.
    fn predict(
        &self,
        example: &ExampleOf<'_, Self::Problem>,
        sub: usize,
        out: &mut PredictionOf<Self::Problem>,
        scratch: &mut Scratch,
    ) -> Result<()>;

    /// Predicts into `out`, then learns from `label`. By default the learner is predict-only.
    ///
    /// # Errors
    ///
    /// If the example or the label is not valid, or the learner cannot learn.
    fn learn(
        &mut self,
        example: &ExampleOf<'_, Self::Problem>,
        label: &LabelOf<Self::Problem>,
        sub: usize,
        out: &mut PredictionOf<Self::Problem>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        Err(Error::PredictOnly { layer: self.name() })
    }

    /// Predicts for an example whose label is only to give the loss. By default `predict`.
    ///
    /// # Errors
    ///
    /// If the example or the label is not valid.
    fn test(
        &self,
        example: &ExampleOf<'_, Self::Problem>,
        label: &LabelOf<Self::Problem>,
        sub: usize,
        out: &mut PredictionOf<Self::Problem>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.predict(example, sub, out, scratch)
    }

    /// Predicts for each action of `event` in its context, in sub-problem `sub`. A base learner
    /// scores the context once. By default this layer's own `predict`, for each.
    ///
    /// # Errors
    ///
    /// As for [`predict`](Self::predict).
    fn predict_actions(
        &self,
        event: &MultiExample<'_>,
        sub: usize,
        out: &mut [PredictionOf<Self::Problem>],
        scratch: &mut Scratch,
    ) -> Result<()> {
        predict_one_by_one(self, event, sub, out, scratch)
    }

    /// Predicts and learns for the run of sub-problems that starts at `first`, each from its own
    /// label. By default this layer's own `learn`, for each.
    ///
    /// # Errors
    ///
    /// As for [`multiupdate`](Self::multiupdate).
    fn multilearn(
        &mut self,
        example: &ExampleOf<'_, Self::Problem>,
        labels: &[LabelOf<Self::Problem>],
        first: usize,
        out: &mut [PredictionOf<Self::Problem>],
        scratch: &mut Scratch,
    ) -> Result<()> {
        learn_one_by_one(self, example, labels, first, out, scratch)
    }

    /// Learns from a prediction that was already made. By default this layer's own `learn`.
    ///
    /// # Errors
    ///
    /// As for [`learn`](Self::learn).
    fn update(
        &mut self,
        example: &ExampleOf<'_, Self::Problem>,
        label: &LabelOf<Self::Problem>,
        sub: usize,
        prediction: &PredictionOf<Self::Problem>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let mut unused = scratch.take();
        self.learn(example, label, sub, &mut unused, scratch)?;
        scratch.put(unused);
        Ok(())
    }

    /// Predicts for the run of sub-problems that starts at `first` and is as long as `out`.
    /// By default this layer's own `predict`, for each.
    ///
    /// # Errors
    ///
    /// As for [`predict`](Self::predict).
    fn multipredict(
        &self,
        example: &ExampleOf<'_, Self::Problem>,
        first: usize,
        out: &mut [PredictionOf<Self::Problem>],
        scratch: &mut Scratch,
    ) -> Result<()> {
        (first..).zip(out).try_for_each(|(sub, out)| self.predict(example, sub, out, scratch))
    }

    /// Updates the run of sub-problems that starts at `first`, each from its own label and
    /// prediction. By default this layer's own `update`, for each.
    ///
    /// # Errors
    ///
    /// As for [`learn`](Self::learn), and if the labels and predictions differ in number.
    fn multiupdate(
        &mut self,
        example: &ExampleOf<'_, Self::Problem>,
        labels: &[LabelOf<Self::Problem>],
        first: usize,
        predictions: &[PredictionOf<Self::Problem>],
        scratch: &mut Scratch,
    ) -> Result<()> {
        Error::check_label_count(labels.len(), predictions.len())?;
        (first..).zip(labels).zip(predictions).try_for_each(|((sub, label), prediction)| {
            self.update(example, label, sub, prediction, scratch)
        })
    }

    /// Accounts for an example's loss and gives its output. It runs once, for the top layer.
    /// By default it records the problem's [stock loss](Problem::loss).
    ///
    /// # Errors
    ///
    /// If the label is not valid, or the output fails.
    fn finish_example(
        &self,
        outcome: &Outcome<'_, Self::Problem>,
        report: &mut Report<'_, Self::Problem>,
    ) -> Result<()> {
        report.record_stock(outcome, self.loss_function())
    }

    /// Puts `reduction` on top of this learner.
    ///
    /// # Errors
    ///
    /// If the reduction's settings are not valid, or its sub-problems do not fit.
    fn then<R>(self, reduction: R) -> Result<Stacked<R>>
    where
        Self: Sized,
        R: Reduction<BaseProblem = Self::Problem>,
    {
        Stacked::new(reduction, Box::new(self))
    }
}

/// A learner that owns weights, and that a [`Registry`](crate::Registry) can build.
pub trait BaseLearner: Learner + Sized {
    /// The name in settings and model files.
    const NAME: &'static str;

    /// What it is built from.
    type Settings: Serialize + DeserializeOwned;

    /// Builds an untrained learner with one sub-problem.
    ///
    /// # Errors
    ///
    /// If the settings are not valid.
    fn from_settings(settings: Self::Settings) -> Result<Self>;
}

/// The default of [`Learner::predict_actions`].
pub(crate) fn predict_one_by_one<L: Learner + ?Sized>(
    learner: &L,
    event: &MultiExample<'_>,
    sub: usize,
    out: &mut [PredictionOf<L::Problem>],
    scratch: &mut Scratch,
) -> Result<()> {
    let (no_lines, mut features) = (event.actions.slice(0..0), 0);
    scratch.notes.features = None;
    for (action, out) in event.actions.iter().zip(out) {
        let example = Input::from_lines(event.with_action(&action), no_lines, &[]);
        learner.predict(&example, sub, out, scratch)?;
        features += scratch.feature_count();
    }
    scratch.notes.features = Some(features);
    Ok(())
}

/// The default of [`Learner::multilearn`].
pub(crate) fn learn_one_by_one<L: Learner + ?Sized>(
    learner: &mut L,
    example: &ExampleOf<'_, L::Problem>,
    labels: &[LabelOf<L::Problem>],
    first: usize,
    out: &mut [PredictionOf<L::Problem>],
    scratch: &mut Scratch,
) -> Result<()> {
    Error::check_label_count(labels.len(), out.len())?;
    let mut run = (first..).zip(labels).zip(out);
    run.try_for_each(|((sub, label), out)| learner.learn(example, label, sub, out, scratch))
}

pub(crate) type Boxed<P> = Box<dyn Learner<Problem = P>>;

/// `top` and every layer below it.
pub(crate) fn layers(top: &dyn Layer) -> impl Iterator<Item = &dyn Layer> {
    std::iter::successors(Some(top), |layer| layer.base())
}

/// Calls `hook` on `top` and every layer below it.
pub(crate) fn try_each_layer(
    top: &mut dyn Layer,
    mut hook: impl FnMut(&mut dyn Layer) -> Result<()>,
) -> Result<()> {
    let mut next = Some(top);
    while let Some(layer) = next {
        hook(layer)?;
        next = layer.base_mut();
    }
    Ok(())
}

/// Calls a hook that cannot fail on `top` and every layer below it.
pub(crate) fn each_layer(top: &mut dyn Layer, hook: impl Fn(&mut dyn Layer)) {
    hook(top);
    if let Some(base) = top.base_mut() {
        each_layer(base, hook);
    }
}
