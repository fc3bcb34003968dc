//! A model's base learner, layers and task as flags, for people to read.

use std::fmt::Display;

use mlkit_learner::bandit::Estimator;
use mlkit_learner::{Booster, FtrlRule};

use super::spelling::spell_bytes;
use crate::{Bandit, BanditForm, ClassOutput, Layers, LineMethod, Settings, Strategy, Task};

/// Flags, each after a space.
#[derive(Default)]
struct Spelling(String);

impl Spelling {
    fn switch(&mut self, flag: &str, is_on: bool) -> &mut Self {
        self.0.extend(is_on.then(|| format!(" --{flag}")));
        self
    }

    fn value<T: Display>(&mut self, flag: &str, values: impl IntoIterator<Item = T>) -> &mut Self {
        self.0.extend(values.into_iter().map(|value| format!(" --{flag} {value}")));
        self
    }

    fn task(&mut self, task: Task) -> &mut Self {
        match task {
            Task::Regression => self,
            Task::Binary | Task::Probability => self.switch("binary", true),
            Task::OneAgainstAll { classes, .. } => self.value("oaa", [classes]),
            Task::Tournament { classes, errors } => {
                self.value("ect", [classes]).value("error", [errors])
            }
            Task::CostSensitive { classes, .. } => self.value("csoaa", [classes]),
            Task::Lines { method, output } => match method {
                LineMethod::Regression => self.value("csoaa_ldf", ["m"]),
                LineMethod::Classification => self.value("csoaa_ldf", ["mc"]),
                LineMethod::AllPairs => self.value("wap_ldf", ["m"]),
            }
            .switch("csoaa_rank", output == ClassOutput::Scores)
            .switch("probabilities", output == ClassOutput::Probabilities),
            Task::Top { count } => self.value("top", [count]),
            Task::Multilabel { classes, .. } => self.value("multilabel_oaa", [classes]),
            Task::LabelTree { classes, arity, .. } => {
                self.value("plt", [classes]).value("kary_tree", [arity])
            }
            Task::Judge { actions, doubly_robust } => self
                .value("cb", [actions])
                .switch("eval", true)
                .switch("cb_type ips", !doubly_robust),
            Task::Bandit(bandit) => self.bandit(bandit),
        }
        .value("indexing", task.indexing().map(|first| first as u8))
    }

    fn bandit(&mut self, bandit: Bandit) -> &mut Self {
        let explores = bandit.exploration.is_some();
        let estimator = match bandit.estimator {
            Estimator::WeightedRegression => "mtr",
            Estimator::InversePropensity => "ips",
            Estimator::DoublyRobust => "dr",
            Estimator::Direct => "dm",
            Estimator::Softmax => "sm",
        };
        match bandit.form {
            BanditForm::Events => {
                self.switch(if explores { "cb_explore_adf" } else { "cb_adf" }, true)
            }
            BanditForm::Fixed(actions) => {
                self.value(if explores { "cb_explore" } else { "cb" }, [actions])
            }
            BanditForm::OnClasses(actions) => self.value("cbify", [actions]),
            BanditForm::OnCosts(actions) => self.value("cbify", [actions]).switch("cbify_cs", true),
            BanditForm::OnLines => self.switch("cbify_ldf", true),
            BanditForm::Slots { .. } => self.switch("ccb_explore_adf", true),
            BanditForm::Slates => self.switch("slates", true),
        };
        self.value("cb_type", [estimator])
            .value("clip_p", Some(bandit.min_probability).filter(|&it| it > 0.0));
        let Some(exploration) = bandit.exploration else { return self };
        match exploration.strategy {
            Strategy::Greedy => self,
            Strategy::First { events } => self.value("first", [events]),
            Strategy::Softmax { lambda } => self.switch("softmax", true).value("lambda", [lambda]),
            Strategy::Bag { members, greedify } => {
                self.value("bag", [members]).switch("greedify", greedify)
            }
            Strategy::Cover { members, psi, members_only } => {
                self.value("cover", [members]).value("psi", [psi]).switch("nounif", members_only)
            }
            Strategy::SquareCb { scale, exponent, eliminates } => self
                .switch("squarecb", true)
                .value("gamma_scale", [scale])
                .value("gamma_exponent", [exponent])
                .switch("elim", eliminates),
            Strategy::RegCb { optimistic } => {
                self.switch("regcb", true).switch("regcbopt", optimistic)
            }
        }
        .value("epsilon", exploration.epsilon)
        .value("mellowness", exploration.mellowness)
        .switch("first_only", exploration.first_only)
    }

    fn layers(&mut self, layers: &Layers) -> &mut Self {
        let ranked = |namespaces: &[u8], rank| format!("{}{rank}", spell_bytes(namespaces));
        let (hidden, booster) = (layers.hidden.unwrap_or_default(), layers.boosting.map(|it| it.1));
        self.switch("active", layers.active.is_some())
            .switch("confidence", layers.confidence.is_some())
            .value("nn", layers.hidden.map(|it| it.units))
            .switch("inpass", hidden.passes_input)
            .switch("dropout", hidden.dropout)
            .switch("multitask", hidden.multitask)
            .value("lrq", layers.low_rank.iter().map(|it| ranked(&it.namespaces, it.rank)))
            .switch("lrqdropout", layers.low_rank_dropout)
            .value("lrqfa", layers.field_aware.iter().map(|it| ranked(&it.fields, it.rank)))
            .value("bootstrap", layers.bootstrap.map(|it| it.members))
            .switch("bs_type vote", layers.bootstrap.is_some_and(|it| it.votes))
            .value("boosting", layers.boosting.map(|it| it.0))
            .switch("alg logistic", booster == Some(Booster::Logistic))
            .switch("alg adaptive", booster == Some(Booster::Adaptive))
    }
}

pub(super) fn spell_stack(Settings { ftrl, layers, task, text, .. }: &Settings) -> String {
    let (mut spelling, rule) = (Spelling::default(), ftrl.map(|it| it.rule));
    spelling
        .task(*task)
        .value("named_labels", Some(text.named_labels.join(",")).filter(|names| !names.is_empty()))
        .layers(layers)
        .switch("ftrl", rule == Some(FtrlRule::Proximal))
        .switch("pistol", rule == Some(FtrlRule::Pistol))
        .switch("coin", rule == Some(FtrlRule::Coin));
    spelling.0
}
