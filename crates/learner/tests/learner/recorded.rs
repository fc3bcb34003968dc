//! Replays the runs that `../vw/record.py` recorded from Vowpal Wabbit.

use mlkit_learner::prediction::{Multiclass, MulticlassProbs, Scalar, Scalars};
use mlkit_learner::problem::{ClassProbabilities, ClassScores, Classification, Regression};
use mlkit_learner::{
    AnyStack, Block, Consumer, Hashing, Header, LayerSettings, Problem, Registry, Report, Session,
    StackSettings, Tally,
};
use rstest::rstest;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const TOLERANCE: f32 = 1e-4;

#[derive(Deserialize)]
struct Row {
    importance: f32,
    offset: f32,
    namespaces: Vec<(String, Vec<(String, f32)>)>,
    #[serde(flatten)]
    labels: std::collections::HashMap<String, f32>,
}

#[derive(Deserialize)]
struct Recording {
    flags: String,
    settings: Value,
    reduction: Option<LayerSettings>,
    hashing: Hashing,
    label: String,
    weighted: bool,
    offsets: bool,
    passes: usize,
    average_loss: f32,
    features: u64,
    every: usize,
    predictions: Vec<Vec<f32>>,
}

fn parse_lines<T: DeserializeOwned>(text: &str) -> Vec<T> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Recording {
    fn replay(&self, rows: &[Row]) -> (Vec<Vec<f32>>, Tally) {
        let base = LayerSettings { name: "linear".into(), settings: self.settings.clone() };
        let settings = StackSettings { base, reductions: self.reduction.iter().cloned().collect() };
        let stack = Registry::default().build(&settings).unwrap();
        let class = |label: f32| {
            label as u32 % settings.reductions[0].settings["classes"].as_u64().unwrap() as u32
        };
        if stack.solves::<Regression>() {
            self.run::<Regression>(stack, rows, |label| label, |it: &Scalar| vec![it.value])
        } else if stack.solves::<Classification>() {
            self.run::<Classification>(stack, rows, class, |it: &Multiclass| {
                vec![it.0 as f32 + 1.0]
            })
        } else if stack.solves::<ClassScores>() {
            self.run::<ClassScores>(stack, rows, class, |it: &Scalars| it.scores.clone())
        } else {
            let numbers = |it: &MulticlassProbs| it.probabilities.clone();
            self.run::<ClassProbabilities>(stack, rows, class, numbers)
        }
    }

    fn run<P: Problem>(
        &self,
        stack: AnyStack,
        rows: &[Row],
        label: impl Fn(f32) -> P::Label,
        numbers: fn(&P::Prediction) -> Vec<f32>,
    ) -> (Vec<Vec<f32>>, Tally) {
        let mut block = Block::new(self.hashing);
        for row in rows {
            for (name, features) in &row.namespaces {
                let mut namespace = block.features.namespace(name);
                for (name, value) in features {
                    namespace.number(name, *value);
                }
            }
            block.end_example(Header {
                importance: if self.weighted { row.importance } else { 1.0 },
                offset: if self.offsets { row.offset } else { 0.0 },
                ..Header::labelled(label(row.labels[&self.label]))
            });
        }

        let (mut model, mut predictions) = (stack.into_model::<P>().unwrap(), Vec::new());
        let report = Report::with_output(|outcome, _| {
            predictions.push(numbers(outcome.prediction));
            Ok(())
        });
        let mut session = Session::new(&mut model, report).unwrap();
        for _ in 0..self.passes {
            session.consume(&block).unwrap_or_else(|error| panic!("{}: {error}", self.flags));
            session.end_pass();
        }
        let tally = session.finish().seen;
        (predictions.into_iter().skip(self.every - 1).step_by(self.every).collect(), tally)
    }

    /// How the replay differs from the recording, if it does.
    fn difference(&self, rows: &[Row]) -> Option<String> {
        let (predictions, tally) = self.replay(rows);
        let with_loss =
            |predictions: &[Vec<f32>], loss| [predictions.concat(), vec![loss]].concat();
        let got = with_loss(&predictions, tally.average_loss().unwrap() as f32);
        let want = with_loss(&self.predictions, self.average_loss);
        if (got.len(), tally.features) != (want.len(), self.features) {
            return Some(format!(
                "{}: {} features, not {}",
                self.flags, tally.features, self.features
            ));
        }
        let close =
            |at: &usize| (got[*at] - want[*at]).abs() <= TOLERANCE * want[*at].abs().max(1.0);
        let at = (0..want.len()).find(|at| !close(at))?;
        Some(format!("{}: number {at} is {}, not {}", self.flags, got[at], want[at]))
    }
}

#[rstest]
#[case::update_rules_losses_and_penalties(include_str!("../vw/updates.jsonl"))]
#[case::links_clipping_and_initial_weights(include_str!("../vw/scores.jsonl"))]
#[case::hashing_and_crosses(include_str!("../vw/features.jsonl"))]
#[case::binary_and_one_against_all(include_str!("../vw/reductions.jsonl"))]
fn predictions_and_losses_are_vowpal_wabbits(#[case] recordings: &str) {
    let rows = parse_lines(include_str!("../vw/examples.jsonl"));
    let recordings = parse_lines::<Recording>(recordings);
    let differences: Vec<_> = recordings.iter().filter_map(|it| it.difference(&rows)).collect();
    assert!(!recordings.is_empty() && differences.is_empty(), "{}", differences.join("\n"));
}
