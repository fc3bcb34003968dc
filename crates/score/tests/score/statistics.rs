//! Adding up, and resampling.

use std::num::NonZeroUsize;

use mlkit_score::{Bootstrap, Error, Metric, Scorer, Segments, Statistics};
use rstest::rstest;

fn texts(seed: u64, count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text =
        || (0..random.usize(..200)).map(|_| random.choice(['a', 'b', ' ', '.']).unwrap()).collect();
    (0..count).map(|_| text()).collect()
}

/// A system that gets the items right for which `is_right` holds.
fn answers(count: usize, is_right: impl Fn(usize) -> bool) -> Segments {
    let mut segments = Segments::new(Metric::ExactMatch);
    (0..count).for_each(|item| {
        segments.add(if is_right(item) { "yes" } else { "no" }, &["yes"]).unwrap()
    });
    segments
}

#[test]
fn batches_and_ranks_add_up_to_the_whole_exactly() {
    let (hypotheses, references) = (texts(1, 50), texts(2, 50));
    for metric in Metric::all() {
        let (scorer, mut total) = (Scorer::new(metric), Statistics::new(metric));
        for (hypotheses, references) in hypotheses.chunks(7).zip(references.chunks(7)).rev() {
            let sent = serde_json::to_string(
                scorer.segments(hypotheses, &[references]).unwrap().statistics(),
            );
            total.merge(&serde_json::from_str(&sent.unwrap()).unwrap()).unwrap();
        }
        assert_eq!(total.score().unwrap(), scorer.corpus(&hypotheses, &[&references]).unwrap());
    }
}

#[rstest]
fn threads_change_nothing(#[values(2, 7, 32)] threads: usize) {
    let (hypotheses, references) = (texts(1, 3000), [texts(2, 3000)]);
    let scorer = |threads| Scorer::new(Metric::F1).threads(NonZeroUsize::new(threads));
    let [one, many] =
        [1, threads].map(|threads| scorer(threads).segments(&hypotheses, &references).unwrap());
    assert!(one == many);
}

#[test]
fn unlike_statistics_do_not_merge_and_ragged_references_show() {
    let mut statistics = Statistics::new(Metric::F1);
    assert!(matches!(
        statistics.merge(&Statistics::new(Metric::ExactMatch)),
        Err(Error::UnlikeSettings { .. })
    ));
    statistics.add("x", &["x"]).unwrap();
    statistics.add("x", &["y", "x"]).unwrap();
    assert!(statistics.score().unwrap().signature.to_string().starts_with("nrefs:var|"));
}

#[test]
fn a_corpus_score_is_the_plain_mean() {
    let rouge = Scorer::new("rouge1".parse::<Metric>().unwrap());
    assert_eq!(rouge.corpus(&["x", "y"], &[["x", "z"]]).unwrap().score, 50.0);
}

#[test]
fn an_interval_is_the_binomial_one_and_follows_its_seed() {
    let segments = answers(400, |item| item % 2 == 0);
    let interval =
        |bootstrap| segments.interval(bootstrap).map(|found| (found.low, found.high)).unwrap();
    let (low, high) = interval(Bootstrap::default());
    assert!((low - 45.1).abs() < 0.7 && (high - 54.9).abs() < 0.7, "{low} to {high}");
    assert_eq!(interval(Bootstrap::default()), (low, high));

    let once = Bootstrap::default().resamples(NonZeroUsize::MIN);
    assert_ne!(interval(once.seed(1)), interval(once.seed(2)));
    assert!(Bootstrap::default().level(95.0).is_err());
}

#[rstest]
#[case::the_same(|item| item < 100, 1.0..=1.0)]
#[case::better_on_ten_and_never_worse(|item| item < 110, 0.0..=0.01)]
#[case::better_on_22_and_worse_on_20(|item| (20..122).contains(&item), 0.7..=0.9)]
fn a_paired_test_sees_a_steady_difference(
    #[case] is_right: fn(usize) -> bool,
    #[case] range: std::ops::RangeInclusive<f64>,
) {
    let baseline = answers(200, |item| item < 100);
    let comparison = answers(200, is_right).compare(&baseline, Bootstrap::default()).unwrap();
    assert!(range.contains(&comparison.p_value), "{comparison:?}");
    assert!(matches!(
        answers(3, is_right).compare(&baseline, Bootstrap::default()),
        Err(Error::Unpaired { .. })
    ));
}
