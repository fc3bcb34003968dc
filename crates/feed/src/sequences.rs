//! A corpus that is tokenised already, as one window.

use std::sync::Arc;

use mlkit_collate::Sequences;

use crate::error::require;
use crate::rows::{Label, Rows, RowsBuilder};
use crate::{Format, Result, Settings, Tag, Tally, TooLong};

/// Token ids from `.bin` files, parallel text or memory. Batches are planned over all of them at
/// once, in fairseq's order.
///
/// Mapped files are copied into memory only to append an eos, to cut or split sequences, or to pack
/// them with some skipped.
#[derive(Clone, Debug)]
#[must_use]
pub struct SequenceInput {
    pub(crate) source: Arc<Sequences>,
    pub(crate) target: Option<Arc<Sequences>>,
}

impl SequenceInput {
    /// The sources, or the only side.
    pub fn new(source: impl Into<Arc<Sequences>>) -> Self {
        Self { source: source.into(), target: None }
    }

    /// A target for each source. Default: there are none.
    pub fn target(self, target: impl Into<Arc<Sequences>>) -> Self {
        Self { target: Some(target.into()), ..self }
    }

    pub(crate) fn rows(self, settings: &Settings) -> Result<Rows> {
        let has_field = settings.tags().iter().any(|tag| matches!(tag, Some(Tag::Field { .. })));
        require(!has_field, "only samples of shards have a field to name their language")?;
        self.target.iter().try_for_each(|target| self.source.ensure_aligned(target))?;
        Ok(Rows { source: self.source, target: self.target, labels: Vec::new() })
    }

    pub(crate) fn fitted(self, settings: &Settings) -> Result<(Rows, Tally)> {
        let rows = self.rows(settings)?;
        let (longest, samples) = (settings.longest(), rows.source.len() as u64);
        let too_long = rows.sizes().filter(|size| size.longer() > longest).count() as u64;
        let is_planned_around =
            settings.too_long == TooLong::Skip && !matches!(settings.format, Format::Packed(_));
        if settings.append_eos.is_none() && (too_long == 0 || is_planned_around) {
            return Ok((rows, Tally { samples, too_long, ..Tally::default() }));
        }

        let stores: Vec<_> = [&rows.source].into_iter().chain(&rows.target).collect();
        let mut fitted = RowsBuilder::new(stores.len(), settings);
        fitted.tally.samples = samples;
        for id in 0..rows.source.len() {
            let mut sides: Vec<_> = stores.iter().map(|store| store.at(id).to_vec()).collect();
            let place = || format!("sample {id} (line {})", id + 1);
            fitted.push(&mut sides, Label { id, ..Label::default() }, place)?;
        }
        Ok(fitted.build())
    }
}
