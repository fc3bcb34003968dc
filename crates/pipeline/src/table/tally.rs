//! Counts the bad rows of a scan, whose tasks finish in any order.

use std::sync::Mutex;

use super::input::lock;
use super::{BadRow, Input};

/// The rows that a scan skipped or marked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BadRowCount {
    /// How many there were.
    pub count: u64,
    /// The earliest of them.
    pub first: Option<BadRow>,
}

/// Hands its count to the input once every task of the scan has reported.
pub(super) struct Tally {
    input: Input,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    found: BadRowCount,
    task_of_first: Option<usize>,
    reported: usize,
    tasks: Option<usize>,
}

impl Tally {
    pub(super) fn new(input: &Input) -> Self {
        Self { input: input.clone(), state: Mutex::default() }
    }

    pub(super) fn report(&self, task: usize, found: BadRowCount) {
        self.update(|state| {
            state.reported += 1;
            state.found.count += found.count;
            if found.first.is_some() && state.task_of_first.is_none_or(|other| task < other) {
                (state.found.first, state.task_of_first) = (found.first, Some(task));
            }
        });
    }

    /// Says how many tasks the scan has had.
    pub(super) fn close(&self, tasks: usize) {
        self.update(|state| state.tasks = Some(tasks));
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        if state.tasks == Some(state.reported) {
            self.input.set_bad_rows(state.found.clone());
        }
    }
}
