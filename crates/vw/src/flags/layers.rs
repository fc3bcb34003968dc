//! The flags of the other base learners, and of the layers from numbers to numbers.

use std::mem::take;

use clap::{ArgGroup, Args, ValueEnum};
use itertools::Itertools;
use mlkit_learner::{Active, Booster, Bootstrap, FieldAware, FtrlRule, FtrlSettings, LowRankPair};

use super::features::namespaces;
use super::{Shared, overlay, unused};
use crate::{FtrlChoice, Layers, Settings};

#[derive(Args)]
#[command(next_help_heading = "Other learners", rename_all = "snake_case")]
#[command(group(ArgGroup::new("leader").args(["ftrl", "pistol", "coin"])))]
pub(super) struct LayerFlags {
    /// Learn by FTRL-Proximal, under which --l1 leaves most weights zero
    #[arg(long)]
    ftrl: bool,
    /// Learn by PiSTOL, which needs no learning rate
    #[arg(long)]
    pistol: bool,
    /// Learn by coin betting, which needs no learning rate
    #[arg(long)]
    coin: bool,
    /// Their rate or first stake [default: 0.5, 1 and 4]
    #[arg(long, value_name = "ALPHA")]
    ftrl_alpha: Option<f32>,
    /// How soft their first steps are [default: 1, 0.5 and 1]
    #[arg(long, value_name = "BETA")]
    ftrl_beta: Option<f32>,
    /// Cross two namespaces by N factors for each feature, such as `ui8`
    #[arg(long, value_name = "ABN", num_args = 1.., value_parser = low_rank_pair)]
    lrq: Vec<LowRankPair>,
    /// Learn each time with a random half of those factors
    #[arg(long)]
    lrqdropout: bool,
    /// Cross each two of some namespaces, by N factors for each that a feature meets
    #[arg(long, value_name = "AB...N", value_parser = field_aware)]
    lrqfa: Option<FieldAware>,
    /// Add a hidden layer of N units
    #[arg(long, value_name = "N")]
    nn: Option<u32>,
    /// Let the features reach its output directly too
    #[arg(long)]
    inpass: bool,
    /// Learn each time with a random half of its units
    #[arg(long)]
    dropout: bool,
    /// Share its units among all classes
    #[arg(long)]
    multitask: bool,
    /// Average N models that learn from resampled data, and give their range
    #[arg(long, value_name = "N")]
    bootstrap: Option<u32>,
    /// How they are combined [default: mean]
    #[arg(long, value_name = "HOW")]
    bs_type: Option<Combination>,
    /// Add up N boosted models
    #[arg(long, value_name = "N")]
    boosting: Option<u32>,
    /// How they are boosted [default: BBM]
    #[arg(long, value_name = "HOW")]
    alg: Option<BoosterName>,
    /// By how much BBM takes each to beat chance [default: 0.1]
    #[arg(long, value_name = "EDGE")]
    gamma: Option<f32>,
    /// Give how sure the model is of each score's sign
    #[arg(long)]
    confidence: bool,
    /// Work that out after learning from the example
    #[arg(long)]
    confidence_after_training: bool,
    /// After each unlabelled line whose label is worth asking for, give its importance
    #[arg(long)]
    active: bool,
    /// Learn only from the labels that --active would have asked for
    #[arg(long, conflicts_with = "direct")]
    simulation: bool,
    /// Answer lines whose tag starts with `query?` with that importance, or -1
    #[arg(long)]
    direct: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Combination {
    Mean,
    Vote,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BoosterName {
    #[value(name = "BBM")]
    Majority,
    Logistic,
    Adaptive,
}

const MAJORITY: Booster = Booster::Majority { edge: 0.1 };

impl LayerFlags {
    pub(super) fn apply(
        mut self,
        Settings { ftrl, layers, .. }: &mut Settings,
        shared: &mut Shared,
    ) {
        let rules = [
            (self.ftrl, FtrlRule::Proximal),
            (self.pistol, FtrlRule::Pistol),
            (self.coin, FtrlRule::Coin),
        ];
        if let Some((_, rule)) = rules
            .into_iter()
            .find(|&(is_named, rule)| is_named && ftrl.is_none_or(|saved| saved.rule != rule))
        {
            let FtrlSettings { alpha, beta, .. } = FtrlSettings::new(rule);
            *ftrl = Some(FtrlChoice { rule, alpha, beta });
        }
        if let Some(FtrlChoice { alpha, beta, .. }) = ftrl {
            overlay(alpha, &mut self.ftrl_alpha);
            overlay(beta, &mut self.ftrl_beta);
        }
        self.add_products(layers);
        self.add_ensembles(layers);
        self.add_doubts(layers, shared);
        unused!(self, shared:
            ftrl_alpha ftrl_beta lrqdropout inpass dropout multitask bs_type alg gamma
            confidence_after_training simulation direct
        );
    }

    fn add_products(&mut self, layers: &mut Layers) {
        if !self.lrq.is_empty() {
            layers.low_rank = self.lrq.drain(..).sorted().dedup().collect();
        }
        layers.low_rank_dropout |= !layers.low_rank.is_empty() && take(&mut self.lrqdropout);
        layers.field_aware = self.lrqfa.take().or(layers.field_aware.take());
        if let Some(units) = self.nn {
            layers.hidden.get_or_insert_default().units = units;
        }
        if let Some(hidden) = &mut layers.hidden {
            hidden.passes_input |= take(&mut self.inpass);
            hidden.dropout |= take(&mut self.dropout);
            hidden.multitask |= take(&mut self.multitask);
        }
    }

    fn add_ensembles(&mut self, Layers { bootstrap, boosting, .. }: &mut Layers) {
        if let Some(members) = self.bootstrap {
            bootstrap.get_or_insert(Bootstrap { members, votes: false }).members = members;
        }
        if let Some(Bootstrap { votes, .. }) = bootstrap {
            *votes = self.bs_type.take().map_or(*votes, |how| how == Combination::Vote);
        }
        if let Some(members) = self.boosting {
            boosting.get_or_insert((members, MAJORITY)).0 = members;
        }
        if let Some((_, booster)) = boosting {
            *booster = self.alg.take().map_or(*booster, |name| match name {
                BoosterName::Majority => MAJORITY,
                BoosterName::Logistic => Booster::Logistic,
                BoosterName::Adaptive => Booster::Adaptive,
            });
            if let Booster::Majority { edge } = booster {
                overlay(edge, &mut self.gamma);
            }
        }
    }

    fn add_doubts(&mut self, layers: &mut Layers, shared: &mut Shared) {
        if self.confidence {
            layers.confidence.get_or_insert_default();
        }
        if let Some(confidence) = &mut layers.confidence {
            confidence.after_learning |= take(&mut self.confidence_after_training);
        }
        if self.active {
            layers.active.get_or_insert(Active::new(1.0));
        }
        if let Some(active) = &mut layers.active {
            overlay(&mut active.mellowness, &mut shared.mellowness);
            if self.active || self.simulation || self.direct {
                (active.simulates, layers.answers_queries) =
                    (take(&mut self.simulation), take(&mut self.direct));
            }
        }
    }
}

/// Some namespaces, then a rank.
fn field_aware(text: &str) -> Result<FieldAware, String> {
    let (fields, rank) =
        text.split_at(text.trim_end_matches(|digit: char| digit.is_ascii_digit()).len());
    let fields =
        Some(namespaces(fields)?.0).filter(|fields| fields.len() > 1 && !fields.contains(&b':'));
    let (fields, rank) = fields
        .zip(rank.parse().ok())
        .ok_or("give the first letters of namespaces, then a rank, such as `abc4`")?;
    Ok(FieldAware { fields, rank, reuses_slots: true })
}

fn low_rank_pair(text: &str) -> Result<LowRankPair, String> {
    let bytes = namespaces(text)?.0;
    let pair = bytes.split_first_chunk().filter(|(pair, _)| !pair.contains(&b':'));
    let pair = pair.and_then(|(&namespaces, rank)| {
        Some(LowRankPair { namespaces, rank: str::from_utf8(rank).ok()?.parse().ok()? })
    });
    Ok(pair.ok_or("give the first letters of two namespaces, then a rank, such as `ui8`")?)
}
