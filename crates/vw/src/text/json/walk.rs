//! Goes through a line of JSON once, and hashes its features as it meets them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::fields::{Fields, First, visit_numbers};
use super::record::{Kind, Record, Space};
use crate::Format;

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Key<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

/// Shows a visitor a value of any type.
pub(super) struct Any<V>(pub(super) V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Any<V> {
    type Value = V::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        deserializer.deserialize_any(self.0)
    }
}

pub(super) fn read(line: &str, record: &mut Record<'_>) -> serde_json::Result<()> {
    let (mut json, space) = (serde_json::Deserializer::from_str(line), record.restart());
    let shape = if record.parser.format == Format::Dsjson { Shape::Log } else { Shape::Features };
    json.deserialize_map(Structure { record, space, shape })?;
    json.end()
}

/// What an object or a list must be, where it is no feature's value.
#[derive(Clone, Copy)]
enum Shape {
    Log,
    Features,
    /// A list of these objects, and one of them.
    List(Kind),
    Member(Kind),
    Outcomes,
    Outcome,
}

struct Structure<'a, 'p> {
    record: &'a mut Record<'p>,
    space: Space<'a>,
    shape: Shape,
}

impl<'de> Visitor<'de> for Structure<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self.shape, Shape::List(_) | Shape::Outcomes) {
            "a list of objects"
        } else {
            "an object"
        })
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<(), S::Error> {
        let shape = match self.shape {
            Shape::List(kind) => Shape::Member(kind),
            Shape::Outcomes => Shape::Outcome,
            _ => return Err(Error::invalid_type(serde::de::Unexpected::Seq, &self)),
        };
        let Self { record, space, .. } = self;
        while list.next_element_seed(Any(Structure { record, space, shape }))?.is_some() {}
        Ok(())
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        match self.shape {
            Shape::Log => read_log(self.record, self.space, map),
            Shape::Features => read_features(self.record, self.space, map),
            Shape::Member(kind) => {
                let space = self.record.open(kind);
                read_features(self.record, space, map)
            }
            Shape::Outcome => {
                let mut fields = Fields::default();
                while let Some(Key(key)) = map.next_key()? {
                    fields.read(&key, &mut map)?;
                }
                self.record.outcomes.push(fields);
                Ok(())
            }
            Shape::List(_) | Shape::Outcomes => {
                Err(Error::invalid_type(serde::de::Unexpected::Map, &self))
            }
        }
    }
}

fn read_log<'de, M: MapAccess<'de>>(
    record: &mut Record<'_>,
    space: Space<'_>,
    mut map: M,
) -> Result<(), M::Error> {
    while let Some(Key(key)) = map.next_key()? {
        match &*key {
            "c" => map.next_value_seed(Any(Structure { record, space, shape: Shape::Features }))?,
            "_multi" => {
                return Err(Error::custom(
                    "`_multi` is outside the context `c`; for plain JSON, give --json",
                ));
            }
            "_outcomes" => {
                map.next_value_seed(Any(Structure { record, space, shape: Shape::Outcomes }))?
            }
            "a" => record.lists_actions = map.next_value::<First>()?.0.is_some(),
            "_skipLearn" => record.is_skipped = map.next_value::<Option<_>>()?.unwrap_or(false),
            "pdrop" => record.dropped = map.next_value::<Option<_>>()?.unwrap_or(0.0),
            _ if key.starts_with("_label") => record.fields(space).read(&key, &mut map)?,
            _ => map.next_value::<IgnoredAny>().map(drop)?,
        }
    }
    Ok(())
}

fn read_features<'de, M: MapAccess<'de>>(
    record: &mut Record<'_>,
    space: Space<'_>,
    mut map: M,
) -> Result<(), M::Error> {
    let start = record.open_features();
    while let Some(Key(key)) = map.next_key()? {
        let kind = match &*key {
            key if !key.starts_with('_') => {
                map.next_value_seed(Any(Feature { record, space, key, position: None }))?;
                continue;
            }
            "_multi" => Kind::Action,
            "_slots" => Kind::Slot,
            "_text" => {
                let Key(text) = map.next_value()?;
                text.split([' ', '\t'])
                    .filter(|word| !word.is_empty())
                    .for_each(|word| record.add_string(space, "", word));
                continue;
            }
            key => {
                record.fields(space).read(key, &mut map)?;
                continue;
            }
        };
        if space.object > 0 {
            return Err(Error::custom(format_args!(
                "an action or a slot cannot have `{key}` of its own"
            )));
        }
        map.next_value_seed(Any(Structure { record, space, shape: Shape::List(kind) }))?;
    }
    record.close(space, start);
    Ok(())
}

/// The value of a key or, with a position, an element of the list that `space` is.
struct Feature<'a, 'p> {
    record: &'a mut Record<'p>,
    space: Space<'a>,
    key: &'a str,
    position: Option<&'a mut u32>,
}

impl Feature<'_, '_> {
    fn outside_list<E: Error>(&self) -> Result<(), E> {
        let misplaced =
            || E::custom(format_args!("the list `{}` may hold only numbers and objects", self.key));
        self.position.is_none().then_some(()).ok_or_else(misplaced)
    }
}

impl<'de> Visitor<'de> for Feature<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a feature or a namespace")
    }

    visit_numbers!(|visitor, number| {
        let Feature { record, space, key, position } = visitor;
        let Some(position) = position else {
            return record
                .add_number(space, (record.hash(space.seed, key.as_bytes()), key), number)
                .map_err(E::custom);
        };
        let name = if record.parser.keeps_names { format!("[{position}]") } else { String::new() };
        let index = space.seed.wrapping_add(std::mem::replace(position, *position + 1));
        record.add_number(space, (index, &name), number).map_err(E::custom)
    });

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.outside_list()?;
        self.visit_f64(value.into())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.outside_list()?;
        self.record.add_string(self.space, self.key, text);
        Ok(())
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<(), M::Error> {
        let space = self.record.space_within(self.space, self.key);
        read_features(self.record, space, map)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<(), S::Error> {
        self.outside_list()?;
        let Self { record, space, key, .. } = self;
        let (space, start, mut next) = (record.space_within(space, key), record.open_features(), 0);
        while list
            .next_element_seed(Any(Feature { record, space, key, position: Some(&mut next) }))?
            .is_some()
        {}
        record.close(space, start);
        Ok(())
    }
}
