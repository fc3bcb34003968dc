//! Any number of classes, by one score for each.

use std::fmt::Debug;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::prediction::{Multilabels, Scalar, Scalars};
use crate::problem::{LabelProbabilities, LabelSet, Regression};
use crate::{Base, BaseMut, Error, Example, Link, Problem, Reduction, Result};

/// Learns of each class whether an example has it, and predicts those that score over 0.
///
/// ```
/// use mlkit_learner::{Example, Features, Learner, Linear, Model, Multilabel};
///
/// let mut model = Model::new(Linear::new(Default::default())?.then(Multilabel::new(5))?);
/// let example = Example::new(Features::sparse(&[1], &[1.0]));
/// model.learn(&example, &vec![3, 1])?;
/// assert_eq!(model.predict_mut(&example)?.0, [1, 3]);
/// # Ok::<(), mlkit_learner::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
#[doc(alias = "multilabel_oaa")]
pub struct Multilabel<Output = LabelSet> {
    classes: u32,
    #[serde(skip)]
    output: PhantomData<Output>,
}

impl Multilabel {
    /// Predicts any of `classes` classes, of which there must be at least one.
    pub fn new(classes: u32) -> Self {
        Self { classes, output: PhantomData }
    }

    /// Gives the probability of each class instead. This is meant for the logistic loss.
    pub fn probabilities(self) -> Multilabel<LabelProbabilities> {
        Multilabel { classes: self.classes, output: PhantomData }
    }
}

#[derive(Default)]
struct Buffers {
    scores: Vec<Scalar>,
    labels: Vec<f32>,
}

impl<Output: MultilabelOutput> Reduction for Multilabel<Output> {
    const NAME: &'static str = Output::NAME;

    type Problem = Output;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.classes as usize
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Output::Example<'_>,
        out: &mut Output::Prediction,
    ) -> Result<()> {
        let mut buffers = base.scratch.take::<Buffers>();
        buffers.scores.resize(self.classes as usize, Scalar::default());
        base.multipredict(example, 0, &mut buffers.scores)?;
        Output::write(&buffers.scores, out);
        base.scratch.put(buffers);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Output::Example<'_>,
        classes: &Vec<u32>,
        out: &mut Output::Prediction,
    ) -> Result<()> {
        classes.iter().try_for_each(|&class| Error::check_class(class, self.classes))?;
        let mut buffers = base.scratch.take::<Buffers>();
        let Buffers { scores, labels } = &mut *buffers;
        scores.resize(self.classes as usize, Scalar::default());
        labels.clear();
        labels.resize(scores.len(), -1.0);
        classes.iter().for_each(|&class| labels[class as usize] = 1.0);
        base.multilearn(example, labels, 0, scores)?;
        Output::write(scores, out);
        base.scratch.put(buffers);
        Ok(())
    }
}

/// One of the two forms in which [`Multilabel`] answers.
pub trait MultilabelOutput:
    for<'a> Problem<Example<'a> = Example<'a>, Label = Vec<u32>> + Copy + Debug + Send + Sync
{
    /// The reduction's name when it answers in this form.
    const NAME: &'static str;

    /// Writes over `out` the prediction that the scores of the classes amount to.
    fn write(scores: &[Scalar], out: &mut Self::Prediction);
}

impl MultilabelOutput for LabelSet {
    const NAME: &'static str = "multilabel";

    fn write(scores: &[Scalar], out: &mut Multilabels) {
        out.0.clear();
        out.0.extend(
            (0..).zip(scores).filter(|(_, score)| score.clipped > 0.0).map(|(class, _)| class),
        );
    }
}

impl MultilabelOutput for LabelProbabilities {
    const NAME: &'static str = "multilabel_probabilities";

    fn write(scores: &[Scalar], out: &mut Scalars) {
        out.class = super::one_against_all::first_highest(scores);
        out.scores.clear();
        out.scores.extend(scores.iter().map(|score| score.clipped));
        Link::Logistic.apply(&mut out.scores);
    }
}
