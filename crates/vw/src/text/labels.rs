//! Reads the words before a line's tag, in each format.

use std::collections::HashMap;

use itertools::Itertools;
use mlkit_learner::bandit::Feedback;
use mlkit_learner::{Hashing, Header};

use super::event::Part;
use super::token::Token;
use crate::error::quoted;
use crate::{Fault, Label, LabelFormat};

const LOGGED: &str = "action:cost:probability";

#[derive(Clone, Debug)]
pub(crate) struct Labels {
    pub(crate) format: LabelFormat,
    /// The number of each class that has a name, from 1.
    names: HashMap<Vec<u8>, u32>,
}

impl Labels {
    pub(super) fn new(format: LabelFormat, names: &[String]) -> Self {
        Self { format, names: names.iter().map(|name| name.as_bytes().to_vec()).zip(1..).collect() }
    }

    /// Reads the label of a single line, which has no words if it has no label.
    #[inline]
    pub(super) fn single<'a>(&self, words: &[Token<'_>]) -> Result<Header<'a, Label>, Fault> {
        let Some((first, rest)) = words.split_first() else { return Ok(Header::default()) };
        let (label, most, parts) = match self.format {
            LabelFormat::Simple | LabelFormat::SimpleEvents => {
                (Label::Number(first.finite("label")?), 3, "label, importance and base")
            }
            LabelFormat::Multiclass => {
                (Label::Class(self.class(*first)?), 2, "class and importance")
            }
            _ => return Ok(Header { label: self.compound(*first, words)?, ..Header::default() }),
        };
        no_more(words, most, parts)?;
        Ok(Header {
            importance: rest.first().map_or(Ok(1.0), |word| word.importance())?,
            offset: rest.get(1).map_or(Ok(0.0), |word| word.finite("base"))?,
            ..Header::labelled(label)
        })
    }

    fn compound(&self, first: Token<'_>, words: &[Token<'_>]) -> Result<Option<Label>, Fault> {
        Ok(Some(match self.format {
            LabelFormat::Multilabel => {
                no_more(words, 1, "classes, which have commas and no spaces between them")?;
                let mut classes: Vec<_> =
                    first.split(b",").map(|class| class.whole("class")).try_collect()?;
                classes.sort_unstable();
                classes.dedup();
                Label::Classes(classes.into())
            }
            LabelFormat::Costs => {
                let priced = |word: &Token<'_>| {
                    let (class, [cost]) = word.fields("class:cost")?;
                    Ok((self.class(class)?, cost.map(|cost| cost.finite("cost")).transpose()?))
                };
                Label::Costs(words.iter().map(priced).try_collect()?)
            }
            LabelFormat::Judged => {
                let logged = logged(&words[1..], |action| action.whole("action"))?;
                let lacking = || {
                    first.fault(format_args!("the policy's action must be followed by `{LOGGED}`"))
                };
                Label::Judged(first.whole("action")?, logged.ok_or_else(lacking)?)
            }
            _ => return Ok(logged(words, |action| action.whole("action"))?.map(Label::Logged)),
        }))
    }

    #[inline]
    pub(super) fn class(&self, word: Token<'_>) -> Result<u32, Fault> {
        if self.names.is_empty() {
            return word.whole("class");
        }
        let unknown = || {
            word.fault(format_args!("the class {} is not among --named_labels", quoted(word.bytes)))
        };
        self.names.get(word.bytes).copied().ok_or_else(unknown)
    }

    /// Reads the label of a line of an event.
    #[inline]
    pub(super) fn part(&self, words: &[Token<'_>]) -> Result<Part, Fault> {
        match (self.format, words) {
            (LabelFormat::Slots | LabelFormat::Slates, _) => self.slotted_part(words),
            (_, []) => Ok(Part::Action),
            (LabelFormat::SimpleEvents, _) => self.single(words).map(Part::simple),
            (_, [Token { bytes: b"shared" | b"***shared***", .. }, ..]) => {
                no_more(words, 1, "word `shared`").map(|()| Part::Shared(None))
            }
            (LabelFormat::CostEvents, [first, ..]) => {
                no_more(words, 1, "line's one `id:cost`")?;
                let (id, [cost]) = first.fields("id:cost")?;
                let id = if self.names.is_empty() {
                    Hashing::default().feature(0, id.bytes)
                } else {
                    self.class(id)?
                };
                Ok(Part::Priced(id, cost.map(|cost| cost.finite("cost")).transpose()?))
            }
            _ => {
                no_more(words, 1, "action's one label")?;
                Ok(logged(words, |_| Ok(0))?.map_or(Part::Action, Part::Chosen))
            }
        }
    }

    fn slotted_part(&self, words: &[Token<'_>]) -> Result<Part, Fault> {
        let is_slate = self.format == LabelFormat::Slates;
        let name = if is_slate { "slates" } else { "ccb" };
        let unlike = || Fault {
            column: words.first().map_or(0, |first| first.start + 1),
            problem: format!(
                "the line must start with `{name} shared`, `{name} action` or `{name} slot`, then what that takes"
            ),
        };
        let [first, kind, rest @ ..] = words else { return Err(unlike()) };
        Ok(match (kind.bytes, is_slate, rest) {
            _ if first.bytes != name.as_bytes() => return Err(unlike()),
            (b"shared", _, []) => Part::Shared(None),
            (b"shared", true, [cost]) => Part::Shared(Some(cost.finite("cost")?)),
            (b"action", false, []) => Part::Action,
            (b"action", true, [slot]) => Part::InSlot(slot.whole("slot")?),
            (b"slot", true, [] | [_]) | (b"slot", false, [] | [_] | [_, _]) => {
                let (mut outcome, mut allowed) = (None, Vec::new());
                for word in rest {
                    if is_slate || word.bytes.contains(&b':') {
                        outcome
                            .replace(slot_outcome(*word, is_slate)?)
                            .map_or(Ok(()), |_| Err(unlike()))?;
                    } else {
                        allowed =
                            word.split(b",").map(|action| action.whole("action")).try_collect()?;
                    }
                }
                Part::Slot { outcome, allowed }
            }
            _ => return Err(unlike()),
        })
    }
}

#[inline(always)]
fn no_more(words: &[Token<'_>], most: usize, parts: &str) -> Result<(), Fault> {
    let Some(extra) = words.get(most) else { return Ok(()) };
    let found = quoted(extra.bytes);
    Err(extra.fault(format_args!(
        "{found} comes after the {parts}; start a tag with `'`, and features with `|`"
    )))
}

/// The one of `words` that has a probability. The others may only name actions, or price them.
fn logged(
    words: &[Token<'_>],
    action: impl Fn(Token<'_>) -> Result<u32, Fault>,
) -> Result<Option<Feedback>, Fault> {
    let (mut found, mut priced) = (None, None);
    for word in words {
        let (name, [cost, probability]) = word.fields(LOGGED)?;
        let (action, cost) = (action(name)?, cost.map(|cost| cost.finite("cost")).transpose()?);
        priced = priced.or(cost.map(|_| word));
        if let Some((cost, probability)) = cost.zip(probability)
            && found.replace(probability.feedback(action, cost)?).is_some()
        {
            return Err(word.fault("a second action has a probability; only the chosen one may"));
        }
    }
    priced.filter(|_| found.is_none()).map_or(Ok(found), |word| Err(word.unlike(LOGGED)))
}

/// The first of a slot's actions. The others' probabilities are only checked to be numbers.
fn slot_outcome(word: Token<'_>, is_slate: bool) -> Result<Feedback, Fault> {
    const PAIR: &str = "action:probability";
    let mut entries = word.split(b",");
    let (first, form) = (entries.next().unwrap_or(word), if is_slate { PAIR } else { LOGGED });
    let outcome = match first.fields(form)? {
        (action, [Some(probability), None]) if is_slate => {
            probability.feedback(action.whole("action")?, 0.0)?
        }
        (action, [Some(cost), Some(probability)]) if !is_slate => {
            probability.feedback(action.whole("action")?, cost.finite("cost")?)?
        }
        _ => return Err(first.unlike(form)),
    };
    for entry in entries {
        let (action, [probability]) = entry.fields(PAIR)?;
        action.whole("action")?;
        probability.ok_or_else(|| entry.unlike(PAIR))?.finite("probability")?;
    }
    Ok(outcome)
}
