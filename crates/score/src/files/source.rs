//! Reads one file's texts.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use indexmap::IndexMap;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Format;
use crate::{Error, Result};

/// So much of a file tells what it looks like.
const START_BYTES: usize = 1 << 16;
/// A line or two of text may well be all in quotes.
const FEWEST_TELLING_LINES: usize = 3;

pub(super) struct Source {
    path: PathBuf,
    pub(super) format: Format,
    text: Box<dyn BufRead + Send>,
    max_line_bytes: usize,
    line: Vec<u8>,
    lines: u64,
    /// The lines that held a segment.
    pub(super) segments: u64,
}

impl Source {
    /// The format is the one `chosen`, or else the one that the file's name or start tells. A start
    /// that looks like JSON is trusted in a pipe, or if that format is `expected`.
    pub(super) fn open(
        path: &Path,
        chosen: Option<Format>,
        expected: Option<Format>,
        max_line_bytes: usize,
    ) -> Result<Self> {
        let mut text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(mlkit_files::open(path)?);
        let mut start = Vec::new();
        let read = text.by_ref().take(START_BYTES as u64).read_to_end(&mut start);
        read.map_err(|error| unreadable(path, error))?;
        let looks = Format::of_start(&start, start.len() < START_BYTES);
        let lines = memchr::memchr_iter(b'\n', &start).count();
        let has_bare_returns = lines == 0 && start.trim_ascii_end().contains(&b'\r');

        let mut source = Self {
            path: path.to_owned(),
            format: Format::Text,
            text: Box::new(BufReader::with_capacity(START_BYTES, Cursor::new(start).chain(text))),
            max_line_bytes,
            line: Vec::new(),
            lines: 0,
            segments: 0,
        };
        source.format = match (chosen, Format::of_name(path)) {
            (Some(format), _) => format,
            // `decode` writes lines for an array, whatever the file is called.
            (None, Some(Format::JsonMap)) if looks == Format::JsonLines && lines > 1 => looks,
            (None, Some(format)) => format,
            _ if expected == Some(Format::Text) => Format::Text,
            _ if expected == Some(looks) || path == "-" || !path.is_file() => looks,
            _ if looks == Format::JsonMap
                || (looks == Format::JsonLines && lines >= FEWEST_TELLING_LINES) =>
            {
                let advice = format!("say which it is with `--format {looks}` or `--format text`");
                return Err(
                    source.malformed(format!("holds JSON, and is named like text; {advice}"))
                );
            }
            _ => Format::Text,
        };
        if has_bare_returns && source.format != Format::JsonMap {
            return Err(source.malformed("ends its lines with CR alone; save it with LF or CRLF"));
        }
        Ok(source)
    }

    pub(super) fn name(&self) -> String {
        if self.path == *"-" {
            "standard input".to_owned()
        } else {
            self.path.display().to_string()
        }
    }

    pub(super) fn malformed(&self, fault: impl Into<String>) -> Error {
        Error::Malformed {
            file: self.name(),
            line: Some(self.lines).filter(|&line| line > 0),
            fault: fault.into(),
        }
    }

    /// Shows the texts of the next line to `see`, and says how many there are, or None at the end.
    pub(super) fn read_segment(&mut self, mut see: impl FnMut(&str)) -> Result<Option<usize>> {
        loop {
            self.line.clear();
            let mut limited =
                self.text.by_ref().take((self.max_line_bytes as u64).saturating_add(2));
            if limited
                .read_until(b'\n', &mut self.line)
                .map_err(|error| unreadable(&self.path, error))?
                == 0
            {
                return Ok(None);
            }
            self.lines += 1;
            let line = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if line.len() > self.max_line_bytes {
                let most = self.max_line_bytes;
                return Err(self.malformed(format!(
                    "is over {most} bytes; raise the limit (`--max-line-bytes`)"
                )));
            }
            let line = simdutf8::basic::from_utf8(line)
                .map_err(|_| self.malformed("is not UTF-8; save the file as UTF-8"))?;
            let count = match self.format {
                Format::Text => {
                    see(line);
                    1
                }
                _ if line.trim_ascii().is_empty() => continue,
                _ => {
                    let advice =
                        "give a JSON string a line, or read the file as text (`--format text`)";
                    let Texts(texts) =
                        serde_json::from_str(line).map_err(|error| self.invalid(&error, advice))?;
                    texts.iter().for_each(|text| see(text));
                    texts.len()
                }
            };
            self.segments += 1;
            return Ok(Some(count));
        }
    }

    pub(super) fn read_map(&mut self) -> Result<Map> {
        let mut json = Vec::new();
        self.text.read_to_end(&mut json).map_err(|error| unreadable(&self.path, error))?;
        serde_json::from_slice(&json).map_err(|error| {
            self.lines = error.line() as u64;
            self.invalid(
                &error,
                "give one map from ids to strings, or say what this is (`--format`)",
            )
        })
    }

    fn invalid(&self, error: &serde_json::Error, advice: &str) -> Error {
        let (message, column) = (error.to_string(), error.column());
        let fault = message.trim_end_matches(&format!(" at line {} column {column}", error.line()));
        self.malformed(format!("{fault} at column {column}; {advice}"))
    }
}

fn unreadable(path: &Path, source: io::Error) -> Error {
    mlkit_files::Error::Read { path: path.to_owned(), source }.into()
}

/// A JSON string, or a list of at least one.
pub(super) struct Texts(pub(super) Vec<String>);

/// A JSON map in which no id comes twice.
pub(super) struct Map(pub(super) IndexMap<String, Texts>);

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Texts {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, or a list of at least one")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(vec![text.to_owned()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut texts: A) -> Result<Self, A::Error> {
        while let Some(text) = texts.next_element()? {
            self.0.push(text);
        }
        if self.0.is_empty() { Err(de::Error::invalid_length(0, &self)) } else { Ok(self) }
    }
}

impl<'de> Deserialize<'de> for Map {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(IndexMap::new()))
    }
}

impl<'de> Visitor<'de> for Map {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(id) = entries.next_key::<String>()? {
            if self.0.contains_key(&id) {
                return Err(de::Error::custom(format_args!("the id {id:?} comes a second time")));
            }
            self.0.insert(id, entries.next_value()?);
        }
        Ok(self)
    }
}
