//! Vowpal Wabbit's text format: `[label [importance [base]]] ['tag]|namespace[:scale] features|...`
//!
//! Invariant: no I/O happens here, and a line's result does not depend on any other line.

mod derive;
mod features;
mod head;
mod number;
mod settings;
mod words;

use derive::Deriver;
use features::Line;
use head::Head;
pub use settings::{Affix, PerNamespace, TextSettings};
pub(crate) use words::Word;
use words::Words;

use crate::batch::Place;
use crate::{Batch, Fault, LabelFormat, Notice, NoticeKind, Result};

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
    pub(crate) labels: LabelFormat,
    pub(crate) keeps_names: bool,
}

impl Parser {
    /// A parser of lines with these labels.
    ///
    /// # Errors
    ///
    /// If a setting is out of range.
    pub fn new(settings: TextSettings, labels: LabelFormat) -> Result<Self> {
        settings.check()?;
        Ok(Self { settings, labels, keeps_names: false })
    }

    /// Replaces `batch` by the lines of `text`, the last of which needs no line end. A malformed
    /// line gives a [`Notice`], and no example.
    ///
    /// # Panics
    ///
    /// If the text has 4 GiB or more.
    pub fn parse(&self, text: &[u8], batch: &mut Batch) {
        batch.clear();
        let derives = self.keeps_names || self.settings.derives_features();
        let mut deriver = derives.then(|| Deriver::new(&self.settings, self.keeps_names));
        let (mut label_words, mut line) = Default::default();
        Words::split(text, |mut words| {
            while !words.is_empty() {
                let start = words;
                let notice =
                    self.line(&mut words, (&mut label_words, &mut line), deriver.as_mut(), batch);
                let notice = notice.unwrap_or_else(|fault| {
                    batch.examples.discard_example();
                    words = start.after_line();
                    let column = fault.column - start.position();
                    Some(NoticeKind::Bad(Fault { column, ..fault }))
                });
                if let Some(kind) = notice {
                    batch.notices.push(Notice { line: batch.lines, kind });
                }
                batch.lines += 1;
            }
        });
    }

    /// Reads one line. A fault's column is counted from the start of the whole text.
    #[inline(always)]
    fn line<'a>(
        &self,
        words: &mut Words<'a, '_>,
        (label_words, line): (&mut Vec<Word<'a>>, &mut Line),
        deriver: Option<&mut Deriver<'_>>,
        batch: &mut Batch,
    ) -> Result<Option<NoticeKind>, Fault> {
        let start = words.position();
        let header = match head::read(words, self.labels, label_words)? {
            Head::Blank => return Ok(None),
            Head::Save => return Ok(Some(NoticeKind::Save)),
            Head::Example(header) => header,
        };
        line.read(words, self.settings.hashing)?;
        let (buffer, seen) = (&mut batch.examples.features, &mut batch.namespaces);
        line.namespaces.iter().for_each(|namespace| seen.insert(namespace.byte));
        if let Some(deriver) = deriver {
            deriver.gather(words.text(), line);
            let too_many = |problem| Fault { column: start + 1, problem };
            batch.names.extend(deriver.finish(buffer, seen).map_err(too_many)?);
        } else {
            line.add_to(buffer);
        }
        let column = label_words.first().map_or(0, |word| word.start - start) as u32 + 1;
        batch.places.push(Place { line: batch.lines, column });
        batch.examples.end_example(header);
        Ok(None)
    }
}
