//! Reads entries from JSON Lines, or from one JSON map or list.

use std::collections::HashSet;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{IdFile, write_blocks, write_line};
use crate::{Decoder, Entry, Error, Result};

pub(super) fn decode_lines(
    file: &IdFile,
    mut text: impl BufRead + Send + 'static,
    decoder: &Decoder,
    out: &mut dyn Write,
) -> Result<()> {
    let (source, mut lines) = (file.clone(), 0);
    let blocks = std::iter::from_fn(move || {
        let block = whole_lines(&mut text, source.max_line_bytes);
        let block = block.map_err(|error| source.unreadable(error)).transpose()?;
        Some(block.map(|block| {
            let first = lines + 1;
            lines += memchr::memchr_iter(b'\n', &block).count();
            (first, block)
        }))
    });
    let file = file.clone();
    write_blocks(blocks, decoder, out, move |(first, block), decoder| {
        let mut out = Vec::with_capacity(block.len());
        let ends = memchr::memchr_iter(b'\n', &block).chain([block.len()]);
        let mut start = 0;
        for (number, end) in (first..).zip(ends) {
            let line = &block[std::mem::replace(&mut start, end + 1)..end];
            if line.len() > file.max_line_bytes || !line.trim_ascii().is_empty() {
                let decoded = entry(&file, line).and_then(|entry| decoder.decode_entry(&entry));
                write_line(
                    &mut out,
                    &decoded.map_err(|error| error.at(|at| at.line = Some(number)))?,
                )?;
            }
        }
        Ok(out)
    })
}

/// What has arrived, and the rest of its last line unless that is too long.
fn whole_lines(text: &mut impl BufRead, max_line_bytes: usize) -> io::Result<Option<Vec<u8>>> {
    let mut block = text.fill_buf()?.to_vec();
    text.consume(block.len());
    if block.last().is_some_and(|&last| last != b'\n') {
        text.take((max_line_bytes as u64).saturating_add(1)).read_until(b'\n', &mut block)?;
    }
    Ok(Some(block).filter(|block| !block.is_empty()))
}

fn entry(file: &IdFile, line: &[u8]) -> Result<Entry> {
    if line.len() > file.max_line_bytes {
        return Err(file.too_long());
    }
    let advice = "give a JSON list of whole ids a line, such as [8774, 296, -100]";
    let Some(field) = &file.field else {
        return serde_json::from_slice(line).map_err(|error| invalid(&error, advice));
    };
    let advice = "give a JSON object a line, with a list of whole ids in the field";
    let object: serde_json::Map<String, Value> =
        serde_json::from_slice(line).map_err(|error| invalid(&error, advice))?;
    let value = object.get(field).ok_or_else(|| {
        let fields: Vec<_> = object.keys().take(10).collect();
        Error::malformed(format!("has no field {field:?}; choose one of {fields:?}"))
    })?;
    Entry::deserialize(value).map_err(|error| invalid(&error, advice))
}

fn invalid(error: &serde_json::Error, advice: &str) -> Error {
    let (message, line, column) = (error.to_string(), error.line(), error.column());
    let fault = match message.strip_suffix(&format!(" at line {line} column {column}")) {
        Some(fault) => format!("{fault} at column {column}; {advice}"),
        None => format!("{message}; {advice}"),
    };
    Error::malformed(fault).at(|at| at.line = Some(line))
}

pub(super) fn decode_document(
    file: &IdFile,
    text: BufReader<impl Read>,
    decoder: &Decoder,
    out: &mut dyn Write,
) -> Result<()> {
    let mut document = Document { decoder, out, key: None, failure: None };
    let mut parser = serde_json::Deserializer::from_reader(text);
    let parsed = parser.deserialize_any(&mut document).and_then(|()| parser.end());
    parsed.map_err(|error| match document.failure {
        Some(failure) => failure,
        None if error.is_io() => file.unreadable(error.into()),
        None => {
            let advice = "give one map from names to ids or, for an object a line, name the field \
                          with the ids (`--field`)";
            invalid(&error, advice).at(|at| at.key = document.key)
        }
    })
}

/// Decodes and writes each entry as the parser comes to it.
struct Document<'a> {
    decoder: &'a Decoder,
    out: &'a mut dyn Write,
    /// The entry being read.
    key: Option<String>,
    /// The parser can carry only errors of its own.
    failure: Option<Error>,
}

impl Document<'_> {
    fn attempt<E: de::Error>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<(), E> {
        self.failure = step(self).err().map(|error| error.at(|at| at.key = self.key.take()));
        if self.failure.is_some() { Err(E::custom("stopped")) } else { Ok(()) }
    }
}

impl<'de> Visitor<'de> for &mut Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        let mut row = 0;
        while let Some(entry) = rows.next_element()? {
            self.attempt(|this| {
                let decoded = this.decoder.decode_entry(&entry);
                write_line(
                    &mut this.out,
                    &decoded.map_err(|error| error.at(|at| at.row = Some(row)))?,
                )
            })?;
            row += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut keys = HashSet::new();
        while let Some(key) = entries.next_key::<String>()? {
            self.key = Some(key.clone());
            let entry = entries.next_value()?;
            self.attempt(|this| {
                let before = if keys.is_empty() { '{' } else { ',' };
                if !keys.insert(key.clone()) {
                    return Err(Error::malformed("comes twice; give each entry its own name"));
                }
                let decoded = this.decoder.decode_entry(&entry)?;
                write!(this.out, "{before}\n  {}: ", Value::String(key))
                    .and_then(|()| Ok(serde_json::to_writer(&mut this.out, &decoded)?))
                    .map_err(Error::Write)
            })?;
            self.key = None;
        }
        let end = if keys.is_empty() { "{}" } else { "\n}" };
        self.attempt(|this| writeln!(this.out, "{end}").map_err(Error::Write))
    }
}
