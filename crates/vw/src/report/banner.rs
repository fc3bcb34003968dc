//! What a run says of its settings.

use itertools::{Itertools, chain};
use mlkit_learner::WILDCARD;

use super::{General, Log};
use crate::batch::NamespaceSet;
use crate::{BanditForm, ClassOutput, Input, Job, LabelFormat, Settings, Task, flags};

pub(crate) fn describe_outputs(Job { settings, output, test_only, .. }: &Job, log: &mut Log<'_>) {
    for (orders, what) in [
        (2..=2, "quadratic features for pairs"),
        (3..=3, "cubic features for triples"),
        (4..=usize::MAX, "features for following interactions"),
    ] {
        let terms =
            settings.linear.crosses.terms.iter().filter(|term| orders.contains(&term.len()));
        let terms = terms.map(|term| flags::spell_cross(term, &settings.text)).join(" ");
        if !terms.is_empty() {
            log.say(format_args!("creating {what}: {terms}"));
        }
    }
    if *test_only {
        log.say("only testing");
    }
    for (name, path) in [
        ("final_regressor", &output.model),
        ("predictions", &output.predictions),
        ("raw predictions", &output.raw_predictions),
    ] {
        path.iter().for_each(|path| log.say(format_args!("{name} = {}", path.display())));
    }
}

pub(crate) fn describe_learner(
    settings @ Settings { linear, task, .. }: &Settings,
    input: &Input,
    log: &mut Log<'_>,
) {
    log.say(format_args!("Num weight bits = {}", linear.bits));
    log.say(format_args!("learning rate = {}", General(linear.learning_rate)));
    log.say(format_args!("initial_t = {}", General(linear.initial_t)));
    log.say(format_args!("power_t = {}", General(linear.power_t)));
    if input.passes.get() > 1 {
        log.say(format_args!("decay_learning_rate = {}", General(linear.decay_learning_rate)));
    }
    let (link, (label, prediction)) = (flags::spell_link(linear.link), kinds(*task));
    let mut layers = settings
        .stack()
        .map(|stack| stack.reductions)
        .unwrap_or_default()
        .into_iter()
        .map(|layer| layer.name)
        .collect_vec();
    layers.insert(
        0,
        format!("{}, scorer-{link}", if settings.ftrl.is_some() { "ftrl" } else { "gd" }),
    );
    layers.extend((label == "SIMPLE").then(|| "count_label".into()));
    if let Task::OneAgainstAll { output, .. } = task {
        let name = ["oaa", "oaa-scores", "oaa-prob"][*output as usize];
        layers
            .iter_mut()
            .filter(|layer| layer.starts_with("one_against_all"))
            .for_each(|layer| *layer = name.into());
    }
    log.say(format_args!("Enabled learners: {}", layers.join(", ")));
    log.say(format_args!("Input label = {label}\nOutput pred = {prediction}"));
}

/// Vowpal Wabbit's names for a task's labels and predictions.
fn kinds(task: Task) -> (&'static str, &'static str) {
    let label = match task.label_format() {
        LabelFormat::Simple | LabelFormat::SimpleEvents => "SIMPLE",
        LabelFormat::Multiclass => "MULTICLASS",
        LabelFormat::Costs | LabelFormat::CostEvents => "CS",
        LabelFormat::Multilabel => "MULTILABEL",
        LabelFormat::Bandit | LabelFormat::BanditEvents => "CB",
        LabelFormat::Judged => "CB_EVAL",
        LabelFormat::Slots => "CCB",
        LabelFormat::Slates => "SLATES",
    };
    let prediction = match task {
        Task::Regression | Task::Binary => "SCALAR",
        Task::Probability => "PROB",
        Task::OneAgainstAll { output: ClassOutput::Class, .. }
        | Task::Lines { output: ClassOutput::Class, .. } => "MULTICLASS",
        Task::Lines { output: ClassOutput::Scores, .. } => "ACTION_SCORES",
        Task::OneAgainstAll { .. }
        | Task::Lines { .. }
        | Task::Top { .. }
        | Task::Multilabel { probabilities: true, .. } => "SCALARS",
        Task::LabelTree { probabilities: true, .. } => "ACTION_PROBS",
        Task::Multilabel { .. } | Task::LabelTree { .. } => "MULTILABELS",
        Task::Bandit(bandit) if bandit.form.has_slots() => "DECISION_PROBS",
        Task::Bandit(bandit) if bandit.exploration.is_some() && !bandit.form.is_simulated() => {
            "ACTION_PROBS"
        }
        Task::Bandit(bandit) if bandit.form == BanditForm::Events => "ACTION_SCORES",
        Task::Tournament { .. }
        | Task::CostSensitive { .. }
        | Task::Bandit(_)
        | Task::Judge { .. } => "MULTICLASS",
    };
    (label, prediction)
}

/// Warns of each namespace that the settings name and the data never had.
pub(crate) fn warn_of_unmatched(settings: &Settings, seen: NamespaceSet, log: &mut Log<'_>) {
    let Settings { text, linear, .. } = settings;
    let crossed = chain(linear.crosses.terms.iter().flatten(), &linear.crossed_only).copied();
    let named = chain(crossed.filter(|&namespace| namespace != WILDCARD), text.namespaces());
    for namespace in named.unique().filter(|&namespace| !seen.contains(namespace)) {
        let missing = match text.name_of(namespace) {
            Some(name) => format!("is called `{name}`"),
            None => format!("starts with `{}`", [namespace].escape_ascii()),
        };
        log.warn(format_args!("no namespace {missing}, so the flag that names it never matched"));
    }
}
