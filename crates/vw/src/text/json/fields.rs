//! The keys of an object that are no features: its label, its tag and its slot.

use std::fmt;

use mlkit_learner::bandit::Feedback;
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::record::printable;
use super::walk::Key;

#[derive(Clone, Default)]
pub(super) struct Fields {
    /// A label in the text format.
    pub(super) text: Option<String>,
    pub(super) number: Option<f32>,
    pub(super) importance: Option<f32>,
    pub(super) offset: Option<f32>,
    pub(super) action: Option<u32>,
    pub(super) cost: Option<f32>,
    pub(super) probability: Option<f32>,
    /// The position of the chosen action.
    pub(super) index: Option<u32>,
    pub(super) slot: Option<u32>,
    pub(super) allowed: Vec<u32>,
    pub(super) tag: String,
}

impl Fields {
    /// Reads the value of a key that starts with `_`, and passes over one that it does not know.
    pub(super) fn read<'de, M: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut M,
    ) -> Result<(), M::Error> {
        match key {
            "_label" => map.next_value_seed(super::walk::Any(LabelValue(self)))?,
            "_inc" => self.allowed = map.next_value()?,
            "_slot_id" => self.slot = map.next_value()?,
            "_a" => self.action = map.next_value::<First>()?.0.map(whole).transpose()?,
            "_p" => self.probability = map.next_value::<First>()?.0.map(|first| first as f32),
            "__aid" => {
                return Err(Error::custom(
                    "`__aid` stands for an action that is kept elsewhere; write the action out",
                ));
            }
            _ if key.eq_ignore_ascii_case("_tag") => {
                self.tag = printable(&map.next_value::<Key<'_>>()?.0)
            }
            _ if key.eq_ignore_ascii_case("_labelIndex") => self.index = map.next_value()?,
            _ => match key.strip_prefix("_label_") {
                Some(property) => self.read_property(property, map)?,
                None => map.next_value::<IgnoredAny>().map(drop)?,
            },
        }
        Ok(())
    }

    fn read_property<'de, M: MapAccess<'de>>(
        &mut self,
        name: &str,
        map: &mut M,
    ) -> Result<(), M::Error> {
        if name.eq_ignore_ascii_case("action") {
            self.action = map.next_value::<Option<f64>>()?.map(whole).transpose()?;
            return Ok(());
        }
        let Self { number, importance, offset, cost, probability, .. } = self;
        let known = [
            ("cost", cost),
            ("probability", probability),
            ("label", number),
            ("weight", importance),
            ("initial", offset),
        ];
        let field = known.into_iter().find(|(known, _)| name.eq_ignore_ascii_case(known));
        let (_, field) =
            field.ok_or_else(|| Error::custom(format_args!("a label has no property `{name}`")))?;
        *field = map.next_value::<Option<f64>>()?.map(finite).transpose()?;
        Ok(())
    }

    /// The feedback on `action`, if there is a cost.
    pub(super) fn feedback(
        &self,
        action: Option<u32>,
        cost: Option<f32>,
    ) -> Result<Option<Feedback>, String> {
        let Some(cost) = cost else { return Ok(None) };
        let action =
            action.ok_or("there is a cost, but no `_labelIndex` or action that it is of")?;
        let probability =
            self.probability.ok_or("there is a cost, but no probability of its action")?;
        let logged = Feedback { action, cost, probability };
        logged.check(usize::MAX).map(|()| Some(logged)).map_err(|error| error.to_string())
    }
}

fn finite<E: Error>(number: f64) -> Result<f32, E> {
    Some(number as f32)
        .filter(|it| it.is_finite())
        .ok_or_else(|| E::custom(format_args!("{number:e} is too large")))
}

pub(super) fn whole<E: Error>(number: f64) -> Result<u32, E> {
    let wrong = || E::custom(format_args!("{number} is not a whole number, such as 3"));
    Some(number as u32).filter(|&whole| f64::from(whole) == number).ok_or_else(wrong)
}

/// A number, or the first of a list.
pub(super) struct First(pub(super) Option<f64>);

impl<'de> Deserialize<'de> for First {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(None))
    }
}

/// Implements a visitor's three methods for numbers by one expression.
macro_rules! visit_numbers {
    (|$visitor:ident, $number:ident| $body:expr) => {
        fn visit_f64<E: Error>(self, $number: f64) -> Result<Self::Value, E> {
            let $visitor = self;
            $body
        }

        fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
            self.visit_f64(number as f64)
        }

        fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
            self.visit_f64(number as f64)
        }
    };
}
pub(super) use visit_numbers;

impl<'de> Visitor<'de> for First {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number or a list of numbers")
    }

    visit_numbers!(|_visitor, number| Ok(Self(Some(number))));

    fn visit_unit<E: Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<Self, S::Error> {
        let first = list.next_element()?;
        while first.is_some() && list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Self(first))
    }
}

struct LabelValue<'a>(&'a mut Fields);

impl<'de> Visitor<'de> for LabelValue<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a label: a number, a string or an object")
    }

    visit_numbers!(|visitor, number| finite(number).map(|number| visitor.0.number = Some(number)));

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.0.text = Some(text.into());
        Ok(())
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(Key(name)) = map.next_key()? {
            self.0.read_property(&name, &mut map)?;
        }
        Ok(())
    }
}
