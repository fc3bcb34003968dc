//! Asks the processor to start loading memory that will soon be needed.

#![allow(unsafe_code, reason = "the standard library has no safe prefetch")]

/// Hints that `cells[at]` will be used. A position out of range is harmless.
#[inline(always)]
pub(crate) fn prefetch<T>(cells: &[T], at: usize) {
    let address = cells.as_ptr().wrapping_add(at);
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: every x86-64 processor has SSE, and a prefetch neither faults nor changes
            // memory, whatever its address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
        target_arch = "aarch64" => {
            // SAFETY: `prfm` neither faults nor changes memory or flags, whatever its address.
            unsafe {
                std::arch::asm!(
                    "prfm pldl1keep, [{}]",
                    in(reg) address,
                    options(nostack, readonly, preserves_flags),
                );
            }
        }
        _ => {
            let _ = address;
        }
    }
}

/// For a walk through `items` that has come to `part`: asks for as many items a little further on.
#[inline(always)]
pub(crate) fn prefetch_ahead<T>(items: &[T], part: std::ops::Range<usize>) {
    const AHEAD: usize = 1024;
    const LINE: usize = 64;

    let (ahead, step) = (AHEAD / size_of::<T>(), (LINE / size_of::<T>()).max(1));
    let mut at = part.start;
    while at < part.end.min(part.start + ahead) {
        prefetch(items, at + ahead);
        at += step;
    }
}
