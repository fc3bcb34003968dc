//! What a run says of its settings.

use itertools::{Itertools, chain};
use mlkit_learner::WILDCARD;

use super::{General, Log};
use crate::batch::NamespaceSet;
use crate::{ClassOutput, Input, Job, Settings, Task, flags};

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
    Settings { linear, task, .. }: &Settings,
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
    let (layers, label, prediction) = match task {
        Task::Regression => ("count_label", "SIMPLE", "SCALAR"),
        Task::Binary => ("binary, count_label", "SIMPLE", "SCALAR"),
        Task::OneAgainstAll { output, .. } => match output {
            ClassOutput::Class => ("oaa", "MULTICLASS", "MULTICLASS"),
            ClassOutput::Scores => ("oaa-scores", "MULTICLASS", "SCALARS"),
            ClassOutput::Probabilities => ("oaa-prob", "MULTICLASS", "SCALARS"),
        },
    };
    let link = flags::spell_link(linear.link);
    log.say(format_args!("Enabled learners: gd, scorer-{link}, {layers}"));
    log.say(format_args!("Input label = {label}\nOutput pred = {prediction}"));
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
