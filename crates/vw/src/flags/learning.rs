//! The flags that say how weights are learned.

use clap::{Args, ValueEnum};
use mlkit_learner::{Clip, InitialWeights, LinearSettings, Link, Loss, UpdateRule};

use super::usage;
use crate::{Result, Settings};

#[derive(Args)]
#[command(next_help_heading = "Learning", rename_all = "snake_case")]
pub(super) struct LearningFlags {
    /// [default: 0.5, or 10 under a rule that is not both adaptive and normalized]
    #[arg(short, long, value_name = "RATE")]
    learning_rate: Option<f32>,
    /// The power by which rates fall [default: 0.5]
    #[arg(long, value_name = "P")]
    power_t: Option<f32>,
    /// Start as if this much importance had been seen [default: 0]
    #[arg(long, value_name = "T")]
    initial_t: Option<f32>,
    /// Multiply the learning rate by this after each pass [default: 1]
    #[arg(long, value_name = "FACTOR")]
    decay_learning_rate: Option<f32>,
    /// Plain steps; naming any of these four turns the others off
    #[arg(long)]
    sgd: bool,
    /// A rate for each weight, which falls with its gradients
    #[arg(long)]
    adaptive: bool,
    /// Rates that follow each feature's scale
    #[arg(long)]
    normalized: bool,
    /// Steps that never overshoot, whatever the importance
    #[arg(long)]
    invariant: bool,
    /// The L1 penalty [default: 0]
    #[arg(long, value_name = "PENALTY", allow_hyphen_values = true)]
    l1: Option<f32>,
    /// The L2 penalty [default: 0]
    #[arg(long, value_name = "PENALTY", allow_hyphen_values = true)]
    l2: Option<f32>,
    /// [default: squared]
    #[arg(long, value_name = "LOSS")]
    loss_function: Option<LossName>,
    /// The quantile of the quantile loss [default: 0.5]
    #[arg(long, value_name = "TAU")]
    quantile_tau: Option<f32>,
    /// The weight of predicting too much under the expectile loss
    #[arg(long, value_name = "Q")]
    expectile_q: Option<f32>,
    /// The function from score to prediction [default: identity]
    #[arg(long)]
    link: Option<LinkName>,
    /// The lowest score [default: the lowest label so far, or 0 beside --max_prediction]
    #[arg(long, value_name = "SCORE", allow_hyphen_values = true)]
    min_prediction: Option<f32>,
    /// The highest score [default: the highest label so far, or 0 beside --min_prediction]
    #[arg(long, value_name = "SCORE", allow_hyphen_values = true)]
    max_prediction: Option<f32>,
    /// The first value of every weight [default: 0]
    #[arg(long, value_name = "WEIGHT", allow_hyphen_values = true)]
    initial_weight: Option<f32>,
    /// Start from weights between -0.5 and 0.5
    #[arg(long)]
    random_weights: bool,
    /// The seed of those weights, and of all that draws [default: 0]
    #[arg(long, value_name = "SEED")]
    random_seed: Option<u64>,
    /// The intercept's first weight
    #[arg(short = 'C', long, value_name = "WEIGHT", allow_hyphen_values = true)]
    constant: Option<f32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LossName {
    Squared,
    Classic,
    Hinge,
    Logistic,
    #[value(alias = "pinball", alias = "absolute")]
    Quantile,
    Expectile,
    Poisson,
}

#[derive(Clone, Copy, ValueEnum)]
enum LinkName {
    Identity,
    Logistic,
    Glf1,
    Poisson,
}

impl LearningFlags {
    pub(super) fn names_loss(&self) -> bool {
        self.loss_function.is_some()
    }

    /// Drops the flags that a saved model has already acted on, or that only learning would.
    pub(super) fn leave_to_saved_model(&mut self, test_only: bool) {
        (self.initial_weight, self.random_weights, self.constant) = Default::default();
        if test_only {
            (self.sgd, self.adaptive, self.normalized, self.invariant) = Default::default();
        }
    }

    pub(super) fn apply(self, Settings { linear, seed, .. }: &mut Settings) -> Result<()> {
        *seed = self.random_seed.unwrap_or(*seed);
        let Self { adaptive, normalized, invariant, .. } = self;
        let rule = UpdateRule { adaptive, normalized, invariant };
        if (self.sgd || rule != UpdateRule::PLAIN) && rule != linear.rule {
            let LinearSettings { learning_rate, initial_t, .. } = LinearSettings::with_rule(rule);
            (linear.rule, linear.learning_rate, linear.initial_t) =
                (rule, learning_rate, initial_t);
        }
        for (given, setting) in [
            (self.learning_rate, &mut linear.learning_rate),
            (self.power_t, &mut linear.power_t),
            (self.initial_t, &mut linear.initial_t),
            (self.decay_learning_rate, &mut linear.decay_learning_rate),
            (self.l1, &mut linear.l1),
            (self.l2, &mut linear.l2),
        ] {
            *setting = given.unwrap_or(*setting);
        }
        (linear.loss, linear.clip) = (self.loss(linear.loss)?, self.clip(linear.clip)?);
        linear.link = self.link.map_or(linear.link, |link| match link {
            LinkName::Identity => Link::Identity,
            LinkName::Logistic => Link::Logistic,
            LinkName::Glf1 => Link::SignedLogistic,
            LinkName::Poisson => Link::Poisson,
        });
        if let Some(weight) = self.initial_weight.filter(|&weight| weight != 0.0) {
            linear.initial_weights = InitialWeights::Constant(weight);
        } else if self.random_weights {
            linear.initial_weights = InitialWeights::Random { seed: self.random_seed.unwrap_or(0) };
        }
        let constant = self.constant.filter(|&weight| weight != 0.0);
        linear.initial_intercept = constant.or(linear.initial_intercept);
        Ok(())
    }

    fn loss(&self, saved: Loss) -> Result<Loss> {
        let loss = match (self.loss_function, saved) {
            (None, _)
            | (Some(LossName::Quantile), Loss::Quantile { .. })
            | (Some(LossName::Expectile), Loss::Expectile { .. }) => saved,
            (Some(LossName::Squared), _) => Loss::Squared,
            (Some(LossName::Classic), _) => Loss::Classic,
            (Some(LossName::Hinge), _) => Loss::Hinge,
            (Some(LossName::Logistic), _) => Loss::Logistic,
            (Some(LossName::Poisson), _) => Loss::Poisson,
            (Some(LossName::Quantile), _) => Loss::Quantile { tau: 0.5 },
            (Some(LossName::Expectile), _) => Loss::Expectile {
                q: self
                    .expectile_q
                    .ok_or_else(|| usage("the expectile loss needs --expectile_q"))?,
            },
        };
        match (loss, self.quantile_tau, self.expectile_q) {
            (_, None, None) => Ok(loss),
            (Loss::Quantile { .. }, Some(tau), None) => Ok(Loss::Quantile { tau }),
            (Loss::Expectile { .. }, None, Some(q)) => Ok(Loss::Expectile { q }),
            _ => Err(usage("--quantile_tau and --expectile_q each need their --loss_function")),
        }
    }

    fn clip(&self, saved: Clip) -> Result<Clip> {
        if self.min_prediction.or(self.max_prediction).is_none() {
            return Ok(saved);
        }
        let (min, max) = if let Clip::Fixed { min, max } = saved { (min, max) } else { (0.0, 0.0) };
        let (min, max) = (self.min_prediction.unwrap_or(min), self.max_prediction.unwrap_or(max));
        if min >= max {
            return Err(usage(format_args!(
                "scores would be held between {min} and {max}; give both --min_prediction and \
                 --max_prediction, the lower first"
            )));
        }
        Ok(Clip::Fixed { min, max })
    }
}
