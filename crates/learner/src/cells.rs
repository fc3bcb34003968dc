//! The memory of a table of weights.

use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

/// Zeroed numbers that the system provides only as they are touched.
pub(crate) struct Cells(MmapMut);

impl Cells {
    pub(crate) fn new(len: usize) -> io::Result<Self> {
        let memory = MmapMut::map_anon(len.saturating_mul(size_of::<f32>()))?;
        // Without huge pages nearly every access misses the TLB. A refusal costs only speed.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self(memory))
    }
}

impl Deref for Cells {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Cells {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

impl Clone for Cells {
    fn clone(&self) -> Self {
        const BLANK_PAGE: [u8; 4096] = [0; 4096];
        let out_of_memory =
            |_| std::alloc::handle_alloc_error(std::alloc::Layout::for_value(&**self));
        let mut copy = Self::new(self.len()).unwrap_or_else(out_of_memory);
        let pages = self.0.chunks(BLANK_PAGE.len()).zip(copy.0.chunks_mut(BLANK_PAGE.len()));
        for (from, to) in pages.filter(|(from, _)| *from != BLANK_PAGE) {
            to.copy_from_slice(from);
        }
        copy
    }
}
