//! Layers of the kinds that users write, made with the public interface alone.

use mlkit_learner::prediction::{ActionScores, ActionValue, Scalar};
use mlkit_learner::problem::Regression;
use mlkit_learner::{
    Base, BaseLearner, BaseMut, Container, Example, Features, Layer, Learner, Loss, MultiExample,
    Problem, Reduction, Registry, Result, Scratch,
};
use serde::{Deserialize, Serialize};

pub(crate) fn registry() -> Registry {
    Registry::default()
        .with_base::<Fixed>()
        .with_reduction::<Bagging>()
        .with_reduction::<CountFeature>()
        .with_reduction::<Ranker>()
}

/// An ensemble: the mean of members that each learn with a random importance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bagging {
    pub(crate) members: usize,
}

impl Reduction for Bagging {
    const NAME: &'static str = "bagging";

    type Problem = Regression;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.members
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalar,
    ) -> Result<()> {
        let mut sum = 0.0;
        for member in 0..self.members {
            base.predict(example, member, out)?;
            sum += out.clipped;
        }
        let mean = sum / self.members as f32;
        *out = Scalar { raw: mean, clipped: mean, value: mean };
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        label: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        self.predict(&mut base.reading(), example, out)?;
        (0..self.members).try_for_each(|member| {
            let resampled = example.with_importance(0.5 + base.scratch.random.uniform());
            base.learn(&resampled, label, member, &mut Scalar::default())
        })
    }
}

/// Adds a feature whose value is the number of examples seen, so it has state to save.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CountFeature {
    pub(crate) seen: f32,
}

impl CountFeature {
    pub(crate) const INDEX: u32 = 31;
}

impl Reduction for CountFeature {
    const NAME: &'static str = "count_feature";

    type Problem = Regression;
    type BaseProblem = Regression;

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalar,
    ) -> Result<()> {
        base.predict(&example.extended_by(&Features::sparse(&[Self::INDEX], &[self.seen])), 0, out)
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        label: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        let seen = [self.seen];
        self.seen += 1.0;
        base.learn(&example.extended_by(&Features::sparse(&[Self::INDEX], &seen)), label, 0, out)
    }
}

/// Ranks the actions of a multi-line example. The label is the best action.
#[derive(Debug)]
pub(crate) enum Ranking {}

impl Problem for Ranking {
    type Example<'a> = MultiExample<'a>;
    type Label = u32;
    type Prediction = ActionScores;

    const LABEL: &'static str = "best-action";

    fn loss(&best: &u32, prediction: &ActionScores, _: Option<Loss>) -> Result<f32> {
        Ok(f32::from(prediction.0[0].action != best))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ranker;

impl Reduction for Ranker {
    const NAME: &'static str = "ranker";

    type Problem = Ranking;
    type BaseProblem = Regression;

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &MultiExample<'_>,
        ActionScores(ranking): &mut ActionScores,
    ) -> Result<()> {
        ranking.clear();
        for (action, features) in (0..).zip(example.actions.iter()) {
            let mut cost = Scalar::default();
            base.predict(&example.shared.extended_by(&features), 0, &mut cost)?;
            ranking.push(ActionValue { action, value: cost.raw });
        }
        ranking.sort_by(|left, right| left.value.total_cmp(&right.value));
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &MultiExample<'_>,
        &best: &u32,
        out: &mut ActionScores,
    ) -> Result<()> {
        self.predict(&mut base.reading(), example, out)?;
        (0..).zip(example.actions.iter()).try_for_each(|(action, features)| {
            let cost = f32::from(action != best);
            base.learn(&example.shared.extended_by(&features), &cost, 0, &mut Scalar::default())
        })
    }
}

/// A predict-only base, which answers with its value plus the number of the sub-problem.
#[derive(Clone, Debug)]
pub(crate) struct Fixed(pub(crate) f32);

impl Layer for Fixed {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn settings(&self) -> serde_json::Result<serde_json::Value> {
        serde_json::to_value(())
    }

    fn save(&self, container: &mut Container) -> Result<()> {
        Ok(container.insert_json("fixed.value", &self.0)?)
    }

    fn load(&mut self, container: &Container) -> Result<()> {
        self.0 = container.json("fixed.value")?;
        Ok(())
    }
}

impl Learner for Fixed {
    type Problem = Regression;

    fn predict(
        &self,
        _: &Example<'_>,
        sub: usize,
        out: &mut Scalar,
        _: &mut Scratch,
    ) -> Result<()> {
        let value = self.0 + sub as f32;
        *out = Scalar { raw: value, clipped: value, value };
        Ok(())
    }
}

impl BaseLearner for Fixed {
    const NAME: &'static str = "fixed";

    type Settings = ();

    fn from_settings((): ()) -> Result<Self> {
        Ok(Self(0.0))
    }
}
