//! What the recorded cases are too small or too tame to show.

use fastrand::Rng;
use mlkit_pipeline::metrics::{BinaryMetrics, MulticlassMetrics, RegressionMetrics};
use rstest::rstest;

fn filled(mut metrics: BinaryMetrics, rows: &[(bool, f64)]) -> BinaryMetrics {
    rows.iter().for_each(|&(positive, score)| metrics.add(positive, score).unwrap());
    metrics
}

#[rstest]
#[case::spread(|u| u)]
#[case::crowded_near_zero(|u| u * 1e-9)]
#[case::crowded_near_one(|u| 1.0 - (1.0 - u) * 1e-9)]
#[case::confident_both_ways(|u: f64| 1.0 / (1.0 + (25.0 - 50.0 * u).exp()))]
#[case::margins(|u| 200.0 * u - 100.0)]
fn past_the_score_limit_auc_stays_within_its_stated_error(#[case] score: fn(f64) -> f64) {
    let mut rng = Rng::with_seed(1);
    let draw = |_| (rng.f64(), rng.f64());
    let rows: Vec<_> = (0..40_000).map(draw).map(|(luck, u)| (luck < u, score(u))).collect();
    let bounded = |rows| filled(BinaryMetrics::with_score_limit(8192), rows);

    let exact = filled(BinaryMetrics::new(), &rows).report();
    let rounded = bounded(&rows).report();
    assert_eq!(exact.auc_error, 0.0);
    assert!(rounded.auc_error > 0.0 && rounded.auc_error < 2e-4, "{}", rounded.auc_error);
    assert!((rounded.auc.unwrap() - exact.auc.unwrap()).abs() <= rounded.auc_error);
    assert!((rounded.pr_auc.unwrap() - exact.pr_auc.unwrap()).abs() < 1e-3);
    assert_eq!((rounded.confusion, rounded.log_loss), (exact.confusion, exact.log_loss));

    let mut merged = bounded(&rows[39_000..]);
    merged.merge(&bounded(&rows[..39_000]));
    assert_eq!(merged.report().auc, rounded.auc);
}

#[test]
fn a_threshold_moves_the_predictions_and_not_the_ranking() {
    let metrics = filled(BinaryMetrics::new(), &[(false, 0.1), (true, 0.3), (true, 0.8)]);
    let (usual, lower) = (metrics.clone().report(), metrics.report_at(0.1));
    assert_eq!((usual.recall, lower.recall, lower.precision), (Some(0.5), Some(1.0), Some(1.0)));
    assert_eq!(usual.auc, lower.auc);
}

#[test]
fn no_rows_leave_every_measure_undefined() {
    let two = BinaryMetrics::new().report();
    assert_eq!([two.auc, two.pr_auc, two.accuracy, two.log_loss, two.precision, two.f1], [None; 6]);
    let many = MulticlassMetrics::new().report();
    assert_eq!([many.accuracy, many.macro_f1, many.log_loss, many.top_k_accuracy(1)], [None; 4]);
    let numbers = RegressionMetrics::new().report();
    assert_eq!([numbers.r2, numbers.rmse, numbers.mae], [None; 3]);
}

#[rstest]
#[case::nan(f64::NAN, 1.0, "row 2: the prediction is NaN, and must be a finite number")]
#[case::infinite(f64::INFINITY, 1.0, "row 2: the prediction is inf, and must be a finite number")]
#[case::negative_weight(0.5, -1.0, "row 2: the weight is -1, and must be a finite number, 0 or more")]
fn a_bad_row_is_refused_and_leaves_no_trace(
    #[case] score: f64,
    #[case] weight: f64,
    #[case] message: &str,
) {
    let mut two = filled(BinaryMetrics::new(), &[(true, 0.5)]);
    let (mut many, mut numbers) = (MulticlassMetrics::new(), RegressionMetrics::new());
    many.add(0, &[1.0, 0.0]).unwrap();
    numbers.add(1.0, 2.0).unwrap();
    let before = (two.clone().report(), many.clone().report(), numbers.clone().report());

    for result in [
        two.add_weighted(true, score, weight),
        many.add_weighted(0, &[0.5, score as f32], weight),
        numbers.add_weighted(1.0, score, weight),
    ] {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
    assert_eq!((two.report(), many.report(), numbers.report()), before);
}

#[test]
fn thousands_of_classes_take_only_the_cells_that_occur() {
    let (mut metrics, mut scores) = (MulticlassMetrics::new(), vec![0.0; 5000]);
    scores[4999] = 1.0;
    for truth in [4999, 7, 7, usize::MAX] {
        metrics.add(truth, &scores).unwrap();
    }
    let report = metrics.report();
    assert_eq!((report.confusion.len(), report.classes.len()), (3, 3));
    assert_eq!((report.accuracy, report.top_k_accuracy(9999)), (Some(0.25), Some(0.75)));
}

#[rstest]
#[case::huge_labels(1e15, 4.0, Some(0.75))]
#[case::constant_labels_that_no_float_holds(0.1, 0.0, None)]
fn r2_does_not_depend_on_where_the_labels_lie(
    #[case] base: f64,
    #[case] step: f64,
    #[case] r2: Option<f64>,
) {
    let mut metrics = RegressionMetrics::new();
    for row in 0..1000 {
        let label = base + step * f64::from(row % 2);
        metrics.add_weighted(label, label + 1.0, 0.3).unwrap();
    }
    assert_eq!(metrics.report().r2.map(|r2| (r2 * 1e9).round() / 1e9), r2);
}
