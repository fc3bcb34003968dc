//! A recommender that explores, learns and logs, and then judges a second policy by that log.

use mlkit_learner::bandit::{CostEstimator, EpsilonGreedy, Feedback, Softmax};
use mlkit_learner::off_policy::{CostModel, Estimates, Evaluation};
use mlkit_learner::{
    Crosses, FeatureBuffer, Learner, Linear, LinearSettings, Model, MultiExample, Random, Result,
    Stacked,
};

const TOPICS: [&str; 4] = ["sport", "food", "travel", "music"];
const READERS: [&str; 3] = ["runner", "cook", "pilot"];
const VISITS: usize = 20_000;

/// The world, which no policy sees: each reader has a favourite topic.
fn chance_of_click(reader: usize, topic: u32) -> f32 {
    if reader == topic as usize { 0.6 } else { 0.1 }
}

/// A line for each name.
fn features(namespace: &str, names: &[&str]) -> FeatureBuffer {
    let mut buffer = FeatureBuffer::default();
    for name in names {
        buffer.namespace(namespace).word(name);
        buffer.end_line();
    }
    buffer
}

fn ranking() -> Result<Stacked<CostEstimator>> {
    let settings = LinearSettings { crosses: Crosses::new(["rt"]), ..LinearSettings::default() };
    Linear::new(settings)?.then(CostEstimator::default())
}

/// Gives what the log says of the second policy, and its true cost.
fn run() -> Result<(Estimates, f64)> {
    let (readers, topics) = (features("reader", &READERS), features("topic", &TOPICS));
    let visit =
        |reader| MultiExample::new(readers.lines().get(reader).unwrap_or_default(), topics.lines());

    let mut live = Model::new(ranking()?.then(EpsilonGreedy::new(0.4))?);
    let (mut log, mut world) = (Vec::<(usize, Feedback)>::new(), Random::new(1));
    for reader in (0..READERS.len()).cycle().take(VISITS) {
        let choice = live.choose(&visit(reader))?;
        let clicked = world.uniform() < chance_of_click(reader, choice.action);
        let feedback = choice.with_reward(f32::from(clicked));
        live.learn(&visit(reader), &feedback)?;
        log.push((reader, feedback));
    }

    // A greedier policy learns from the first half of the log, and is judged by the second.
    let (earlier, later) = log.split_at(VISITS / 2);
    let mut candidate = Model::new(ranking()?.then(Softmax { lambda: 10.0, epsilon: 0.02 })?);
    for (reader, feedback) in earlier {
        candidate.learn(&visit(*reader), feedback)?;
    }
    let (mut evaluation, mut costs) =
        (Evaluation::default(), CostModel::new(Model::new(ranking()?)));
    let mut truth = 0.0;
    for &(reader, feedback) in later {
        let policy = candidate.predict_mut(&visit(reader))?;
        evaluation.add(
            &feedback,
            1.0,
            policy,
            costs.guess_and_learn(&visit(reader), &feedback)?,
        )?;
        truth -= policy
            .0
            .iter()
            .map(|it| f64::from(it.value * chance_of_click(reader, it.action)))
            .sum::<f64>();
    }
    Ok((evaluation.estimates(0.95)?, truth / later.len() as f64))
}

fn main() -> Result<()> {
    let (estimates, truth) = run()?;
    println!(
        "Clicks for a visit, from {:.0} events' worth of evidence",
        estimates.effective_sample_size
    );
    for (name, estimate) in [
        ("the live policy", estimates.logged),
        ("the second, by inverse propensity", estimates.inverse_propensity),
        ("the second, self-normalised", estimates.self_normalized),
        ("the second, doubly robust", estimates.doubly_robust),
    ] {
        println!(
            "{name:<35}{:.3}  ({:.3} to {:.3})",
            -estimate.cost, -estimate.high, -estimate.low
        );
    }
    println!("{:<35}{:.3}", "the second, in truth", -truth);
    Ok(())
}

#[test]
fn the_log_shows_that_the_second_policy_is_better() -> Result<()> {
    let (Estimates { logged, doubly_robust, .. }, truth) = run()?;
    assert!(
        doubly_robust.low < truth && truth < doubly_robust.high && doubly_robust.high < logged.low
    );
    Ok(())
}
