use mlkit_train::parts::{Census, Refinement};
use mlkit_train::{Model, Trainer};
use rstest::rstest;

use crate::support::*;

/// Each of many towns has a pull of its own on a label of so many classes, or on a number.
fn towns(rows: usize, seed: u64, classes: usize) -> String {
    csv("town,y", rows, seed, |_, rng| {
        let town = rng.usize(..300);
        let pull = (town % 7) as f64 + noise(rng);
        let class = (pull.clamp(0.0, 5.99) / 6.0 * classes as f64) as usize;
        if classes == 0 { format!("t{town},{pull:.2}") } else { format!("t{town},c{class}") }
    })
}

fn census(parts: &[&str]) -> Census {
    let mut whole = Census::default();
    let each = parts.iter().map(|&part| Census::of(&Trainer::new("y"), &files(part), 0).unwrap());
    each.for_each(|part| whole.merge(&part));
    whole
}

fn fit(sample: &str, parts: &[&str]) -> Model {
    Trainer::new("y").with_census(census(parts)).fit(&files(sample)).unwrap()
}

#[test]
fn a_sample_is_told_of_the_classes_that_it_lacks() {
    let sample = towns(600, 1, 2);
    let model = fit(&sample, &[&sample, "town,y\nt1,rare\n", "town,y\nt1,\n"]);
    assert_eq!(model.classes(), ["c0", "c1", "rare"]);
    assert_eq!((model.summary().rows, model.summary().unlabelled_rows), (601, 1));
}

#[test]
fn the_scale_of_a_label_is_that_of_all_parts() {
    let (low, high) =
        (towns(600, 1, 0), towns(200, 2, 0).replace(',', ",100").replace("100y", "y"));
    let high = high.replace("100-", "100");
    let joined = format!("{low}{}", high.trim_start_matches("town,y\n"));
    let want = train(&joined, "y").summary().label_mean;
    assert!((fit(&low, &[&high, &low]).summary().label_mean - want).abs() < 1e-9);
}

#[rstest]
#[case::a_number(0, "rmse")]
#[case::two_classes(2, "log_loss")]
#[case::more_classes(3, "log_loss")]
fn merged_parts_gain_on_the_sample(#[case] classes: usize, #[case] loss: &str) {
    let (sampled, test) = (train(&towns(900, 1, classes), "y"), towns(3000, 9, classes));
    let start = Refinement::of(&sampled).unwrap();
    assert_eq!(predictions(&start.model().unwrap(), &test), predictions(&sampled, &test));

    let mut merged = start.clone();
    for part in [towns(6000, 2, classes), "town,y\n".to_owned(), towns(6000, 3, classes)] {
        let mut learned = start.clone();
        learned.learn(&files(part)).unwrap();
        let sent = Refinement::from_bytes(&sampled, &learned.to_bytes().unwrap()).unwrap();
        merged.merge_since(&sent, &start).unwrap();
    }
    assert!(measure(&merged.model().unwrap(), &test, loss) < 0.92 * measure(&sampled, &test, loss));
}

#[test]
fn a_new_class_is_refused() {
    let mut refinement = Refinement::of(&train(&towns(600, 1, 3), "y")).unwrap();
    assert_fails(refinement.learn(&files("town,y\nt1,c9\n")), "holds `c9`");
}
