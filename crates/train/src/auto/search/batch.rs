//! Chooses the penalties and the pairs of a batch-solved model.
//!
//! The model grows from simple to rich: straight lines and categories, then bins, then rounds of
//! pairs. The training rows suggest each penalty and each pair, and the held-back rows have a veto.

use arrow_array::RecordBatch;
use itertools::Itertools;
use mlkit_learner::batch::{Solver, Term};
use mlkit_pipeline::steps::Moments;
use mlkit_pipeline::{Accept, Data, TransformerChain};

use crate::Result;
use crate::auto::holdout::Parts;
use crate::auto::learning::{Choice, Setup};
use crate::auto::recipe::{PAIRS, Solving, with_pairs};
use crate::auto::{in_memory, with_column};
use crate::pairs::{Axis, Candidates, Pairs, Residuals};
use crate::step::{Labelled, Which, terms_of};

/// With fewer rows, those held back would tell less than they cost.
const ROWS_TO_HOLD_BACK: usize = 200;
/// The steps of the solver after each change to the model.
const STEPS: usize = 16;
/// How many pairs each round adds.
const ROUNDS: [usize; 4] = [4, 8, 16, 24];
/// Only this many columns, those that matter most alone, are tried in pairs.
const MOST_AXES: usize = 48;
/// The factor between the penalties that are tried, and how many steps they may go.
const PENALTY_STEP: f64 = 3.0;
const MOST_PENALTY_STEPS: usize = 5;

pub(super) fn choose(setup: &Setup, rows: &Data) -> Result<Choice> {
    let parts =
        if rows.count()? < ROWS_TO_HOLD_BACK { None } else { setup.splitter.for_choosing(rows)? };
    let Some(Parts { train, test }) = parts else {
        let encoding = setup.recipe.encoding(Solving::Batch).fit(rows)?;
        let solver = solve_singles(setup, &setup.labelled(&encoding, rows)?)?;
        return Ok(choice(&solver, 1.0, Pairs::new(PAIRS)));
    };
    let (train_data, test) = (in_memory(&train, rows), in_memory(&test, rows));
    let encoding = setup.recipe.encoding(Solving::Batch).fit(&train_data)?;
    let search = Search { setup, encoding, train: train_data, test };

    let mut best = search.trial(Pairs::new(PAIRS), |rows| solve_singles(setup, rows))?;
    let mut candidates = candidates(setup, &train, &best)?;
    for count in ROUNDS {
        let mut pairs = best.pairs.clone();
        if !candidates.take_best(count, &residuals(&best.solver, &best.train)?, &mut pairs) {
            break;
        }
        let trial = search.trial(pairs, |rows| {
            let known = best.solver.terms();
            let added =
                terms_of(rows).into_iter().skip(known.len()).map(|(term, _)| term).collect_vec();
            let mut solver = best.solver.with_terms([known, added].concat())?;
            solver.adapt(&rows.in_order(Which::All), STEPS)?;
            Ok(solver)
        })?;
        let (gain, error) = usual_gain(&best.losses, &trial.losses);
        if gain > error / 2.0 {
            best = trial;
        }
        // The next round has less promising pairs, so this one must have been a clear gain.
        if gain < 1.5 * error {
            break;
        }
    }
    let (solver, penalty) = best.with_best_penalty()?;
    Ok(choice(&solver, penalty, best.pairs))
}

fn choice(solver: &Solver, penalty: f64, pairs: Pairs) -> Choice {
    Choice::Batch {
        variances: solver.terms().into_iter().map(|term| term.variances).collect(),
        penalty,
        pairs,
    }
}

/// Solves for the columns one by one. Bins come second, so that they get only what lines cannot fit.
fn solve_singles(setup: &Setup, rows: &Labelled) -> Result<Solver> {
    let (terms, rows) = (terms_of(rows), rows.in_order(Which::All));
    let without_bins = terms.iter().cloned().map(|(mut term, is_nested)| {
        if is_nested {
            term.variances = vec![0.0];
        }
        term
    });
    let mut solver = Solver::new(setup.target.objective(), without_bins.collect())?;
    solver.adapt(&rows, STEPS)?;
    if terms.iter().any(|&(_, is_nested)| is_nested) {
        let all = terms
            .into_iter()
            .zip(solver.terms())
            .map(|((term, is_nested), solved)| if is_nested { term } else { solved });
        solver = solver.with_terms(all.collect())?;
        solver.adapt(&rows, STEPS + STEPS / 2)?;
    }
    Ok(solver)
}

struct Search<'a> {
    setup: &'a Setup,
    encoding: TransformerChain,
    train: Data,
    test: Data,
}

/// A solved model, with its loss on each held-back row.
struct Trial {
    pairs: Pairs,
    train: Labelled,
    test: Labelled,
    solver: Solver,
    losses: Vec<f64>,
}

impl Search<'_> {
    fn trial(
        &self,
        pairs: Pairs,
        solve: impl FnOnce(&Labelled) -> Result<Solver>,
    ) -> Result<Trial> {
        let encoding = with_pairs(&self.encoding, &pairs, &self.train)?;
        let (train, test) = (
            self.setup.labelled(&encoding, &self.train)?,
            self.setup.labelled(&encoding, &self.test)?,
        );
        let solver = solve(&train)?;
        let losses = losses(&solver, &test)?;
        Ok(Trial { pairs, losses, train, test, solver })
    }
}

impl Trial {
    /// Makes all penalties stronger, or else weaker, for as long as the held-back rows clearly gain.
    fn with_best_penalty(&self) -> Result<(Solver, f64)> {
        let (mut solver, mut best_losses, mut penalty) =
            (self.solver.clone(), self.losses.clone(), 1.0);
        for step in [PENALTY_STEP, PENALTY_STEP.recip()] {
            for _ in 0..MOST_PENALTY_STEPS {
                let scaled = |mut term: Term| {
                    term.variances.iter_mut().for_each(|variance| *variance /= step);
                    term
                };
                let mut other =
                    solver.with_terms(solver.terms().into_iter().map(scaled).collect())?;
                other.solve(&self.train.in_order(Which::All), STEPS / 2)?;
                let losses = losses(&other, &self.test)?;
                let (gain, error) = gain(&best_losses, &losses);
                // A few rows may well lack the rare ones that a stronger penalty would hurt.
                let doubt = if step > 1.0 { 1.0 + 80.0 / losses.len() as f64 } else { 1.0 };
                if gain <= doubt * error {
                    break;
                }
                (solver, best_losses, penalty) = (other, losses, penalty * step);
            }
            if penalty != 1.0 {
                break;
            }
        }
        Ok((solver, penalty))
    }
}

/// By how much the losses fall on average, and the standard error of that.
fn gain(before: &[f64], after: &[f64]) -> (f64, f64) {
    mean_and_error(before.iter().zip(after).map(|(before, after)| before - after))
}

/// As [`gain`], but the few rows whose loss changes most count only as much as the next ones. One wild
/// label would otherwise decide alone. A loss that is clear even with those rows still stands.
fn usual_gain(before: &[f64], after: &[f64]) -> (f64, f64) {
    let plain @ (mean, error) = gain(before, after);
    let changes = || before.iter().zip(after).map(|(before, after)| before - after);
    let limit = changes().map(f64::abs).k_largest_by(1 + before.len() / 500, f64::total_cmp).last();
    let Some(limit) = limit.filter(|_| mean > -1.5 * error) else { return plain };
    mean_and_error(changes().map(|change| change.clamp(-limit, limit)))
}

fn mean_and_error(gains: impl ExactSizeIterator<Item = f64>) -> (f64, f64) {
    let (count, gains) = (gains.len() as f64, gains.collect::<Moments>());
    (gains.mean(), gains.deviation() / count.sqrt())
}

/// Calls `visit` with each row's importance and loss, and the loss's gradient and curvature.
fn differentiate(
    solver: &Solver,
    rows: &Labelled,
    mut visit: impl FnMut(f64, f64, &[f64], &[f64]),
) -> Result<()> {
    let objective = rows.target.objective();
    let (mut scores, mut curvature) =
        (vec![0.0; objective.outputs()], vec![0.0; objective.outputs()]);
    rows.in_order(Which::All).try_for_each_block(|block| {
        for row in block {
            solver.score(row.indices, row.values, &mut scores);
            let loss = objective.differentiate(row.label, &mut scores, &mut curvature);
            visit(row.importance.into(), loss, &scores, &curvature);
        }
        Ok(())
    })
}

fn losses(solver: &Solver, rows: &Labelled) -> Result<Vec<f64>> {
    let mut losses = Vec::new();
    differentiate(solver, rows, |importance, loss, _, _| losses.push(importance * loss))?;
    Ok(losses)
}

fn residuals(solver: &Solver, rows: &Labelled) -> Result<Residuals> {
    let mut cells = Vec::new();
    differentiate(solver, rows, |importance, _, gradient, curvature| {
        cells.extend(
            gradient
                .iter()
                .zip(curvature)
                .map(|(g, h)| [g, h].map(|item| (item * importance) as f32)),
        );
    })?;
    Ok(Residuals { outputs: rows.target.objective().outputs(), cells })
}

fn candidates(setup: &Setup, train: &RecordBatch, singles: &Trial) -> Result<Candidates> {
    let mut labels = Vec::new();
    singles.train.in_order(Which::All).try_for_each_block(|block| {
        labels.extend(block.iter().map(|row| row.label));
        Ok(())
    })?;
    let numbers = setup.recipe.numbers.iter().map(|name| (name, Accept::Numeric));
    let mut columns = numbers
        .chain(setup.recipe.categories.iter().map(|(name, _)| (name, Accept::Category)))
        .collect_vec();
    if columns.len() > MOST_AXES {
        let reach = reach(singles);
        columns.sort_by(|a, b| {
            reach
                .get(b.0.as_str())
                .unwrap_or(&0.0)
                .total_cmp(reach.get(a.0.as_str()).unwrap_or(&0.0))
        });
        columns.truncate(MOST_AXES);
    }

    let axes = columns.into_iter().map(|(name, accept)| {
        with_column(train, name, accept, |rows| {
            let axis = match accept {
                Accept::Category => Axis::of_categories(name, rows.column(0), &labels),
                _ => Axis::of_numbers(name, rows.column(0)),
            };
            let places = rows.column(0).map(|value| axis.place(value)).collect();
            (axis, places)
        })
    });
    Ok(Candidates::new(axes.try_collect()?))
}

/// For each column, how far its weights stray from their mean: a rough measure of how it matters.
fn reach(singles: &Trial) -> foldhash::HashMap<&str, f64> {
    let outputs = singles.train.target.objective().outputs();
    let (mut reach, mut next, mut scores, mut empty) =
        (foldhash::HashMap::default(), 0, vec![0.0; outputs], vec![0.0; outputs]);
    singles.solver.score(&[], &[], &mut empty);
    for part in &singles.train.features.parts {
        let mut weights = vec![Moments::default(); outputs];
        for index in (next..).take(part.size) {
            singles.solver.score(&[index], &[1.0], &mut scores);
            weights
                .iter_mut()
                .zip(scores.iter().zip(&empty))
                .for_each(|(weights, (score, empty))| weights.add(score - empty));
        }
        let stray = |weights: &Moments| {
            if part.size == 1 { weights.mean().abs() } else { weights.deviation() }
        };
        *reach.entry(part.column.as_str()).or_default() += weights.iter().map(stray).sum::<f64>();
        next += part.size as u32;
    }
    reach
}
