//! The layers that this crate has.

use crate::bandit::*;
use crate::problem::*;
use crate::reductions::*;
use crate::{Ftrl, Linear, Registry};

impl Default for Registry {
    fn default() -> Self {
        Self::empty()
            .with_base::<Linear>()
            .with_base::<Ftrl>()
            .with_reduction::<Active>()
            .with_reduction::<Binary>()
            .with_reduction::<Boosting>()
            .with_reduction::<Bootstrap>()
            .with_reduction::<ClassWeights<Regression>>()
            .with_reduction::<ClassWeights<Classification>>()
            .with_reduction::<ClassWeights<ClassScores>>()
            .with_reduction::<ClassWeights<ClassProbabilities>>()
            .with_reduction::<Confidence>()
            .with_reduction::<CostSensitiveOneAgainstAll>()
            .with_reduction::<FieldAware>()
            .with_reduction::<HiddenLayer>()
            .with_reduction::<LabelDependent>()
            .with_reduction::<LabelTree>()
            .with_reduction::<LowRank>()
            .with_reduction::<Multilabel<LabelSet>>()
            .with_reduction::<Multilabel<LabelProbabilities>>()
            .with_reduction::<OneAgainstAll<Classification>>()
            .with_reduction::<OneAgainstAll<ClassScores>>()
            .with_reduction::<OneAgainstAll<ClassProbabilities>>()
            .with_reduction::<Probability>()
            .with_reduction::<Top>()
            .with_reduction::<Tournament>()
            .with_reduction::<WeightedAllPairs>()
            .with_reduction::<Bag>()
            .with_reduction::<ConditionalBandit>()
            .with_reduction::<CostEstimator>()
            .with_reduction::<Cover>()
            .with_reduction::<EpsilonGreedy>()
            .with_reduction::<ExploreFirst>()
            .with_reduction::<FixedActions<FixedRanking>>()
            .with_reduction::<FixedActions<FixedExploration>>()
            .with_reduction::<Judge>()
            .with_reduction::<RegCb>()
            .with_reduction::<Simulation<Classification>>()
            .with_reduction::<Simulation<CostSensitive>>()
            .with_reduction::<Simulation<ActionChoice>>()
            .with_reduction::<Slates>()
            .with_reduction::<Softmax>()
            .with_reduction::<SquareCb>()
    }
}
