//! The lines of a JSON Lines file, as samples.

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Error, Field, Origin, Result, Sample};

const KEY: &str = "__key__";
const LONGEST_LINE: u64 = 1 << 30;

/// A sample for each object of a JSON Lines file, which may be compressed. `-` is standard input.
///
/// `__key__` is the key; without it, samples are numbered from `000000000`. Every other member is a
/// field: a string as its text, `null` left out, and all else as the JSON that it was. A field named
/// `json` or `NAME.json` always stays JSON.
///
/// # Errors
///
/// If the file cannot be opened. A line that is no object, or is over 1 GiB, is an error item.
pub fn json_lines_samples(path: &Path) -> Result<impl Iterator<Item = Result<Sample>> + use<>> {
    let mut reader = BufReader::with_capacity(1 << 16, mlkit_files::open(path)?);
    let path = path.display().to_string();
    let origin = Arc::new(Origin::Url(path.clone()));
    let (mut text, mut line, mut count, mut has_ended) = (String::new(), 0, 0, false);
    Ok(std::iter::from_fn(move || {
        while !has_ended {
            text.clear();
            line += 1;
            let read = reader.by_ref().take(LONGEST_LINE).read_line(&mut text);
            has_ended = !matches!(read, Ok(size) if size > 0 && (size as u64) < LONGEST_LINE);
            let object = text.trim_start_matches('\u{feff}').trim();
            let sample = match read {
                Err(error) => Err(error.to_string()),
                Ok(size) if size as u64 == LONGEST_LINE => {
                    Err("is over 1 GiB; is this JSON Lines?".into())
                }
                Ok(_) if object.is_empty() => continue,
                Ok(_) => parse(object, count, &origin)
                    .map_err(|error| format!("{error}; each line must be one JSON object")),
            };
            count += 1;
            return Some(sample.map_err(|fault| Error::Line { path: path.clone(), line, fault }));
        }
        None
    }))
}

fn parse(object: &str, number: u64, origin: &Arc<Origin>) -> Result<Sample, String> {
    let fault =
        |error: serde_json::Error| error.to_string().replace("at line 1 column", "at column");
    let mut parser = serde_json::Deserializer::from_str(object);
    let members = parser.deserialize_map(Members).map_err(fault)?;
    parser.end().map_err(fault)?;

    let (mut key, mut fields) = (None, Vec::new());
    for (name, value) in members {
        let stays_json =
            name.rsplit('.').next().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        let text: String = match value.get() {
            json if stays_json => json.into(),
            "null" => continue,
            json if json.starts_with('"') => serde_json::from_str(json).map_err(fault)?,
            json => json.into(),
        };
        if name == KEY {
            key = Some(text);
        } else {
            fields.push(Field { name: name.into(), data: text.into() });
        }
    }
    let key = key.unwrap_or_else(|| format!("{number:09}")).into();
    Ok(Sample { key, origin: Arc::clone(origin), fields })
}

/// Keeps the members' order, their exact text, and a name that comes twice, for the writer to refuse.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
