//! The batches of one reader, collated ahead.

use std::iter::{self, FusedIterator};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::vec;

use crossbeam_channel::{Sender, bounded};
use mlkit_files::{ParallelMap, parallel_map};

use crate::collating::collate;
use crate::deal::{Dealer, Progress};
use crate::feed::Run;
use crate::{Arrays, Batch, Result, State, Tally};

/// Small batches cross between threads several at a time, up to about so many tokens.
const GROUP_TOKENS: usize = 1 << 15;
/// The most batches that wait to be reused.
const SPARE_BATCHES: usize = 64;

type Step<T> = Result<(Option<T>, Progress)>;

/// What a worker makes of a batch, and the arrays if they are free again.
pub(crate) type Finish<T> = fn(Batch) -> (T, Option<Arrays>);

/// The batches of one reader. It ends after an error, and its state is then still that after the
/// last batch. Dropping it stops and joins its threads.
#[derive(Debug)]
pub struct Batches<T: 'static = Batch> {
    groups: Option<ParallelMap<Vec<Step<T>>>>,
    group: vec::IntoIter<Step<T>>,
    progress: Progress,
    spare: Sender<Arrays>,
    is_stopped: Arc<AtomicBool>,
}

impl<T> Batches<T> {
    pub(crate) fn start(mut dealer: Dealer, progress: Progress, run: Run, finish: Finish<T>) -> Self
    where
        T: Send,
    {
        let Run { settings, threads, is_stopped, .. } = run;
        let size = settings.limits.max_tokens.map_or(1, |most| (GROUP_TOKENS / most).clamp(1, 16));
        let groups = iter::from_fn(move || {
            Some(dealer.by_ref().take(size).collect::<Vec<_>>()).filter(|group| !group.is_empty())
        });
        let (spare, used) = bounded(SPARE_BATCHES);
        let groups = parallel_map(groups, threads, move |group| {
            let mut free = None;
            let step = |dealt: <Dealer as Iterator>::Item| {
                let (hand, progress) = dealt?;
                let Some(hand) = hand else { return Ok((None, progress)) };
                let arrays = free.take().or_else(|| used.try_recv().ok());
                let result;
                (result, free) = finish(collate(&hand, &settings, arrays)?);
                Ok((Some(result), progress))
            };
            group.into_iter().map(step).collect()
        });
        Self { groups: Some(groups), group: Vec::new().into_iter(), progress, spare, is_stopped }
    }

    /// The place after the last batch given, for [`Feed::resume`](crate::Feed::resume).
    #[doc(alias = "state_dict")]
    pub fn state(&self) -> State {
        self.progress.state.clone()
    }

    /// What has been left out or changed. It is complete once the batches have ended.
    pub fn tally(&self) -> Tally {
        let Progress { state, tally, dropped } = &self.progress;
        Tally { repeated: state.repeated, dropped: *dropped, ..Tally::clone(tally) }
    }

    /// Hands a batch back, so that a later one can reuse its memory.
    pub fn recycle(&self, batch: Batch) {
        // With enough spare ones, it is simply freed.
        let _ = self.spare.try_send(batch.arrays);
    }

    fn stop(&mut self) {
        self.is_stopped.store(true, Relaxed);
        (self.groups, self.group) = Default::default();
    }
}

impl<T> Iterator for Batches<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            match self.group.next() {
                Some(Ok((batch, progress))) => {
                    self.progress = progress;
                    return batch.map(Ok);
                }
                Some(Err(error)) => {
                    self.stop();
                    return Some(Err(error));
                }
                None => self.group = self.groups.as_mut()?.next()?.into_iter(),
            }
        }
    }
}

impl<T> FusedIterator for Batches<T> {}

impl<T> Drop for Batches<T> {
    fn drop(&mut self) {
        self.stop();
    }
}
