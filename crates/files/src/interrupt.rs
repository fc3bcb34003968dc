//! Stops long work part of the way through, as Ctrl-C in an interpreter asks.
//!
//! Stopping unwinds, so no loop needs an error for it, and drafts of files are removed as usual.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How often the caller is asked whether to stop.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

/// What a thread knows of the work that it is part of.
#[derive(Clone)]
struct Watch {
    is_stopped: Arc<AtomicBool>,
    /// Only the thread that started the work asks.
    poll: Option<(fn() -> bool, Instant)>,
}

struct Interrupted;

/// Runs `work`, or gives `None` soon after `should_stop` has said so.
///
/// `should_stop` is called on this thread about every 50 ms, while the work reads or waits for blocks.
/// Whatever stopped work was changing, such as an iterator, may have lost data and must be dropped.
///
/// ```
/// use mlkit_files::{interruptible, parallel_map};
///
/// assert_eq!(interruptible(|| true, || parallel_map(0_u64.., 2, |n| n).max()), None);
/// assert_eq!(interruptible(|| false, || parallel_map(0..9, 2, |n| n).count()), Some(9));
/// ```
pub fn interruptible<T>(should_stop: fn() -> bool, work: impl FnOnce() -> T) -> Option<T> {
    let watch = Watch { is_stopped: Arc::default(), poll: Some((should_stop, Instant::now())) };
    let outer = WATCH.replace(Some(watch));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    WATCH.set(outer);
    match outcome {
        Ok(value) => Some(value),
        Err(payload) if payload.is::<Interrupted>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

/// Ends [`interruptible`] work here if it is to stop. [`parallel_map`](crate::parallel_map) calls this
/// for each item, and a long loop without one should too.
pub fn stop_if_interrupted() {
    // Asked outside the borrow, as the answer may run other interruptible work.
    let asked = WATCH.with_borrow_mut(|watch| watch.as_mut()?.due()).is_some_and(|ask| ask());
    let is_stopped = WATCH.with_borrow(|watch| watch.as_ref().is_some_and(|it| it.note(asked)));
    if is_stopped && !std::thread::panicking() {
        resume_unwind(Box::new(Interrupted));
    }
}

/// Wraps work for a new thread, so that it stops when this thread's does.
pub fn sharing_interrupts<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let watch = WATCH.with_borrow(Clone::clone).map(|watch| Watch { poll: None, ..watch });
    move || {
        WATCH.set(watch);
        work()
    }
}

impl Watch {
    fn due(&mut self) -> Option<fn() -> bool> {
        let (ask, last) = self.poll.as_mut().filter(|(_, last)| last.elapsed() >= POLL_INTERVAL)?;
        *last = Instant::now();
        Some(*ask)
    }

    /// Takes in an answer, and gives whether the work is to stop.
    fn note(&self, must_stop: bool) -> bool {
        if must_stop {
            self.is_stopped.store(true, Ordering::Relaxed);
        }
        self.is_stopped.load(Ordering::Relaxed)
    }
}
