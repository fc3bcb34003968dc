//! Where each namespace's features go when an example is sorted by namespace.

use std::ops::Range;

use crate::{Features, Result};

/// The bookkeeping of a counting sort, reset in time proportional to the namespaces present.
#[derive(Debug)]
pub(super) struct Groups {
    /// In order of first appearance.
    present: Vec<u8>,
    spans: Box<[Range<usize>; 256]>,
}

impl Groups {
    /// Sets an empty span at the place of each namespace of `features`, those in `first` before
    /// the others. Gives the span of all the others.
    pub(super) fn lay_out(
        &mut self,
        features: &Features<'_>,
        first: &[u8],
    ) -> Result<Range<usize>> {
        for namespace in self.present.drain(..) {
            self.spans[usize::from(namespace)] = 0..0;
        }
        features.try_for_each_part(&mut |namespace, part| {
            let size = &mut self.spans[usize::from(namespace)].end;
            if *size == 0 {
                self.present.push(namespace);
            }
            *size += part.len();
            Ok(())
        })?;

        let mut end = 0;
        let mut place = |in_first| {
            for namespace in self.present.iter().filter(|byte| first.contains(byte) == in_first) {
                let span = &mut self.spans[usize::from(*namespace)];
                end += std::mem::replace(span, end..end).end;
            }
            end
        };
        Ok(place(true)..place(false))
    }

    /// Lengthens a namespace's span, and gives the new part.
    pub(super) fn grow(&mut self, namespace: u8, len: usize) -> Range<usize> {
        let end = &mut self.spans[usize::from(namespace)].end;
        *end += len;
        *end - len..*end
    }

    pub(super) fn present(&self) -> &[u8] {
        &self.present
    }

    #[inline]
    pub(super) fn span(&self, namespace: u8) -> Range<usize> {
        self.spans[usize::from(namespace)].clone()
    }
}

impl Default for Groups {
    fn default() -> Self {
        Self { present: Vec::new(), spans: Box::new([const { 0..0 }; 256]) }
    }
}
