//! The shell around the decoder, for one tar of any source.

use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use itertools::Itertools;

use super::{Depth, Reading, links};
use crate::source::{Location, Window};
use crate::tar::Placed;
use crate::{Damage, Decoded, Decoder, Error, Key, Origin, Result};

pub(super) struct TarReader {
    location: Location,
    reading: Reading,
    window: Window,
    decoder: Decoder,
    /// What is left to give once the whole tar has been read.
    rest: Option<std::vec::IntoIter<Placed>>,
}

impl TarReader {
    pub(super) fn open(
        location: &Location,
        origin: &Arc<Origin>,
        reading: &Reading,
        depth: Depth,
        offset: u64,
    ) -> Result<Self> {
        let options = reading.options;
        let mut decoder = Decoder::named(location.shown.clone(), Arc::clone(origin))
            .key_rule(options.key_rule)
            .max_member_size(options.max_member_size)
            .allow_repeated_keys(options.regroup);
        decoder.skims = depth == Depth::Headers;
        decoder.members.offset = offset;
        let window = Window::open(location, offset, &reading.traffic)?;
        let mut reader = Self {
            location: location.clone(),
            reading: reading.clone(),
            window,
            decoder,
            rest: None,
        };
        if options.regroup {
            reader.regroup()?;
        }
        Ok(reader)
    }

    /// Whether reading can start at the offset of any sample.
    pub(super) fn is_seekable(&self) -> bool {
        self.window.is_plain && !self.reading.options.regroup
    }

    #[inline]
    pub(super) fn next(&mut self) -> Result<Option<Placed>> {
        loop {
            if let Some(rest) = &mut self.rest {
                return Ok(rest.next());
            }
            match self.decoder.decode_placed(&mut self.window.bytes) {
                Ok(Decoded::Sample(placed)) => return Ok(Some(placed)),
                Ok(Decoded::Need(size)) => {
                    if !self.window.refill(&mut self.decoder.members, size)? {
                        let last = self.decoder.finish_placed(&self.window.bytes)?;
                        self.rest = Some(Vec::from_iter(last).into_iter());
                    }
                }
                Err(error) if self.can_resolve(&error) => {
                    self.decoder.links = Some(links::resolve(&self.location, &self.reading)?);
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn can_resolve(&self, error: &Error) -> bool {
        matches!(error.damage(), Some(Damage::UnresolvedLink(_)))
            && self.decoder.links.is_none()
            && !self.location.is_pipe()
    }

    /// Reads the whole tar, and merges the pieces of each key into the first.
    fn regroup(&mut self) -> Result<()> {
        let mut samples = IndexMap::<Key, Placed>::new();
        while let Some(piece) = self.next()? {
            match samples.entry(piece.sample.key.clone()) {
                Entry::Vacant(entry) => drop(entry.insert(piece)),
                Entry::Occupied(entry) => {
                    entry.into_mut().sample.fields.extend(piece.sample.fields)
                }
            }
        }
        for Placed { offset, sample } in samples.values() {
            if let Some(name) = sample.fields.iter().map(|field| &field.name).duplicates().next() {
                return Err(Error::Damaged {
                    shard: self.location.shown.clone(),
                    offset: *offset,
                    member: Some(format!("{}.{name}", sample.key)),
                    damage: Damage::DuplicateField(name.to_string()),
                });
            }
        }
        self.rest = Some(samples.into_values().collect_vec().into_iter());
        Ok(())
    }
}
