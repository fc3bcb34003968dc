//! Settings as flags, for people to read.

use itertools::Itertools;
use mlkit_learner::{LinearSettings, Link, Loss, UpdateRule};

use crate::report::General;
use crate::{Affix, PerNamespace, Settings, TextSettings};

/// The flags that shape a model's predictions and updates, each after a space. The size of the
/// table and the n-grams have lines of their own in a readable model.
pub(crate) fn spell(settings @ Settings { text, linear, .. }: &Settings) -> String {
    let (default, rule) = (LinearSettings::with_rule(linear.rule), linear.rule);
    let mut flags = Vec::new();
    for term in &linear.crosses.terms {
        let flag = match term.len() {
            _ if term.iter().all(|&byte| text.name_of(byte).is_some()) => "full_name_interactions",
            2 => "quadratic",
            3 => "cubic",
            _ => "interactions",
        };
        flags.push(format!("{flag} {}", spell_cross(term, text)));
    }
    let mut affixes = text.affixes.iter().map(|&Affix { namespace, is_prefix, len }| {
        format!("{}{len}{}", if is_prefix { '+' } else { '-' }, spell_bytes(&[namespace]))
    });
    let crossed_only =
        linear.crossed_only.iter().copied().filter(|&byte| text.name_of(byte).is_none());
    let lists = [
        ("affix", affixes.join(",")),
        ("ignore", spell_bytes(&text.ignore)),
        ("keep", spell_bytes(&text.keep)),
        ("ignore_linear", spell_bytes(&crossed_only.collect_vec())),
    ];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty());
    flags.extend(lists.map(|(flag, list)| format!("{flag} {list}")));

    let numbers = [
        ("learning_rate", linear.learning_rate, default.learning_rate),
        ("power_t", linear.power_t, default.power_t),
        ("l1", linear.l1, default.l1),
        ("l2", linear.l2, default.l2),
    ];
    let numbers = numbers.iter().filter(|(_, value, default)| value != default);
    flags.extend(numbers.map(|(flag, value, _)| format!("{flag} {}", General(*value))));

    let is_own_rule = rule != UpdateRule::default();
    let switches = [
        (text.hashing.hash_numbers, "hash all".into()),
        (text.hashing.seed != 0, format!("hash_seed {}", text.hashing.seed)),
        (linear.intercept.is_none(), "noconstant".into()),
        (linear.crosses.permutations, "permutations".into()),
        (linear.crosses.keep_duplicates, "leave_duplicate_interactions".into()),
        (rule == UpdateRule::PLAIN, "sgd".into()),
        (is_own_rule && rule.adaptive, "adaptive".into()),
        (is_own_rule && rule.normalized, "normalized".into()),
        (is_own_rule && rule.invariant, "invariant".into()),
        (linear.link != Link::Identity, format!("link {}", spell_link(linear.link))),
        (linear.loss != Loss::Squared, format!("loss_function {}", spell_loss(linear.loss))),
    ];
    flags.extend(switches.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag)));
    super::spell_stack(settings) + &flags.iter().map(|flag| format!(" --{flag}")).join("")
}

pub(crate) fn spell_cross(term: &[u8], text: &TextSettings) -> String {
    let names: Option<Vec<_>> = term.iter().map(|&byte| text.name_of(byte)).collect();
    names.map_or_else(|| spell_bytes(term), |names| names.join("|"))
}

pub(crate) fn spell_count(PerNamespace { namespace, count }: PerNamespace) -> String {
    format!("{}{count}", spell_bytes(namespace.as_slice()))
}

pub(crate) fn spell_link(link: Link) -> &'static str {
    match link {
        Link::Identity => "identity",
        Link::Logistic => "logistic",
        Link::SignedLogistic => "glf1",
        Link::Poisson => "poisson",
    }
}

fn spell_loss(loss: Loss) -> String {
    match loss {
        Loss::Squared => "squared".into(),
        Loss::Classic => "classic".into(),
        Loss::Logistic | Loss::SoftLogistic => "logistic".into(),
        Loss::Hinge => "hinge".into(),
        Loss::Quantile { tau } => format!("quantile --quantile_tau {tau}"),
        Loss::Expectile { q } => format!("expectile --expectile_q {q}"),
        Loss::Poisson => "poisson".into(),
    }
}

pub(super) fn spell_bytes(bytes: &[u8]) -> String {
    let spell = |&byte: &u8| match byte.is_ascii_graphic() {
        true => char::from(byte).to_string(),
        false => format!("\\x{byte:02x}"),
    };
    bytes.iter().map(spell).collect()
}
