//! A reduction for rows that may have several classes, which gives the score of each.

use mlkit_learner::prediction::{Scalar, Scalars};
use mlkit_learner::problem::Regression;
use mlkit_learner::{Base, BaseMut, Example, Loss, Problem, Reduction, Result};
use serde::{Deserialize, Serialize};

use super::first_highest;

/// The stock loss is 1 if the row lacks the class that scores highest.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LabelScores {}

impl Problem for LabelScores {
    type Example<'a> = Example<'a>;
    type Label = Vec<u32>;
    type Prediction = Scalars;

    const LABEL: &'static str = "multilabel";

    fn loss(classes: &Vec<u32>, prediction: &Scalars, _: Option<Loss>) -> Result<f32> {
        Ok(f32::from(!classes.contains(&prediction.class)))
    }
}

/// Learns for each class whether a row has it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct EachLabel {
    pub(super) classes: u32,
}

impl EachLabel {
    fn score(
        self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        scores: &mut Vec<Scalar>,
        out: &mut Scalars,
    ) -> Result<()> {
        scores.resize(self.classes as usize, Scalar::default());
        base.multipredict(example, 0, scores)?;
        out.scores.clear();
        out.scores.extend(scores.iter().map(|score| score.value));
        out.class = first_highest(&out.scores) as u32;
        Ok(())
    }
}

impl Reduction for EachLabel {
    const NAME: &'static str = "each_label_scores";

    type Problem = LabelScores;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.classes as usize
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalars,
    ) -> Result<()> {
        let mut scores = base.scratch.take();
        self.score(base, example, &mut scores, out)?;
        base.scratch.put(scores);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        classes: &Vec<u32>,
        out: &mut Scalars,
    ) -> Result<()> {
        let mut scores = base.scratch.take();
        self.score(&mut base.reading(), example, &mut scores, out)?;
        let mut labels = vec![-1.0; scores.len()];
        for &class in classes.iter().filter(|&&class| class < self.classes) {
            labels[class as usize] = 1.0;
        }
        base.multiupdate(example, &labels, 0, &scores)?;
        base.scratch.put(scores);
        Ok(())
    }
}
