//! The one file format of every mlkit model. `docs/formats.md` gives the byte layout.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, OutputFile, Result};

/// The version of the layout that this build writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

/// The high bit and the line ends show up a transfer in text mode, as in PNG.
const MAGIC: &[u8; 8] = b"\x89MLKIT\r\n";

/// What a [`Container`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelKind {
    /// A model that was trained from a table, with its chain and its summary.
    Table,
    /// A fitted chain of transformers, with or without a loader.
    Chain,
    /// A stack of reductions and its weights.
    Learner,
    /// A stack with the options by which it reads Vowpal Wabbit's formats.
    Vw,
}

impl ModelKind {
    pub(crate) fn opened_by(self) -> &'static str {
        match self {
            Self::Table => "`mlkit predict`, `mlkit eval` or `mlkit::train`",
            Self::Chain => "`mlkit::pipeline`",
            Self::Learner => "`mlkit::learner`",
            Self::Vw => "`mlkit vw -i` or `mlkit::vw`",
        }
    }
}

impl fmt::Display for ModelKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Table => "a table model",
            Self::Chain => "a pipeline chain",
            Self::Learner => "a learner stack",
            Self::Vw => "a model of Vowpal Wabbit's text format",
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Contents {
    kind: ModelKind,
    sections: Vec<(String, usize)>,
}

/// Named sections of bytes, stored with a version and a checksum.
#[derive(Clone)]
pub struct Container {
    kind: ModelKind,
    origin: String,
    sections: Vec<(String, Vec<u8>)>,
}

impl Container {
    /// Starts a model with no sections.
    pub fn new(kind: ModelKind) -> Self {
        Self { kind, origin: "model".to_owned(), sections: Vec::new() }
    }

    /// What the container holds.
    pub fn kind(&self) -> ModelKind {
        self.kind
    }

    /// The same sections as a model of another kind.
    #[must_use]
    pub fn with_kind(self, kind: ModelKind) -> Self {
        Self { kind, ..self }
    }

    /// The name and bytes of every section, in the order of insertion.
    pub fn sections(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.sections.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }

    /// Adds a section, in place of any of that name.
    pub fn insert(&mut self, name: &str, bytes: Vec<u8>) {
        self.sections.retain(|(other, _)| other != name);
        self.sections.push((name.to_owned(), bytes));
    }

    /// Adds a section that holds `value` as JSON.
    ///
    /// # Errors
    ///
    /// If `value` has no JSON form.
    pub fn insert_json(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.insert(name, encode(name, value)?);
        Ok(())
    }

    /// The bytes of a section.
    ///
    /// # Errors
    ///
    /// If there is no such section.
    pub fn get(&self, name: &str) -> Result<&[u8]> {
        self.sections()
            .find_map(|(other, bytes)| (other == name).then_some(bytes))
            .ok_or_else(|| self.damaged(format_args!("it has no section `{name}`")))
    }

    /// The value of a section that holds JSON.
    ///
    /// # Errors
    ///
    /// If there is no such section, or it holds no `T`.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(self.get(name)?)
            .map_err(|error| self.damaged(format_args!("section `{name}`: {error}")))
    }

    /// The error for a section whose content makes no sense, naming the file.
    pub fn damaged(&self, fault: impl fmt::Display) -> Error {
        Error::Damaged { origin: self.origin.clone(), fault: fault.to_string() }
    }

    /// Passes the container on if it is of the `wanted` kind.
    ///
    /// # Errors
    ///
    /// If it is of another kind; the error says what opens that kind.
    pub fn expect(self, wanted: ModelKind) -> Result<Self> {
        if self.kind == wanted {
            return Ok(self);
        }
        Err(Error::WrongKind { origin: self.origin, found: self.kind, wanted })
    }

    /// Replaces the file at `path`, whole or not at all.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut file = OutputFile::create(path)?;
        self.write_to(BufWriter::new(&mut file))
            .map_err(|source| Error::Write { path: path.to_owned(), source })?;
        file.commit()
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).expect("writing to memory cannot fail");
        bytes
    }

    /// Writes the bytes that [`save`](Self::save) writes, and flushes.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        let sections =
            self.sections().map(|(name, bytes)| (name.to_owned(), bytes.len())).collect();
        let contents = serde_json::to_vec(&Contents { kind: self.kind, sections })?;
        let (version, length) =
            (FORMAT_VERSION.to_le_bytes(), (contents.len() as u64).to_le_bytes());
        let head: [&[u8]; 4] = [MAGIC, &version, &length, &contents];

        let mut checksum = crc32fast::Hasher::new();
        for part in head.into_iter().chain(self.sections().map(|(_, bytes)| bytes)) {
            checksum.update(part);
            out.write_all(part)?;
        }
        out.write_all(&checksum.finalize().to_le_bytes())?;
        out.flush()
    }

    /// Reads and verifies the model at `path`.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is no model, is damaged, or comes from a newer mlkit.
    pub fn open(path: &Path) -> Result<Self> {
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
            // A data file given by mistake may be larger than memory.
            if bytes == MAGIC {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = read().map_err(|source| Error::Read { path: path.to_owned(), source })?;
        Self::from_bytes(&bytes, &path.display().to_string())
    }

    /// Whether a file that starts with these bytes is a model.
    pub fn has_signature(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// Verifies a model in memory. `origin` names it in errors.
    ///
    /// # Errors
    ///
    /// If the bytes are no model, are damaged, or come from a newer mlkit.
    pub fn from_bytes(bytes: &[u8], origin: &str) -> Result<Self> {
        let damaged = |fault: &str| Error::Damaged { origin: origin.into(), fault: fault.into() };
        let cut_short = || damaged(&format!("it is cut short at byte {}", bytes.len()));

        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            let is_start_of_model = MAGIC.starts_with(bytes);
            return Err(if is_start_of_model {
                cut_short()
            } else {
                Error::NotAModel { origin: origin.into() }
            });
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(*version);
        if version > FORMAT_VERSION {
            return Err(Error::Newer { origin: origin.into(), version });
        }
        let (length, mut rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let length = usize::try_from(u64::from_le_bytes(*length)).map_err(|_| cut_short())?;
        let contents = rest.split_off(..length).ok_or_else(cut_short)?;
        let Contents { kind, sections } = serde_json::from_slice(contents)
            .map_err(|error| damaged(&format!("its table of contents is unreadable: {error}")))?;

        let sections = sections
            .into_iter()
            .map(|(name, length)| {
                Ok((name, rest.split_off(..length).ok_or_else(cut_short)?.to_vec()))
            })
            .collect::<Result<_>>()?;
        if rest.len() < size_of::<u32>() {
            return Err(cut_short());
        }
        if rest != crc32fast::hash(&bytes[..bytes.len() - rest.len()]).to_le_bytes() {
            return Err(damaged("its checksum does not match"));
        }
        Ok(Self { kind, origin: origin.into(), sections })
    }
}

fn encode(section: &str, value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(|source| Error::Encode { section: section.into(), source })
}

impl fmt::Debug for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<_> = self.sections().map(|(name, bytes)| (name, bytes.len())).collect();
        f.debug_struct("Container").field("kind", &self.kind).field("sections", &sizes).finish()
    }
}
