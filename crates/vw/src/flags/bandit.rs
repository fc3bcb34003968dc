//! The flags of the contextual bandits.

use std::mem::take;

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use mlkit_learner::bandit::Estimator;

use super::{Shared, overlay, unused, usage};
use crate::{Bandit, BanditForm, Exploration, Result, Strategy, Task};

#[derive(Args)]
#[command(next_help_heading = "Bandits", rename_all = "snake_case")]
#[command(group(ArgGroup::new("strategy").args(["first", "softmax", "bag", "cover", "squarecb", "regcb"])))]
pub(super) struct BanditFlags {
    /// Pick one of K actions, from labels such as `action:cost:probability`
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    cb: Option<u32>,
    /// With --cb, estimate the cost of the action that starts each line
    #[arg(long)]
    eval: bool,
    /// Pick one of each event's lines
    #[arg(long)]
    cb_adf: bool,
    /// Give all actions with their scores, best first
    #[arg(long)]
    rank_all: bool,
    /// How the chosen action's cost is learned from [default: mtr, or dr with --eval]
    #[arg(long, value_name = "ESTIMATOR")]
    cb_type: Option<EstimatorName>,
    /// Learn as if no probability were lower [default: 0]
    #[arg(long, value_name = "P")]
    clip_p: Option<f32>,
    /// Give a probability to each of K actions
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    cb_explore: Option<u32>,
    /// Give a probability to each of an event's lines
    #[arg(long)]
    cb_explore_adf: bool,
    /// Fill several slots with an event's actions
    #[arg(long)]
    ccb_explore_adf: bool,
    /// Count the loss of every slot, and not only the first's
    #[arg(long)]
    all_slots_loss: bool,
    /// Fill several slots that each have their own actions
    #[arg(long)]
    slates: bool,
    /// Play a bandit on data with K classes
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    cbify: Option<u32>,
    /// That data has a cost for each class
    #[arg(long)]
    cbify_cs: bool,
    /// Play a bandit on events whose lines each have a cost
    #[arg(long)]
    cbify_ldf: bool,
    /// What a right action costs in such play [default: 0]
    #[arg(long, value_name = "COST")]
    loss0: Option<f32>,
    /// What a wrong action costs [default: 1]
    #[arg(long, value_name = "COST")]
    loss1: Option<f32>,
    /// Negate those two
    #[arg(long)]
    flip_loss_sign: bool,
    /// The probability that is spread over all actions [default: 0.05 if greedy]
    #[arg(long, value_name = "P", help_heading = "Exploration")]
    epsilon: Option<f32>,
    /// Give the whole share of the best actions to the first of them
    #[arg(long, help_heading = "Exploration")]
    first_only: bool,
    /// Choose evenly for N events, and then the best
    #[arg(long, value_name = "N", help_heading = "Exploration")]
    first: Option<u64>,
    /// Choose by the exponential of the score
    #[arg(long, help_heading = "Exploration")]
    softmax: bool,
    /// How sharply it does [default: 1]
    #[arg(long, value_name = "FACTOR", help_heading = "Exploration")]
    lambda: Option<f32>,
    /// Choose by the votes of N policies that learn from resampled data
    #[arg(long, value_name = "N", help_heading = "Exploration")]
    bag: Option<u32>,
    /// The first of those learns from each event once
    #[arg(long, help_heading = "Exploration")]
    greedify: bool,
    /// Choose by the votes of N policies that are trained to differ
    #[arg(long, value_name = "N", help_heading = "Exploration")]
    cover: Option<u32>,
    /// How strongly they are [default: 1]
    #[arg(long, value_name = "FACTOR", help_heading = "Exploration")]
    psi: Option<f32>,
    /// Never choose an action that none of them votes for
    #[arg(long, help_heading = "Exploration")]
    nounif: bool,
    /// Choose by the inverse of the gap to the best
    #[arg(long, help_heading = "Exploration")]
    squarecb: bool,
    /// How greedily it does [default: 10]
    #[arg(long, value_name = "FACTOR", help_heading = "Exploration")]
    gamma_scale: Option<f32>,
    /// The power of the events by which it grows greedier [default: 0.5]
    #[arg(long, value_name = "P", help_heading = "Exploration")]
    gamma_exponent: Option<f32>,
    /// It never chooses an action that is surely worse than another
    #[arg(long, help_heading = "Exploration")]
    elim: bool,
    /// Choose evenly among the actions that may be best
    #[arg(long, help_heading = "Exploration")]
    regcb: bool,
    /// Choose those whose cost may be lowest
    #[arg(long, help_heading = "Exploration", conflicts_with_all = ["first", "softmax", "bag", "cover", "squarecb"])]
    regcbopt: bool,
    /// The lowest cost, for --regcb and --elim [default: 0]
    #[arg(long, value_name = "COST", help_heading = "Exploration")]
    cb_min_cost: Option<f32>,
    /// The highest cost [default: 1]
    #[arg(long, value_name = "COST", help_heading = "Exploration")]
    cb_max_cost: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum EstimatorName {
    Mtr,
    Ips,
    Dr,
    Dm,
    Sm,
}

impl BanditFlags {
    /// Gives whether they chose the task.
    pub(super) fn apply(mut self, task: &mut Task, shared: &mut Shared) -> Result<bool> {
        let saved = if let Task::Bandit(bandit) = *task { Some(bandit) } else { None };
        let form = self.form(saved.map(|bandit| bandit.form));
        let was_judge =
            matches!(*task, Task::Judge { .. }) && form.is_none_or(|_| self.cb.is_some());
        if self.eval || was_judge {
            *task = self.judge(*task)?;
        } else if let Some(form) = form.or(saved.map(|bandit| bandit.form)) {
            *task =
                Task::Bandit(self.refine(Bandit { form, ..saved.unwrap_or_default() }, shared)?);
        }
        unused!(self, shared:
            rank_all cb_type clip_p all_slots_loss cbify_cs loss0 loss1 flip_loss_sign epsilon first_only
            first softmax lambda bag greedify cover psi nounif squarecb gamma_scale gamma_exponent elim
            regcb regcbopt cb_min_cost cb_max_cost
        );
        Ok(form.is_some())
    }

    fn form(&mut self, saved: Option<BanditForm>) -> Option<BanditForm> {
        let has_costs = matches!(saved, Some(BanditForm::OnCosts(_)));
        Some(match (self.cbify, self.cb_explore.or(self.cb)) {
            _ if self.slates => BanditForm::Slates,
            _ if self.ccb_explore_adf => saved
                .filter(|form| form.has_slots())
                .unwrap_or(BanditForm::Slots { all_slots_loss: false }),
            _ if self.cbify_ldf => BanditForm::OnLines,
            (Some(actions), _) if take(&mut self.cbify_cs) || has_costs => {
                BanditForm::OnCosts(actions)
            }
            (Some(actions), _) => BanditForm::OnClasses(actions),
            (_, Some(actions)) => BanditForm::Fixed(actions),
            _ if self.cb_adf || self.cb_explore_adf => saved.unwrap_or_default(),
            _ => return None,
        })
    }

    fn judge(&mut self, saved: Task) -> Result<Task> {
        let actions = self.cb.or(saved.classes()).ok_or_else(|| usage("--eval needs --cb"))?;
        let doubly_robust = match self.cb_type.take() {
            None => !matches!(saved, Task::Judge { doubly_robust: false, .. }),
            Some(EstimatorName::Dm) => return Err(usage("--eval needs --cb_type ips or dr")),
            Some(name) => name != EstimatorName::Ips,
        };
        Ok(Task::Judge { actions, doubly_robust })
    }

    /// Takes the flags that the bandit has a use for.
    fn refine(&mut self, mut bandit: Bandit, shared: &mut Shared) -> Result<Bandit> {
        bandit.estimator = self.cb_type.take().map_or(bandit.estimator, |name| match name {
            EstimatorName::Mtr => Estimator::WeightedRegression,
            EstimatorName::Ips => Estimator::InversePropensity,
            EstimatorName::Dr => Estimator::DoublyRobust,
            EstimatorName::Dm => Estimator::Direct,
            EstimatorName::Sm => Estimator::Softmax,
        });
        overlay(&mut bandit.min_probability, &mut self.clip_p);
        bandit.ranks_all |= take(&mut self.rank_all);
        if let BanditForm::Slots { all_slots_loss } = &mut bandit.form {
            *all_slots_loss = take(&mut self.all_slots_loss);
        }
        if bandit.form.is_simulated() {
            overlay(&mut bandit.simulated_costs[0], &mut self.loss0);
            overlay(&mut bandit.simulated_costs[1], &mut self.loss1);
            bandit.negates_costs |=
                matches!(bandit.form, BanditForm::OnClasses(_)) && take(&mut self.flip_loss_sign);
        }
        if self.cb_explore.is_some() || self.cb_explore_adf || bandit.form.needs_distribution() {
            bandit.exploration.get_or_insert_default();
        }
        if let Some(exploration) = &mut bandit.exploration {
            self.explore(exploration, shared);
            let regresses =
                matches!(exploration.strategy, Strategy::RegCb { .. } | Strategy::SquareCb { .. });
            if regresses && bandit.estimator != Estimator::WeightedRegression {
                return Err(usage("--regcb and --squarecb need --cb_type mtr"));
            }
        }
        Ok(bandit)
    }

    fn explore(&mut self, exploration: &mut Exploration, shared: &mut Shared) {
        let Exploration { strategy, epsilon, first_only, mellowness, cost_range } = exploration;
        let is_reg_cb = take(&mut self.regcb) | self.regcbopt;
        let named = [
            self.first.map(|events| Strategy::First { events }),
            take(&mut self.softmax).then_some(Strategy::Softmax { lambda: 1.0 }),
            self.bag.map(|members| Strategy::Bag { members, greedify: false }),
            self.cover.map(|members| Strategy::Cover { members, psi: 1.0, members_only: false }),
            take(&mut self.squarecb).then_some(Strategy::SquareCb {
                scale: 10.0,
                exponent: 0.5,
                eliminates: false,
            }),
            is_reg_cb.then_some(Strategy::RegCb { optimistic: false }),
        ];
        let is_new =
            |named: &Strategy| std::mem::discriminant(named) != std::mem::discriminant(strategy);
        *strategy = named.into_iter().flatten().find(is_new).unwrap_or(*strategy);
        match strategy {
            Strategy::Greedy => {}
            Strategy::First { events } => overlay(events, &mut self.first),
            Strategy::Softmax { lambda } => *lambda = self.lambda.take().unwrap_or(*lambda).abs(),
            Strategy::Bag { members, greedify } => {
                overlay(members, &mut self.bag);
                *greedify |= take(&mut self.greedify);
            }
            Strategy::Cover { members, psi, members_only } => {
                overlay(members, &mut self.cover);
                overlay(psi, &mut self.psi);
                *members_only |= take(&mut self.nounif);
            }
            Strategy::SquareCb { scale, exponent, eliminates } => {
                overlay(scale, &mut self.gamma_scale);
                overlay(exponent, &mut self.gamma_exponent);
                *eliminates |= take(&mut self.elim);
            }
            Strategy::RegCb { optimistic } => *optimistic |= take(&mut self.regcbopt),
        }
        if strategy.judges_ranges() {
            *mellowness = shared.mellowness.take().or(*mellowness);
            *cost_range = [
                self.cb_min_cost.take().or(cost_range[0]),
                self.cb_max_cost.take().or(cost_range[1]),
            ];
        } else {
            *epsilon = self.epsilon.take().or(*epsilon);
        }
        if matches!(
            strategy,
            Strategy::Greedy
                | Strategy::Bag { .. }
                | Strategy::Cover { .. }
                | Strategy::RegCb { optimistic: true }
        ) {
            *first_only |= take(&mut self.first_only);
        }
    }
}
