//! The progress table and the closing summary.

use mlkit_learner::{Tally, Totals};
use serde::{Deserialize, Serialize};

use super::Log;
use crate::Summary;

/// When the progress table gets its next row, by the importance seen so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interval {
    /// When that has grown by so much.
    Add(f64),
    /// When that has grown by this factor. The default is 2.
    Multiply(f64),
}

impl Default for Interval {
    fn default() -> Self {
        Self::Multiply(2.0)
    }
}

/// The account that a model carries, from which a later run may count on.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Counters {
    pub(crate) seen: Tally,
    pub(crate) label_sum: f64,
    pub(crate) passes: u64,
    /// The importance at which the table's next row is due.
    pub(crate) next_row: f64,
}

pub(crate) struct Progress {
    pub(crate) counters: Counters,
    interval: Interval,
    /// The examples that earlier passes held out.
    held_out_before: Tally,
    /// The two accounts at the last row.
    last_row: Totals,
}

impl Progress {
    pub(crate) const HEADER: &str = "\
        average  since         example        example        current        current  current\n\
        loss     last          counter         weight          label        predict features";

    pub(crate) fn new(interval: Interval, mut counters: Counters) -> Self {
        let first_row = if let Interval::Add(step) = interval { step } else { 1.0 };
        counters.next_row = counters.next_row.max(first_row);
        let last_row = Totals { seen: counters.seen, ..Totals::default() };
        Self { counters, interval, held_out_before: Tally::default(), last_row }
    }

    #[inline]
    pub(crate) fn is_due(&self, totals: &Totals) -> bool {
        totals.seen.importance >= self.counters.next_row
    }

    /// The row of the latest example, with the loss on held-out examples if `validates`.
    pub(crate) fn row(
        &mut self,
        totals: &Totals,
        validates: bool,
        (label, prediction, features): (&str, &str, usize),
    ) -> String {
        let (seen, held_out) = (totals.seen, add(self.held_out_before, totals.held_out, 1.0));
        let last = self.last_row;
        self.last_row = Totals { seen, held_out: if validates { held_out } else { last.held_out } };
        self.counters.next_row = match self.interval {
            Interval::Add(step) => seen.importance + step,
            Interval::Multiply(factor) => seen.importance * factor,
        };
        let (now, then, none, mark) = match validates {
            true => (held_out, last.held_out, "unknown", " h"),
            false => (seen, last.seen, "n.a.", ""),
        };
        let [average, since] = [now, add(now, then, -1.0)]
            .map(|tally| tally.average_loss().map_or(none.to_owned(), |loss| format!("{loss:.6}")));
        let (examples, importance) = (seen.examples, format!("{:.1}", seen.importance));
        format!(
            "{average:<8.8} {since:<8.8} {examples:>12} {importance:>14.14} {label:>14.14} \
             {prediction:>14.14} {features:>8}{mark}"
        )
    }

    pub(crate) fn end_pass(&mut self, held_out: Tally) {
        self.held_out_before = add(self.held_out_before, held_out, 1.0);
        self.counters.passes += 1;
    }

    /// Says the closing summary, with a task's `own` lines in it.
    pub(crate) fn close(&self, summary: &Summary, own: &[String], log: &mut Log<'_>) {
        let Counters { seen, label_sum, passes, .. } = self.counters;
        log.say("\nfinished run");
        if passes > 1 {
            log.say(format_args!("number of examples per pass = {}", seen.examples / passes));
            log.say(format_args!("passes used = {passes}"));
        } else {
            log.say(format_args!("number of examples = {}", seen.examples));
        }
        log.say(format_args!("weighted example sum = {:.6}", seen.importance));
        log.say(format_args!("weighted label sum = {label_sum:.6}"));
        log.say(match (summary.average_loss, summary.held_out) {
            (Some(loss), None) => format!("average loss = {loss:.6}"),
            (Some(loss), Some(_)) => format!("average loss = {loss:.6} h"),
            (None, None) => "average loss = n.a.".to_owned(),
            (None, Some(_)) => "average loss = undefined (no holdout)".to_owned(),
        });
        own.iter().for_each(|line| log.say(line));
        log.say(format_args!("total feature number = {}", seen.features));
        if let Some(examples) = summary.held_out {
            log.say(format_args!("holdout examples = {examples}"));
        }
    }
}

/// The loss and its importance in `tally`, plus `factor` times those in `other`.
fn add(tally: Tally, other: Tally, factor: f64) -> Tally {
    Tally {
        loss: tally.loss + factor * other.loss,
        labelled_importance: tally.labelled_importance + factor * other.labelled_importance,
        ..tally
    }
}
