//! Many classes, by one score for each.

use std::fmt::Debug;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::prediction::{Multiclass, MulticlassProbs, Scalar, Scalars};
use crate::problem::{ClassProbabilities, ClassScores, Classification, Regression};
use crate::{Base, BaseMut, Error, Example, Layer, Link, Problem, Reduction, Result};

/// Learns to tell each class from all the others, and predicts the one that scores highest.
///
/// Classes are counted from 0, and class `k` is sub-problem `k` of the base.
///
/// ```
/// use mlkit_learner::{Example, Features, Learner, Linear, LinearSettings, Loss};
/// use mlkit_learner::{Model, OneAgainstAll};
///
/// let linear = Linear::new(LinearSettings { loss: Loss::Logistic, ..Default::default() })?;
/// let mut model = Model::new(linear.then(OneAgainstAll::new(3).probabilities())?);
/// for class in (0..3).cycle().take(300) {
///     model.learn(&Example::new(Features::sparse(&[class], &[1.0])), &class)?;
/// }
///
/// let prediction = model.predict_mut(&Example::new(Features::sparse(&[2], &[1.0])))?;
/// assert_eq!(prediction.class, 2);
/// assert!(prediction.probabilities[2] > 0.8);
/// # Ok::<(), mlkit_learner::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
#[doc(alias = "oaa")]
pub struct OneAgainstAll<Output = Classification> {
    classes: u32,
    #[serde(skip)]
    output: PhantomData<Output>,
}

impl OneAgainstAll {
    /// Predicts one of `classes` classes, of which there must be at least one.
    pub fn new(classes: u32) -> Self {
        Self { classes, output: PhantomData }
    }

    /// Also gives the score of each class.
    pub fn scores(self) -> OneAgainstAll<ClassScores> {
        OneAgainstAll { classes: self.classes, output: PhantomData }
    }

    /// Also gives the probability of each class: the logistic function of its score, over the sum
    /// of those. This is meant for [`Loss::Logistic`](crate::Loss::Logistic).
    pub fn probabilities(self) -> OneAgainstAll<ClassProbabilities> {
        OneAgainstAll { classes: self.classes, output: PhantomData }
    }
}

impl<Output> OneAgainstAll<Output> {
    /// The number of classes.
    pub fn classes(&self) -> u32 {
        self.classes
    }

    fn score(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        scores: &mut Vec<Scalar>,
    ) -> Result<()> {
        scores.resize(self.classes as usize, Scalar::default());
        base.multipredict(example, 0, scores)
    }
}

#[derive(Default)]
struct Buffers {
    scores: Vec<Scalar>,
    labels: Vec<f32>,
}

impl<Output: ClassOutput> Reduction for OneAgainstAll<Output> {
    const NAME: &'static str = Output::NAME;

    type Problem = Output;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.classes as usize
    }

    fn check(&self, _: &dyn Layer) -> Result<()> {
        Error::check_setting(self.classes > 0, "classes", self.classes, "at least 1")
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Output::Example<'_>,
        out: &mut Output::Prediction,
    ) -> Result<()> {
        let mut buffers = base.scratch.take::<Buffers>();
        self.score(base, example, &mut buffers.scores)?;
        Output::write(&buffers.scores, out);
        base.scratch.put(buffers);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Output::Example<'_>,
        &class: &u32,
        out: &mut Output::Prediction,
    ) -> Result<()> {
        Error::check_class(class, self.classes)?;
        let mut buffers = base.scratch.take::<Buffers>();
        let Buffers { scores, labels } = &mut *buffers;
        self.score(&mut base.reading(), example, scores)?;
        Output::write(scores, out);

        labels.clear();
        labels.resize(scores.len(), -1.0);
        labels[class as usize] = 1.0;
        base.multiupdate(example, labels, 0, scores)?;
        base.scratch.put(buffers);
        Ok(())
    }
}

/// One of the three forms in which [`OneAgainstAll`] answers.
pub trait ClassOutput:
    for<'a> Problem<Example<'a> = Example<'a>, Label = u32> + Copy + Debug + Send + Sync
{
    /// The reduction's name when it answers in this form.
    const NAME: &'static str;

    /// Writes over `out` the prediction that the scores of the classes amount to.
    fn write(scores: &[Scalar], out: &mut Self::Prediction);
}

impl ClassOutput for Classification {
    const NAME: &'static str = "one_against_all";

    fn write(scores: &[Scalar], out: &mut Multiclass) {
        out.0 = first_highest(scores);
    }
}

impl ClassOutput for ClassScores {
    const NAME: &'static str = "one_against_all_scores";

    fn write(scores: &[Scalar], out: &mut Scalars) {
        out.class = first_highest(scores);
        out.scores.clear();
        out.scores.extend(scores.iter().map(|score| score.value));
    }
}

impl ClassOutput for ClassProbabilities {
    const NAME: &'static str = "one_against_all_probabilities";

    fn write(scores: &[Scalar], out: &mut MulticlassProbs) {
        out.class = first_highest(scores);
        out.scores.clear();
        out.scores.extend(scores.iter().map(|score| score.clipped));

        out.probabilities.clone_from(&out.scores);
        Link::Logistic.apply(&mut out.probabilities);
        let scale = out.probabilities.iter().sum::<f32>().recip();
        out.probabilities.iter_mut().for_each(|probability| *probability *= scale);
    }
}

pub(super) fn first_highest(scores: &[Scalar]) -> u32 {
    let keep_higher = |best: (u32, f32), (class, score): (u32, &Scalar)| {
        if score.clipped > best.1 { (class, score.clipped) } else { best }
    };
    (0..).zip(scores).fold((0, f32::NEG_INFINITY), keep_higher).0
}
