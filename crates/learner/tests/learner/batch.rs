use mlkit_learner::batch::{Objective, Row, Solver, Term};
use mlkit_learner::prediction::Scalar;
use mlkit_learner::{Example, Features, Linear, Model, Random, Scratch};
use rstest::rstest;

static INDICES: [u32; 64] = {
    let (mut indices, mut index) = ([0; 64], 0);
    while index < 64 {
        indices[index] = index as u32;
        index += 1;
    }
    indices
};

fn row(feature: usize, label: f32, importance: f32) -> Row<'static> {
    Row { indices: &INDICES[feature..=feature], values: &[1.0], label, importance }
}

fn scores(solver: &Solver, feature: u32, outputs: usize) -> Vec<f64> {
    let mut scores = vec![0.0; outputs];
    solver.score(&[feature], &[1.0], &mut scores);
    scores
}

fn solved(objective: Objective, term: Term, rows: Vec<Row<'_>>) -> Solver {
    let mut solver = Solver::new(objective, vec![term]).unwrap();
    solver.solve(&rows, 100).unwrap();
    solver
}

#[rstest]
fn least_squares_shrinks_as_ridge_regression_does(#[values(0.1, 1.0, 10.0)] variance: f64) {
    let solver = solved(
        Objective::Squared,
        Term::free(2, variance),
        vec![row(0, 1.0, 4.0), row(1, -1.0, 4.0)],
    );
    assert!((scores(&solver, 0, 1)[0] - 4.0 / (4.0 + 1.0 / variance)).abs() < 1e-3);
}

#[test]
fn a_deviation_is_shared_along_its_path() {
    // Feature 1 strays from the mean by two deviations, and feature 2 by the first of them alone.
    let parents = vec![None, Some(0), Some(0), None, Some(3)];
    let solver = solved(
        Objective::Squared,
        Term::one_of(parents, 1.0),
        vec![row(1, 1.0, 1.0), row(4, -1.0, 1.0)],
    );
    assert!((scores(&solver, 1, 1)[0] - 2.0 / 3.0).abs() < 1e-3);
    assert!((scores(&solver, 2, 1)[0] - 1.0 / 3.0).abs() < 1e-3);
}

#[rstest]
#[case::logistic(Objective::Logistic, &[100.0, 300.0])]
#[case::softmax(Objective::Softmax { classes: 3 }, &[100.0, 300.0, 600.0])]
fn scores_are_the_log_odds_of_the_classes(#[case] objective: Objective, #[case] counts: &[f32]) {
    let rows = counts.iter().zip(0..).map(|(&count, class)| row(0, class as f32, count)).collect();
    let scores = scores(&solved(objective, Term::free(1, 100.0), rows), 0, objective.outputs());
    let log_odds = if let [first, second, _] = scores[..] { second - first } else { scores[0] };
    assert!((log_odds - 3_f64.ln()).abs() < 0.01, "{scores:?}");
}

#[rstest]
#[case::strong(1.0, 0.5..2.0)]
#[case::absent(0.0, 0.0..0.01)]
fn adapting_finds_the_variance_of_the_effects(
    #[case] variance: f32,
    #[case] want: std::ops::Range<f64>,
) {
    let mut random = Random::default();
    let mut normal = || (0..12).map(|_| random.uniform()).sum::<f32>() - 6.0;
    let effects: Vec<_> = (0..64).map(|_| variance.sqrt() * normal()).collect();
    let rows: Vec<_> =
        (0..6400).map(|n| row(n % 64, (effects[n % 64] + normal()) / 2.0, 1.0)).collect();

    let mut solver =
        Solver::new(Objective::Squared, vec![Term::one_of(vec![None; 64], 0.1)]).unwrap();
    solver.adapt(&rows, 40).unwrap();
    assert!(want.contains(&solver.terms()[0].variances[0]), "{:?}", solver.terms()[0].variances);
}

#[test]
fn a_variance_of_zero_holds_a_term_and_new_terms_keep_the_old_weights() {
    let held =
        solved(Objective::Squared, Term::free(2, 0.0), vec![row(0, 1.0, 1.0), row(1, 0.0, 1.0)]);
    assert_eq!(scores(&held, 0, 1), scores(&held, 1, 1));

    let solver =
        solved(Objective::Squared, Term::free(2, 1.0), vec![row(0, 1.0, 1.0), row(1, 0.0, 1.0)]);
    let grown = solver.with_terms([solver.terms(), vec![Term::free(3, 1.0)]].concat()).unwrap();
    assert_eq!(scores(&grown, 0, 1), scores(&solver, 0, 1));
}

#[test]
fn a_linear_learner_takes_over_the_weights() {
    let solver =
        solved(Objective::Squared, Term::free(2, 1.0), vec![row(0, 3.0, 1.0), row(1, 1.0, 1.0)]);
    let mut model = Model::new(Linear::new(solver.linear_settings()).unwrap());
    solver.copy_to(model.stack_mut()).unwrap();

    let mut score = Scalar::default();
    model
        .predict(&Example::new(Features::sparse(&[1], &[1.0])), &mut score, &mut Scratch::default())
        .unwrap();
    assert!((f64::from(score.value) - scores(&solver, 1, 1)[0]).abs() < 1e-6);
}

#[rstest]
#[case::label(row(0, 0.5, 1.0), "the label is 0.5")]
#[case::importance(row(0, 1.0, -1.0), "the importance is -1")]
#[case::index(row(2, 1.0, 1.0), "features in the terms")]
#[case::value(Row { values: &[f32::NAN], ..row(0, 1.0, 1.0) }, "not finite")]
fn a_bad_row_is_an_error(#[case] row: Row<'_>, #[case] want: &str) {
    let mut solver = Solver::new(Objective::Logistic, vec![Term::free(2, 1.0)]).unwrap();
    let message = solver.solve(&vec![row], 5).unwrap_err().to_string();
    assert!(message.contains(want), "{message}");
}

#[rstest]
#[case::parent_after_child(Term::one_of(vec![Some(1), None], 1.0))]
#[case::negative_variance(Term::free(1, -1.0))]
fn a_bad_term_is_an_error(#[case] term: Term) {
    assert!(Solver::new(Objective::Squared, vec![term]).is_err());
}
