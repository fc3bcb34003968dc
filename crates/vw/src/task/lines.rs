//! Models that pick the cheapest of an event's lines.

use itertools::{Itertools, izip};
use mlkit_learner::prediction::{ActionScores, ActionValue, Multiclass};
use mlkit_learner::problem::{ActionChoice, ActionCosts};
use mlkit_learner::{Link, Outcome, Totals};

use super::lists::{tags, write_actions};
use super::{Admitted, Dialect, Made, amend, unsuitable};
use crate::report::{General, Log, end_line, write_fixed, write_whole};
use crate::{Answer, ClassOutput, Label};

/// The cost of each line, or none if no line has one.
fn costs(lines: &[(u32, Option<f32>)]) -> Result<Option<Vec<f32>>, String> {
    let costs = lines.iter().filter_map(|line| line.1).collect_vec();
    if costs.is_empty() || costs.len() == lines.len() {
        return Ok(Some(costs).filter(|costs| !costs.is_empty()));
    }
    Err(format!(
        "only {} of the event's {} lines have a cost; give all one, or none",
        costs.len(),
        lines.len()
    ))
}

/// Writes `shown` on the line of the chosen action, and 0 on the others.
fn write_choice(chosen: u32, shown: u32, joined_tags: &[u8], out: &mut Vec<u8>) {
    for (action, tag) in (0..).zip(tags(joined_tags).skip(1)) {
        write_whole(if action == chosen { shown } else { 0 }, out);
        end_line(tag, out);
    }
}

pub(super) struct Lines {
    output: ClassOutput,
    /// Those of the current event.
    ids: Vec<u32>,
    has_shared_line: bool,
}

impl Lines {
    pub(super) fn new(output: ClassOutput) -> Self {
        Self { output, ids: Vec::new(), has_shared_line: false }
    }

    fn by_id(&self, ranking: &ActionScores) -> impl Iterator<Item = ActionValue> {
        ranking.0.iter().map(|each| ActionValue { action: self.ids[each.action as usize], ..*each })
    }
}

fn in_line_order(ranking: &ActionScores) -> Vec<f32> {
    let mut scores = vec![0.0; ranking.0.len()];
    ranking.0.iter().for_each(|each| scores[each.action as usize] = each.value);
    scores
}

/// The probability that each line is the cheapest.
fn probabilities(ranking: &ActionScores) -> Vec<f32> {
    let mut each = in_line_order(ranking);
    each.iter_mut().for_each(|score| *score = -*score);
    Link::Logistic.apply(&mut each);
    let total: f32 = each.iter().sum();
    each.iter_mut().for_each(|probability| *probability /= total);
    each
}

impl Dialect for Lines {
    type Problem = ActionCosts;

    fn start_example(&mut self, shape: &[u32]) {
        self.has_shared_line = shape == [1];
    }

    fn admit(&mut self, label: &Label, _: &mut Log<'_>) -> Admitted<Self> {
        let Label::Costs(lines) = label else { return unsuitable() };
        self.ids.clear();
        self.ids.extend(lines.iter().map(|line| line.0));
        costs(lines)
    }

    /// With probabilities and a shared line, Vowpal Wabbit's loss is the cost of the line before
    /// the likeliest.
    fn account(&mut self, outcome: &Outcome<'_, ActionCosts>, totals: &mut Totals) -> f64 {
        let is_shifted = self.has_shared_line && self.output == ClassOutput::Probabilities;
        if let (Some(costs), Ok(best), true) =
            (outcome.label, outcome.prediction.best(), is_shifted)
        {
            let before = best.checked_sub(1).map_or(0.0, |line| costs[line as usize]);
            amend(outcome, totals, before - costs[best as usize]);
        }
        0.0
    }

    fn write(&self, Made { prediction, tag, .. }: Made<'_, ActionScores>, out: &mut Vec<u8>) {
        let (first_tag, best) =
            (tags(tag).next().unwrap_or_default(), prediction.best().unwrap_or(0));
        match self.output {
            ClassOutput::Class => write_choice(best, self.ids[best as usize], tag, out),
            ClassOutput::Scores => {
                write_actions(self.by_id(prediction), out);
                end_line(first_tag, out);
            }
            ClassOutput::Probabilities => {
                probabilities(prediction).into_iter().for_each(|probability| {
                    write_fixed(probability, out);
                    end_line(first_tag, out);
                })
            }
        }
        out.push(b'\n');
    }

    fn write_raw(&self, made: Made<'_, ActionScores>, out: &mut Vec<u8>) {
        for (&id, score, tag) in
            izip!(&self.ids, in_line_order(made.prediction), tags(made.tag).skip(1))
        {
            write_whole(id, out);
            out.push(b':');
            General(score).write(out);
            end_line(tag, out);
        }
    }

    fn answer(&self, prediction: &ActionScores) -> Answer {
        match self.output {
            ClassOutput::Class => {
                Answer::Multiclass(self.by_id(prediction).next().unwrap_or_default().action)
            }
            ClassOutput::Scores => Answer::ActionScores(self.by_id(prediction).collect()),
            ClassOutput::Probabilities => Answer::Scalars(probabilities(prediction)),
        }
    }
}

/// A bandit that plays on such events. It gives a line's position, from 1.
pub(super) struct SimulatedLines;

impl Dialect for SimulatedLines {
    type Problem = ActionChoice;

    fn admit(&mut self, label: &Label, _: &mut Log<'_>) -> Admitted<Self> {
        let Label::Costs(lines) = label else { return unsuitable() };
        costs(lines)
    }

    fn write(&self, made: Made<'_, Multiclass>, out: &mut Vec<u8>) {
        write_choice(made.prediction.0, made.prediction.0 + 1, made.tag, out);
    }

    fn answer(&self, prediction: &Multiclass) -> Answer {
        Answer::Multiclass(prediction.0 + 1)
    }
}
