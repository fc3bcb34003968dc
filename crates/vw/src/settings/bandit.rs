//! The settings of a contextual bandit.

use mlkit_learner::bandit::Estimator;
use serde::{Deserialize, Serialize};

/// What a bandit chooses among, how it learns and how it explores.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bandit {
    /// Default: events.
    pub form: BanditForm,
    /// Default: weighted regression.
    pub estimator: Estimator,
    /// Learns as if no probability were lower. Default: 0.
    #[doc(alias = "clip_p")]
    pub min_probability: f32,
    /// With none it ranks the actions, unless its form needs a distribution. Default: none.
    pub exploration: Option<Exploration>,
    /// Whether a whole ranking is written, and not only its first action. Default: `false`.
    #[doc(alias = "rank_all")]
    pub ranks_all: bool,
    /// On fully labelled data, the costs of a right and of a wrong action. Default: 0 and 1.
    #[doc(alias = "loss0", alias = "loss1")]
    pub simulated_costs: [f32; 2],
    /// On classes, whether those costs are negated. Default: `false`.
    #[doc(alias = "flip_loss_sign")]
    pub negates_costs: bool,
}

impl Default for Bandit {
    fn default() -> Self {
        let (form, estimator, min_probability, exploration, ranks_all, negates_costs) =
            Default::default();
        Self {
            form,
            estimator,
            min_probability,
            exploration,
            ranks_all,
            simulated_costs: [0.0, 1.0],
            negates_costs,
        }
    }
}

/// The data that a bandit reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum BanditForm {
    /// Events, with a line for each action.
    #[default]
    #[doc(alias = "cb_adf")]
    Events,
    /// Single lines, with this many actions, counted from 1.
    #[doc(alias = "cb")]
    Fixed(u32),
    /// Lines that each have one of this many classes.
    #[doc(alias = "cbify")]
    OnClasses(u32),
    /// Lines that have a cost for each of this many classes.
    #[doc(alias = "cbify_cs")]
    OnCosts(u32),
    /// Events whose lines each have a cost.
    #[doc(alias = "cbify_ldf")]
    OnLines,
    /// Events with slots that share the actions.
    #[doc(alias = "ccb_explore_adf")]
    Slots {
        /// Whether the loss is that of all slots, and not only the first's.
        all_slots_loss: bool,
    },
    /// Events with slots that each have their own actions.
    Slates,
}

impl BanditForm {
    pub(crate) fn actions(self) -> Option<u32> {
        match self {
            Self::Fixed(actions) | Self::OnClasses(actions) | Self::OnCosts(actions) => {
                Some(actions)
            }
            _ => None,
        }
    }

    pub(crate) fn needs_distribution(self) -> bool {
        !matches!(self, Self::Events | Self::Fixed(_))
    }

    pub(crate) fn is_simulated(self) -> bool {
        matches!(self, Self::OnClasses(_) | Self::OnCosts(_) | Self::OnLines)
    }

    pub(crate) fn has_slots(self) -> bool {
        matches!(self, Self::Slots { .. } | Self::Slates)
    }

    /// Whether the base learner sees other features than those of the data.
    pub(crate) fn moves_features(self) -> bool {
        self.actions().is_some() || self.has_slots()
    }
}

/// How a bandit explores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exploration {
    /// Default: greedy.
    pub strategy: Strategy,
    /// The probability that is spread over all actions. Default: 0.05 if greedy, one that shrinks
    /// for a cover, and otherwise 0.
    pub epsilon: Option<f32>,
    /// Whether the first of several best actions takes their whole share. Default: `false`.
    pub first_only: bool,
    /// How wide the ranges of costs are. Default: 0.1 for RegCB, and 0.001 for SquareCB.
    pub mellowness: Option<f32>,
    /// The lowest and the highest cost. Default: the simulated costs, which are 0 and 1.
    pub cost_range: [Option<f32>; 2],
}

/// One of the explorers of [`mlkit_learner::bandit`], with the settings that it alone has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "the explorers document their settings")]
pub enum Strategy {
    #[default]
    Greedy,
    First {
        events: u64,
    },
    Softmax {
        lambda: f32,
    },
    Bag {
        members: u32,
        greedify: bool,
    },
    Cover {
        members: u32,
        psi: f32,
        members_only: bool,
    },
    SquareCb {
        scale: f32,
        exponent: f32,
        eliminates: bool,
    },
    RegCb {
        optimistic: bool,
    },
}

impl Strategy {
    pub(crate) fn judges_ranges(self) -> bool {
        matches!(self, Self::RegCb { .. } | Self::SquareCb { eliminates: true, .. })
    }
}
