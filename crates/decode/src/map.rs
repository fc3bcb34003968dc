//! Decodes an ordered map whose entries have any of four shapes.

use std::fmt::{self, Display};
use std::hash::Hash;

use indexmap::IndexMap;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::{Decoder, Result, Texts};

/// What a model gave for one example. From JSON, an empty list is an empty sequence of ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A text, which is only stripped.
    Text(String),
    /// Several texts.
    Texts(Vec<String>),
    /// One sequence of ids.
    Ids(Vec<i64>),
    /// Several sequences of ids.
    Sequences(Vec<Vec<i64>>),
}

/// The text of an [`Entry`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Decoded {
    /// From a text or one sequence.
    Text(String),
    /// From several texts or sequences.
    Texts(Vec<String>),
}

/// Gives the same map, in the same order, with text.
///
/// ```
/// use mlkit_decode::indexmap::indexmap;
/// use mlkit_decode::{Decoded, Decoder, Entry, Options, decode};
///
/// let decoder = Decoder::without_tokenizer(Options::default());
/// let texts = decode(&indexmap! { "q1" => Entry::Text(" yes\n".into()) }, &decoder)?;
/// assert_eq!(texts["q1"], Decoded::Text("yes".into()));
///
/// let error = decode(&indexmap! { "q2" => Entry::Ids(vec![7]) }, &decoder).unwrap_err();
/// assert_eq!(error.to_string(), r#"entry "q2": ids need a tokenizer; give the model's"#);
/// # Ok::<(), mlkit_decode::Error>(())
/// ```
///
/// # Errors
///
/// As [`Decoder::decode`], naming the entry.
pub fn decode<K: Clone + Display + Eq + Hash>(
    entries: &IndexMap<K, Entry>,
    decoder: &Decoder,
) -> Result<IndexMap<K, Decoded>> {
    let decode = |(key, entry): (&K, _)| match decoder.decode_entry(entry) {
        Ok(decoded) => Ok((key.clone(), decoded)),
        Err(error) => Err(error.at(|at| at.key = Some(key.to_string()))),
    };
    entries.iter().map(decode).collect()
}

impl Decoder {
    /// The text of one entry.
    ///
    /// # Errors
    ///
    /// As [`decode`](Self::decode).
    pub fn decode_entry(&self, entry: &Entry) -> Result<Decoded> {
        let strip = |text: &String| self.stripped(text).to_owned();
        Ok(match entry {
            Entry::Text(text) => Decoded::Text(strip(text)),
            Entry::Texts(texts) => Decoded::Texts(texts.iter().map(strip).collect()),
            Entry::Ids(ids) => Decoded::Text(self.decode(ids)?),
            Entry::Sequences(rows) => {
                let mut texts = Texts::new();
                self.decode_rows(rows, &mut texts)?;
                Decoded::Texts(texts.iter().map(str::to_owned).collect())
            }
        })
    }
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_any(Shapes)? {
            Shape::Entry(entry) => Ok(entry),
            Shape::Id(id) => Err(de::Error::invalid_type(de::Unexpected::Signed(id), &Shapes)),
        }
    }
}

/// An entry, or the first item of one, which tells what its other items must be.
enum Shape {
    Id(i64),
    Entry(Entry),
}

struct Shapes;

impl<'de> de::DeserializeSeed<'de> for Shapes {
    type Value = Shape;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Shape, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Shapes {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a text, a list of whole ids, or a list of either")
    }

    fn visit_i64<E>(self, id: i64) -> Result<Shape, E> {
        Ok(Shape::Id(id))
    }

    fn visit_u64<E: de::Error>(self, id: u64) -> Result<Shape, E> {
        id.try_into()
            .map(Shape::Id)
            .map_err(|_| E::invalid_value(de::Unexpected::Unsigned(id), &self))
    }

    fn visit_str<E>(self, text: &str) -> Result<Shape, E> {
        Ok(Shape::Entry(Entry::Text(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Shape, A::Error> {
        Ok(Shape::Entry(match items.next_element_seed(Self)? {
            None => Entry::Ids(Vec::new()),
            Some(Shape::Id(id)) => Entry::Ids(all(id, items)?),
            Some(Shape::Entry(Entry::Text(text))) => Entry::Texts(all(text, items)?),
            Some(Shape::Entry(Entry::Ids(ids))) => Entry::Sequences(all(ids, items)?),
            Some(Shape::Entry(_)) => {
                return Err(de::Error::invalid_type(de::Unexpected::Other("deeper lists"), &self));
            }
        }))
    }
}

fn all<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(
    first: T,
    mut rest: A,
) -> Result<Vec<T>, A::Error> {
    let mut items = Vec::with_capacity(32);
    items.push(first);
    while let Some(item) = rest.next_element()? {
        items.push(item);
    }
    Ok(items)
}
