//! Tells a file's format.

use std::path::Path;

use super::source::Texts;
use crate::error::names;

/// How a file holds its texts. In JSON, a list of strings gives a segment several references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `text`: a segment a line.
    Text,
    /// `jsonl`: a JSON string a line.
    JsonLines,
    /// `json`: one JSON map from ids to strings.
    JsonMap,
}

names!(Format, "format", "text" => Text, "jsonl" => JsonLines, "json" => JsonMap);

impl Format {
    /// The JSON format that a file's name stands for, if any.
    pub(super) fn of_name(path: &Path) -> Option<Self> {
        let name = path.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.')?.1 {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "json" => Some(Self::JsonMap),
            _ => None,
        }
    }

    /// What the start of a file looks like. Its last line may be cut, unless it `is_whole`.
    pub(super) fn of_start(start: &[u8], is_whole: bool) -> Self {
        let is_fine = |error: serde_json::Error| error.is_eof() && !is_whole;
        let mut lines =
            start.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        match start.trim_ascii_start() {
            [b'{', ..]
                if serde_json::from_slice::<super::source::Map>(start)
                    .map_or_else(is_fine, |_| true) =>
            {
                Self::JsonMap
            }
            [b'"' | b'[', ..]
                if lines.all(|line| {
                    serde_json::from_slice::<Texts>(line).map_or_else(is_fine, |_| true)
                }) =>
            {
                Self::JsonLines
            }
            _ => Self::Text,
        }
    }
}
