//! The reduction that gives a score for each class, whether a row has one of them or several.

use mlkit_learner::prediction::{Scalar, Scalars};
use mlkit_learner::problem::Regression;
use mlkit_learner::{Base, BaseMut, Example, Features, Loss, Problem, Reduction, Result};
use serde::{Deserialize, Serialize};

use super::first_highest;

/// Classes that lie closer than this are updated together, as they share a vector.
const NEIGHBOURS: usize = 8;
/// The log-odds at which all the classes together have little more to learn from a row.
const SURE: f32 = 1.5;
const FEW_CLASSES: f32 = 100.0;

/// The label lists a row's classes. The stock loss is 1 if it lacks the one that scores highest.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ScoreEach {}

impl Problem for ScoreEach {
    type Example<'a> = Example<'a>;
    type Label = Vec<u32>;
    type Prediction = Scalars;

    const LABEL: &'static str = "multilabel";

    fn loss(classes: &Vec<u32>, prediction: &Scalars, _: Option<Loss>) -> Result<f32> {
        Ok(f32::from(!classes.contains(&prediction.class)))
    }
}

/// Learns for each class whether a row has it, but passes over those that it is rightly sure of.
/// Among many classes, that is nearly all of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Classes {
    pub(super) count: u32,
    /// Whether a class learns its odds against all the others, as a softmax of the scores has them.
    pub(super) are_rivals: bool,
}

#[derive(Default)]
struct Buffers {
    scores: Vec<Scalar>,
    labels: Vec<f32>,
    unsure: Vec<usize>,
}

impl Classes {
    fn score(
        self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        scores: &mut Vec<Scalar>,
        out: &mut Scalars,
    ) -> Result<()> {
        scores.resize(self.count as usize, Scalar::default());
        base.multipredict(example, 0, scores)?;
        out.scores.clear();
        out.scores.extend(scores.iter().map(|score| score.value));
        out.class = first_highest(&out.scores) as u32;
        Ok(())
    }
}

/// Replaces each score by its class's log-odds under the softmax.
fn set_against_each_other(scores: &mut [Scalar], top: f32) {
    let odds = |score: &Scalar| f64::from(score.value - top).exp();
    let all: f64 = scores.iter().map(odds).sum();
    for score in scores {
        score.clipped = score.value - top - (all - odds(score)).max(f64::EPSILON).ln() as f32;
    }
}

impl Reduction for Classes {
    const NAME: &'static str = "class_scores";

    type Problem = ScoreEach;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.count as usize
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalars,
    ) -> Result<()> {
        let mut buffers = base.scratch.take::<Buffers>();
        self.score(base, example, &mut buffers.scores, out)?;
        base.scratch.put(buffers);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        classes: &Vec<u32>,
        out: &mut Scalars,
    ) -> Result<()> {
        let mut buffers = base.scratch.take::<Buffers>();
        let Buffers { scores, labels, unsure } = &mut *buffers;
        self.score(&mut base.reading(), example, scores, out)?;
        if self.are_rivals {
            set_against_each_other(scores, out.scores[out.class as usize]);
        }
        labels.clear();
        labels.resize(scores.len(), -1.0);
        for &class in classes.iter().filter(|&&class| class < self.count) {
            labels[class as usize] = 1.0;
        }
        // The more classes there are, the less may be left to each wrong one.
        let sure = SURE + (self.count as f32).max(FEW_CLASSES).ln();
        unsure.clear();
        unsure.extend((0..scores.len()).filter(|&it| labels[it] * scores[it].clipped < sure));
        // The next row will be unsure of other classes, so nothing is fetched for it.
        let nothing = Features::default();
        let example = &Example { features: example.features.followed_by(&nothing), ..*example };
        for run in unsure.chunk_by(|a, b| b - a < NEIGHBOURS) {
            let run = run[0]..run[run.len() - 1] + 1;
            base.multiupdate(example, &labels[run.clone()], run.start, &scores[run])?;
        }
        base.scratch.put(buffers);
        Ok(())
    }
}
