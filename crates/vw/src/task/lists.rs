//! Writes the lists that several dialects have.

use itertools::Itertools;
use mlkit_learner::prediction::ActionValue;

use crate::Answer;
use crate::report::{Trimmed, write_whole};

/// Writes each item, with `separator` between them.
#[inline]
pub(super) fn write_list<T>(
    items: impl IntoIterator<Item = T>,
    separator: u8,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    for (position, item) in items.into_iter().enumerate() {
        out.extend((position > 0).then_some(separator));
        write(item, out);
    }
}

/// Writes `action:value,action:value`.
pub(super) fn write_actions(actions: impl IntoIterator<Item = ActionValue>, out: &mut Vec<u8>) {
    write_list(actions, b',', out, |ActionValue { action, value }, out| {
        write_whole(action, out);
        out.push(b':');
        Trimmed(value, 6).write(out);
    });
}

/// The tag of an event's first line, then that of each of its actions.
pub(super) fn tags(joined: &[u8]) -> impl Iterator<Item = &[u8]> {
    joined.split(|&byte| byte == b'\n')
}

/// An answer's cell in the progress table.
pub(super) fn cell(answer: &Answer) -> String {
    let first = |all: &[ActionValue]| {
        all.first().map_or("none".into(), |it| format!("{}:{}", it.action, Trimmed(it.value, 2)))
    };
    match answer {
        Answer::Scalar(number) | Answer::Prob(number) => format!("{number:.4}"),
        Answer::Scalars(all) | Answer::MulticlassProbs(all) => {
            all.iter().map(|&it| Trimmed(it, 2)).join(",")
        }
        Answer::ActionScores(all) | Answer::ActionProbs(all) => first(all),
        Answer::Multiclass(class) => class.to_string(),
        Answer::Multilabels(all) => all.iter().join(","),
        Answer::DecisionProbs(slots) => {
            slots.iter().filter_map(|slot| slot.first()).map(|it| it.action).join(",")
        }
    }
}
