//! Intervals on simulated logs, whose truth is known.

use mlkit_learner::Random;
use mlkit_learner::bandit::Feedback;
use mlkit_learner::off_policy::{Estimates, Evaluation};
use mlkit_learner::prediction::{ActionProbs, ActionValue};
use rstest::rstest;

use crate::common::assert_fails;

const ACTIONS: u32 = 5;
const TRIALS: usize = 1000;

/// Spreads `epsilon` evenly, and gives the rest to `favourite`.
fn policy(favourite: u32, epsilon: f32) -> ActionProbs {
    let value =
        |action| epsilon / ACTIONS as f32 + f32::from(action == favourite) * (1.0 - epsilon);
    ActionProbs((0..ACTIONS).map(|action| ActionValue { action, value: value(action) }).collect())
}

/// The log favours the first action, and the policy the last, which is twice as likely to earn 1.
#[rstest]
#[case::even_log(1.0, 0.3, 300)]
#[case::short_log(1.0, 0.3, 40)]
#[case::rare_rewards(1.0, 0.01, 1000)]
#[case::little_overlap(0.1, 0.3, 1000)]
#[case::both(0.2, 0.03, 2000)]
fn intervals_hold_the_truth(#[case] epsilon: f32, #[case] rate: f32, #[case] events: usize) {
    let (logging, target, mut random) =
        (policy(0, epsilon), policy(ACTIONS - 1, 0.1), Random::new(7));
    let rate_of = |action| rate * if action == ACTIONS - 1 { 2.0 } else { 1.0 };
    let truth =
        -target.0.iter().map(|each| f64::from(each.value * rate_of(each.action))).sum::<f64>();
    let mut covered = [0; 3];
    for _ in 0..TRIALS {
        let mut evaluation = Evaluation::default();
        for _ in 0..events {
            let choice = logging.choose(&mut random).unwrap();
            let logged = choice.with_reward(f32::from(random.uniform() < rate_of(choice.action)));
            evaluation.add(&logged, 1.0, &target, &[-rate; ACTIONS as usize]).unwrap();
        }
        let Estimates { inverse_propensity, self_normalized, doubly_robust, .. } =
            evaluation.estimates(0.95).unwrap();
        for (count, estimate) in
            covered.iter_mut().zip([inverse_propensity, self_normalized, doubly_robust])
        {
            *count += usize::from((estimate.low..=estimate.high).contains(&truth));
        }
    }
    println!("{covered:?}");
    assert!(covered.iter().all(|count| (930..=995).contains(count)), "{covered:?}");
}

#[test]
fn the_estimates_follow_their_formulas() {
    let mut evaluation = Evaluation::default();
    assert_fails(evaluation.estimates(0.95), "at least 1");
    for (action, cost, probability, importance) in [(4, 1.0, 0.3, 1.0), (0, 3.0, 0.1, 2.0)] {
        let logged = Feedback { action, cost, probability };
        evaluation.add(&logged, importance, &policy(4, 0.5), &[2.0; 5]).unwrap();
    }
    // The weights are 2 and 1.
    let found = evaluation.estimates(0.95).unwrap();
    let costs =
        [found.logged, found.inverse_propensity, found.self_normalized, found.doubly_robust];
    let got =
        costs.map(|it| it.cost).into_iter().chain([found.effective_sample_size, found.mean_weight]);
    for (got, want) in got.zip([7.0 / 3.0, 8.0 / 3.0, 2.0, 2.0, 2.0, 4.0 / 3.0]) {
        assert!((got - want).abs() < 1e-6, "{got} is not {want}");
    }
    assert!(found.doubt().is_some());
}
