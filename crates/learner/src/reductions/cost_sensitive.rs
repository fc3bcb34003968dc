//! Classes that each have a cost, by one regression for each.

use itertools::Either;
use serde::{Deserialize, Serialize};

use crate::prediction::{Multiclass, Scalar, compare};
use crate::problem::{ClassCost, CostSensitive, Regression};
use crate::{Base, BaseMut, Candidates, Error, Reduction, Result};

/// Learns the cost of each class, and predicts the cheapest of an example's candidates. With a
/// label, those are the classes that it prices.
///
/// ```
/// use mlkit_learner::problem::ClassCost;
/// use mlkit_learner::{Candidates, CostSensitiveOneAgainstAll, Example, Features, Learner, Linear, Model};
///
/// let mut model = Model::new(Linear::new(Default::default())?.then(CostSensitiveOneAgainstAll::new(3))?);
/// let example = Example::new(Features::sparse(&[1], &[1.0]));
/// let costs = [(0, 2.0), (1, 0.5), (2, 1.0)].map(|(class, cost)| ClassCost { class, cost }).to_vec();
/// (0..20).try_for_each(|_| model.learn(&example.into(), &costs).map(drop))?;
///
/// assert_eq!(model.predict_mut(&example.into())?.0, 1);
/// assert_eq!(model.predict_mut(&Candidates { example, classes: &[0, 2] })?.0, 2);
/// # Ok::<(), mlkit_learner::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(alias = "csoaa")]
pub struct CostSensitiveOneAgainstAll {
    classes: u32,
}

#[derive(Default)]
struct Buffers {
    scores: Vec<Scalar>,
    costs: Vec<f32>,
}

fn cheapest(scored: impl Iterator<Item = (u32, Scalar)>) -> Result<Multiclass> {
    let scored = scored.map(|(class, score)| (score.raw, class));
    Ok(Multiclass(scored.min_by(|&left, &right| compare(left, right)).ok_or(Error::NoActions)?.1))
}

impl CostSensitiveOneAgainstAll {
    /// Predicts one of `classes` classes, of which there must be at least one.
    pub fn new(classes: u32) -> Self {
        Self { classes }
    }

    fn choose(
        &self,
        base: &mut Base<'_, Regression>,
        candidates: &Candidates<'_>,
        among: impl Iterator<Item = u32> + Clone,
    ) -> Result<Multiclass> {
        among.clone().try_for_each(|class| Error::check_class(class, self.classes))?;
        let mut buffers = base.scratch.take::<Buffers>();
        buffers.scores.resize(self.classes as usize, Scalar::default());
        base.multipredict(&candidates.example, 0, &mut buffers.scores)?;
        let best = cheapest(among.map(|class| (class, buffers.scores[class as usize])));
        base.scratch.put(buffers);
        best
    }
}

impl Reduction for CostSensitiveOneAgainstAll {
    const NAME: &'static str = "cost_sensitive_one_against_all";

    type Problem = CostSensitive;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.classes as usize
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        candidates: &Candidates<'_>,
        out: &mut Multiclass,
    ) -> Result<()> {
        let among = match candidates.classes {
            [] => Either::Left(0..self.classes),
            classes => Either::Right(classes.iter().copied()),
        };
        self.choose(base, candidates, among).map(|best| *out = best)
    }

    fn test(
        &self,
        base: &mut Base<'_, Regression>,
        candidates: &Candidates<'_>,
        label: &Vec<ClassCost>,
        out: &mut Multiclass,
    ) -> Result<()> {
        self.choose(base, candidates, label.iter().map(|each| each.class)).map(|best| *out = best)
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        candidates: &Candidates<'_>,
        label: &Vec<ClassCost>,
        out: &mut Multiclass,
    ) -> Result<()> {
        label.iter().try_for_each(|each| Error::check_class(each.class, self.classes))?;
        let mut buffers = base.scratch.take::<Buffers>();
        let Buffers { scores, costs } = &mut *buffers;
        scores.resize(label.len(), Scalar::default());
        let mut rest = &mut scores[..];
        for run in label.chunk_by(|earlier, later| earlier.class + 1 == later.class) {
            costs.clear();
            costs.extend(run.iter().map(|each| each.cost));
            let scores = rest.split_off_mut(..run.len()).unwrap_or_default();
            base.multilearn(&candidates.example, costs, run[0].class as usize, scores)?;
        }
        *out = cheapest(label.iter().zip(&*scores).map(|(each, &score)| (each.class, score)))?;
        base.scratch.put(buffers);
        Ok(())
    }
}
