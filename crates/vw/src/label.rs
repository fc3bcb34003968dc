//! The kinds of label, and their form in a cache.

use std::fmt::{self, Display};

use itertools::Itertools;
use mlkit_learner::bandit::Feedback;
use mlkit_learner::problem::Target;
use serde::{Deserialize, Serialize};

use crate::report::Trimmed;

/// A label as the data has it. Whether it suits a model is for that model to say.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Label {
    /// A finite number.
    Number(f32),
    /// A class, counted from 0 or from 1.
    Class(u32),
    /// Classes, or the lines of an event, each with its cost if that is known.
    Costs(Box<[(u32, Option<f32>)]>),
    /// Classes, in order.
    Classes(Box<[u32]>),
    /// A bandit's action: its position in an event, or else its number from 1.
    Logged(Feedback),
    /// The action that a policy chose, and the one that was logged. Both are counted from 1.
    Judged(u32, Feedback),
    /// The label of each line of an event.
    Targets(Box<[Option<Target>]>),
    /// What filled each slot of an event.
    Outcomes(Box<[Option<Feedback>]>),
}

/// How the words before a line's tag are read. The lines of an event end with a blank one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LabelFormat {
    /// `label [importance [base]]`
    Simple,
    /// `class [importance]`
    Multiclass,
    /// `class[:cost] ...`
    Costs,
    /// `class,class,...`
    Multilabel,
    /// `action:cost:probability`
    Bandit,
    /// `action action:cost:probability`
    Judged,
    /// Events whose lines have simple labels.
    SimpleEvents,
    /// Events of perhaps a `shared` line, then lines of `id[:cost]`.
    CostEvents,
    /// Events of perhaps a `shared` line, then actions, one with `id:cost:probability`.
    BanditEvents,
    /// Events of `ccb shared`, `ccb action` and `ccb slot [action:cost:probability] [action,...]`.
    Slots,
    /// Events of `slates shared [cost]`, `slates action slot` and `slates slot [action:probability]`.
    Slates,
}

impl LabelFormat {
    /// Whether an example is an event of several lines.
    pub fn has_events(self) -> bool {
        matches!(
            self,
            Self::SimpleEvents | Self::CostEvents | Self::BanditEvents | Self::Slots | Self::Slates
        )
    }

    /// Takes from `words` what [`Label::encode`] wrote.
    #[inline]
    pub(crate) fn decode(self, words: &mut &[u32]) -> Option<Label> {
        let first = *words.split_off_first()?;
        Some(match self {
            Self::Simple => Label::Number(f32::from_bits(first)),
            Self::Multiclass => Label::Class(first),
            Self::Costs | Self::CostEvents => {
                Label::Costs(list(words, first, |&[class, cost]| (class, known(cost)))?)
            }
            Self::Multilabel => Label::Classes(list(words, first, |&[class]| class)?),
            Self::Bandit | Self::BanditEvents => {
                Label::Logged(feedback(words.split_off(..3)?.first_chunk()?)?)
            }
            Self::Judged => Label::Judged(first, feedback(words.split_off(..3)?.first_chunk()?)?),
            Self::Slots | Self::Slates => Label::Outcomes(list(words, first, feedback)?),
            Self::SimpleEvents => {
                Label::Targets(list(words, first, |&[label, importance, offset]| {
                    Some(Target {
                        label: known(label)?,
                        importance: known(importance)?,
                        offset: known(offset)?,
                    })
                })?)
            }
        })
    }
}

/// Stands in a cache for a number that is not known.
const UNKNOWN: u32 = f32::NAN.to_bits();

fn known(bits: u32) -> Option<f32> {
    (bits != UNKNOWN).then(|| f32::from_bits(bits))
}

fn feedback(&[action, cost, probability]: &[u32; 3]) -> Option<Feedback> {
    Some(Feedback { action, cost: known(cost)?, probability: known(probability)? })
}

fn list<const N: usize, T>(
    words: &mut &[u32],
    len: u32,
    read: impl Fn(&[u32; N]) -> T,
) -> Option<Box<[T]>> {
    Some(words.split_off(..len as usize * N)?.as_chunks().0.iter().map(read).collect())
}

impl Label {
    #[inline]
    pub(crate) fn encode(&self, words: &mut Vec<u32>) {
        fn list<const N: usize, T>(
            words: &mut Vec<u32>,
            all: &[T],
            write: impl Fn(&T) -> [u32; N],
        ) {
            words.push(all.len() as u32);
            words.extend(all.iter().flat_map(write));
        }
        let feedback = |it: &Feedback| [it.action, it.cost.to_bits(), it.probability.to_bits()];
        match self {
            Self::Number(number) => words.push(number.to_bits()),
            Self::Class(class) => words.push(*class),
            Self::Costs(all) => {
                list(words, all, |&(class, cost)| [class, cost.map_or(UNKNOWN, f32::to_bits)])
            }
            Self::Classes(all) => list(words, all, |&class| [class]),
            Self::Logged(logged) => list(words, &[*logged], feedback),
            Self::Judged(action, logged) => {
                words.extend([*action].into_iter().chain(feedback(logged)))
            }
            Self::Outcomes(all) => {
                list(words, all, |each| each.as_ref().map_or([UNKNOWN; 3], feedback))
            }
            Self::Targets(all) => list(words, all, |each| {
                each.map_or([UNKNOWN; 3], |it| {
                    [it.label, it.importance, it.offset].map(f32::to_bits)
                })
            }),
        }
    }
}

/// Its cell in the progress table.
impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let or_unknown = |known: Option<String>| known.unwrap_or_else(|| "?".into());
        match self {
            Self::Number(number) => write!(f, "{number:.4}"),
            Self::Class(class) => class.fmt(f),
            Self::Costs(_) => f.write_str("known"),
            Self::Classes(all) => all.iter().format(",").fmt(f),
            Self::Logged(it) | Self::Judged(_, it) => {
                write!(f, "{}:{}:{}", it.action, Trimmed(it.cost, 2), Trimmed(it.probability, 2))
            }
            Self::Targets(all) => all
                .iter()
                .map(|each| or_unknown(each.map(|it| Trimmed(it.label, 2).to_string())))
                .format(",")
                .fmt(f),
            Self::Outcomes(all) => all
                .iter()
                .map(|each| or_unknown(each.map(|it| format!("{}:{}", it.action, it.cost))))
                .format(",")
                .fmt(f),
        }
    }
}
