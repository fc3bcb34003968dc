//! Takes the weights of a Vowpal Wabbit 9 model into a linear learner.

use std::fmt;

use bytemuck::pod_read_unaligned;
use itertools::Itertools;
use mlkit_learner::{Linear, LinearState, Slot, UpdateRule};

use super::layout::{CUT_SHORT, Fields, Header, TrainingState};
use crate::report::Counters;
use crate::{Settings, Task, flags};

/// The weights are records, in the order of their slots: the slot's number, then its floats.
pub(super) struct Imported {
    bytes: Vec<u8>,
    records_start: usize,
    number_bytes: usize,
    /// Which accumulators follow each weight.
    stored: UpdateRule,
    label_range: (f32, f32),
    state: Option<TrainingState>,
}

impl Imported {
    /// Reads a file's bytes. A fault is a sentence about the file.
    pub(super) fn new(
        bytes: Vec<u8>,
        is_whole: bool,
    ) -> Result<(Self, Settings, Counters), String> {
        let mut fields = Fields::new(&bytes);
        let Header { label_range, flags } = fields.header()?;
        let mut settings = flags::saved_settings(flags)?;
        let state = fields.training_state()?;
        let counters = state.as_ref().map(|state| state.counters).unwrap_or_default();
        if let Some(state) = &state {
            settings.linear.initial_t = state.initial_t;
        }
        let imported = Self {
            records_start: bytes.len() - fields.rest.len(),
            number_bytes: if settings.linear.bits < 31 { 4 } else { 8 },
            stored: if state.is_some() { settings.linear.rule } else { UpdateRule::PLAIN },
            bytes,
            label_range,
            state,
        };
        imported.check(&settings, is_whole)?;
        Ok((imported, settings, counters))
    }

    pub(super) fn is_predict_only(&self) -> bool {
        self.state.is_none()
    }

    fn records(&self) -> std::slice::ChunksExact<'_, u8> {
        let floats = 1 + usize::from(self.stored.adaptive) + usize::from(self.stored.normalized);
        self.bytes[self.records_start..].chunks_exact(self.number_bytes + 4 * floats)
    }

    fn number(&self, record: &[u8]) -> u64 {
        record[..self.number_bytes].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn check(&self, settings: &Settings, is_whole: bool) -> Result<(), String> {
        let slots = 1_u64.checked_shl(settings.linear.bits).unwrap_or(u64::MAX);
        let numbers = || self.records().map(|record| self.number(record));
        if !self.records().remainder().is_empty() {
            return Err(CUT_SHORT.into());
        } else if !numbers().chain([slots]).is_sorted_by(|earlier, later| earlier < later) {
            return Err("the model's weights are damaged; copy it again".into());
        }

        let width = match settings.task {
            Task::OneAgainstAll { classes, .. } => u64::from(classes).next_power_of_two(),
            _ => 1,
        };
        let rows = numbers().map(|number| number / width).dedup().collect_vec();
        let has_learned = self.state.as_ref().is_none_or(|state| state.counters.seen.loss > 0.0);
        let intercept = settings.linear.intercept.filter(|_| has_learned);
        let intercept = intercept.map(|index| u64::from(index) * width % slots / width);
        let lacks_intercept = rows.last().copied() < intercept;
        if !is_whole && (lacks_intercept || stops_early(&rows, slots / width)) {
            return Err(format!(
                "the model seems cut short, as its weights stop at slot {} of {slots}; copy it \
                 again, or give --whole_model if it is known to be whole",
                numbers().next_back().unwrap_or(0)
            ));
        }
        Ok(())
    }

    pub(super) fn fill(&self, linear: &mut Linear) -> mlkit_learner::Result<()> {
        let width = linear.sub_problems().next_power_of_two() as u64;
        for record in self.records() {
            let number = self.number(record);
            let (index, sub) = ((number / width) as u32, (number % width) as usize);
            // Slots past the last class hold only initial weights.
            if sub >= linear.sub_problems() {
                continue;
            }
            let mut floats = record[self.number_bytes..].chunks_exact(4).map(pod_read_unaligned);
            let mut take =
                |is_stored: bool| is_stored.then(|| floats.next()).flatten().unwrap_or(0.0);
            let (weight, squared_gradients) = (take(true), take(self.stored.adaptive));
            let slot = Slot { weight, squared_gradients, scale: take(self.stored.normalized) };
            linear.set_slot(index, sub, slot)?;
        }

        let (min_score, max_score) = self.label_range;
        let mut state = LinearState { min_score, max_score, ..linear.state().clone() };
        if let Some(saved) = &self.state {
            state.importance = (saved.time - f64::from(saved.initial_t)).max(0.0);
            state.penalties = saved.penalties;
            state.norms.iter_mut().take(1).for_each(|norms| *norms = saved.norms);
        }
        linear.set_state(state)
    }
}

/// Whether rows that are spread as hashes are leave more of the table's end empty than chance
/// could. Numbers for names fill a table otherwise: without gaps, or unevenly.
fn stops_early(rows: &[u64], table: u64) -> bool {
    /// Chance leaves this many mean gaps empty once in `e^20` tables.
    const UNLIKELY: f64 = 20.0;
    const FEWEST_ROWS: usize = 32;

    let Some(&last) = rows.last().filter(|_| rows.len() >= FEWEST_ROWS) else { return false };
    let (count, span) = (rows.len() as f64, (last + 1) as f64);
    let mean_gap = span / count;
    // Kolmogorov's test against an even spread.
    let drift = |(rank, &row): (usize, &u64)| (row as f64 / span - rank as f64 / count).abs();
    let is_even = rows.iter().enumerate().map(drift).fold(0.0, f64::max) < 2.5 / count.sqrt();
    is_even && mean_gap > 1.05 && table as f64 - span > UNLIKELY * mean_gap
}

impl fmt::Debug for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Imported").field("weights", &self.records().len()).finish_non_exhaustive()
    }
}
