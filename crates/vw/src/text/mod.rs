//! Vowpal Wabbit's formats: JSON, and the text `[label] ['tag]|namespace[:scale] features|...`
//!
//! Invariant: no I/O happens here, and an example's result does not depend on any other.

mod derive;
mod event;
mod features;
mod head;
mod json;
mod labels;
mod lines;
mod number;
mod settings;
mod token;
mod words;

use derive::Deriver;
use labels::Labels;
use serde::{Deserialize, Serialize};
pub use settings::{Affix, PerNamespace, TextSettings};

use crate::{Batch, LabelFormat, Result};

/// How the data is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Lines of `label | features`.
    #[default]
    Text,
    /// An object on each line, with any actions under `_multi`.
    Json,
    /// A Decision Service log: an event on each line, with its features under `c`.
    Dsjson,
}

/// Turns bytes into examples.
///
/// ```
/// use mlkit_vw::{Batch, Label, LabelFormat, NoticeKind, Parser, TextSettings};
///
/// let parser = Parser::new(TextSettings::default(), LabelFormat::Simple)?;
/// let mut batch = Batch::default();
/// parser.parse(b"1 2 'first|house rooms:3 city:Oslo\n0 |house rooms:2,5\n", &mut batch);
///
/// let first = batch.examples.iter().next().unwrap().header();
/// assert_eq!((first.label, first.importance), (Some(&Label::Number(1.0)), 2.0));
/// let NoticeKind::Bad(fault) = &batch.notices[0].kind else { panic!() };
/// assert_eq!((batch.notices[0].line, fault.column), (1, 16));
/// # Ok::<(), mlkit_vw::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Parser {
    pub(crate) settings: TextSettings,
    pub(crate) labels: Labels,
    pub(crate) format: Format,
    pub(crate) keeps_names: bool,
}

impl Parser {
    /// A parser of text with these labels.
    ///
    /// # Errors
    ///
    /// If a setting is out of range.
    pub fn new(settings: TextSettings, labels: LabelFormat) -> Result<Self> {
        settings.check(labels)?;
        let labels = Labels::new(labels, &settings.named_labels);
        Ok(Self { settings, labels, format: Format::Text, keeps_names: false })
    }

    /// The same for another format.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Whether the data may be cut only after a blank line.
    pub(crate) fn spans_lines(&self) -> bool {
        self.format == Format::Text && self.labels.format.has_events()
    }

    /// Replaces `batch` by the examples of `text`, the last of which needs no line end. A malformed
    /// line gives a [`Notice`](crate::Notice), and its example is left out.
    ///
    /// # Panics
    ///
    /// If the text has 4 GiB or more.
    pub fn parse(&self, text: &[u8], batch: &mut Batch) {
        batch.clear();
        let derives = self.keeps_names || self.settings.derives_features();
        let deriver = derives.then(|| Deriver::new(&self.settings, self.keeps_names));
        match self.format {
            Format::Text => lines::parse(self, deriver, text, batch),
            Format::Json | Format::Dsjson => json::parse(self, deriver, text, batch),
        }
    }
}
