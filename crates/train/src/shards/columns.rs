//! The columns of a sample: its fields of text, and the keys inside its JSON.

use std::borrow::{Borrow, Cow};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use mlkit_pipeline::table::{Cell, Fault, Record};
use mlkit_stream::{Field, Sample};
use serde_json::{Map, Value};

/// Fields that are binary even where their bytes happen to be text.
const BINARY: [&str; 23] = [
    "avif", "bin", "bmp", "flac", "gif", "jpeg", "jpg", "mp3", "mp4", "npy", "npz", "ogg", "pdf",
    "pgm", "pkl", "png", "ppm", "pt", "pth", "pyd", "tiff", "wav", "webp",
];

/// For some columns of a model, what stands for them in a sample.
pub(super) type Fields = BTreeMap<String, String>;

/// Each field of JSON, by its place in the sample.
type Parsed = Vec<(usize, Value)>;

pub(super) struct Columns<S> {
    sample: S,
    fields: Arc<Fields>,
    /// Parsed only if some column is not a field itself.
    json: OnceCell<Result<Parsed, Fault>>,
}

impl<S: Borrow<Sample>> Columns<S> {
    pub(super) fn new(sample: S, fields: &Arc<Fields>) -> Self {
        Self { sample, fields: Arc::clone(fields), json: OnceCell::new() }
    }

    fn fields(&self) -> &[Field] {
        self.sample.borrow().fields()
    }

    /// The name and the value of each field of JSON.
    fn json(&self) -> Result<impl Iterator<Item = (&str, &Value)>, Fault> {
        let parse = |(place, field): (usize, &Field)| {
            let text = field.data().strip_prefix("\u{feff}".as_bytes()).unwrap_or(field.data());
            serde_json::from_slice(text).map(|value| (place, value)).map_err(|error| {
                Fault::JsonField { field: field.name().to_owned(), reason: error.to_string() }
            })
        };
        let fields = self.fields().iter().enumerate().filter(|(_, field)| is_json(field));
        let parsed = self.json.get_or_init(|| fields.map(parse).collect());
        let parsed = parsed.as_ref().map_err(Fault::clone)?;
        Ok(parsed.iter().map(|(place, value)| (self.fields()[*place].name(), value)))
    }

    fn find(&self, name: &str) -> Result<Cell<'_>, Fault> {
        let is_named = |field: &&Field| field.name().eq_ignore_ascii_case(name) && !is_json(field);
        if let Some(field) = self.fields().iter().find(is_named) {
            return Ok(match simdutf8::basic::from_utf8(field.data()) {
                Ok(text) if !BINARY.contains(&ending(field)) => {
                    Cell::Text(text.trim_start_matches('\u{feff}').trim().into())
                }
                _ => Cell::Binary,
            });
        }
        let found = self.json()?.find_map(|(field, value)| {
            if name == field {
                return Some(value);
            }
            let within = name.strip_prefix(field).and_then(|rest| rest.strip_prefix('.'));
            let object = value.as_object()?;
            descend(object, name).or_else(|| descend(object, within?))
        });
        Ok(found.map_or(Cell::Absent, |value| match value {
            Value::Null => Cell::Text("".into()),
            Value::String(text) => Cell::Text(text.trim().into()),
            other => Cell::Text(other.to_string().into()),
        }))
    }
}

impl<S: Borrow<Sample> + Send> Record for Columns<S> {
    fn origin(&self) -> (String, String) {
        let sample = self.sample.borrow();
        let shard = Some(sample.origin().url()).filter(|url| !url.is_empty());
        (shard.unwrap_or_else(|| "the stream".to_owned()), sample.key().to_string())
    }

    fn size(&self) -> usize {
        self.sample.borrow().size() as usize
    }

    fn columns(&self) -> Result<Vec<Cow<'_, str>>, Fault> {
        let plain = self.fields().iter().filter(|field| !is_json(field));
        let mut names = plain.map(|field| Cow::from(field.name())).collect_vec();
        for (field, value) in self.json()? {
            let Some(object) = value.as_object() else {
                names.push(field.into());
                continue;
            };
            let taken = names.len();
            add_paths(object, "", &mut names);
            let (taken, own) = names.split_at_mut(taken);
            for name in own {
                if taken.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                    *name = format!("{field}.{name}").into();
                }
            }
        }
        names.retain(|name| !matches!(&**name, "__key__" | "__url__"));
        Ok(names)
    }

    fn cell(&self, column: &str) -> Result<Cell<'_>, Fault> {
        match self.fields.get(column).map_or(column, String::as_str) {
            "__key__" => Ok(Cell::Text(self.origin().1.into())),
            "__url__" => Ok(Cell::Text(self.origin().0.into())),
            name => match (self.find(name)?, column) {
                (Cell::Absent, "text") if name == column => self.find("txt"),
                (Cell::Absent, "txt") if name == column => self.find("text"),
                (found, _) => Ok(found),
            },
        }
    }
}

fn ending(field: &Field) -> &str {
    field.name().rsplit('.').next().unwrap_or_default()
}

fn is_json(field: &Field) -> bool {
    ending(field) == "json"
}

/// The value at a path of keys with dots between them. A key may have dots of its own.
fn descend<'a>(object: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    object.get(path).or_else(|| {
        let inside = |dot: usize| descend(object.get(&path[..dot])?.as_object()?, &path[dot + 1..]);
        path.match_indices('.').find_map(|(dot, _)| inside(dot))
    })
}

/// Adds the path of each value that is no object itself.
fn add_paths<'a>(object: &'a Map<String, Value>, prefix: &str, paths: &mut Vec<Cow<'a, str>>) {
    for (key, value) in object {
        match value.as_object() {
            Some(inner) => add_paths(inner, &format!("{prefix}{key}."), paths),
            None if prefix.is_empty() => paths.push(key.into()),
            None => paths.push(format!("{prefix}{key}").into()),
        }
    }
}
