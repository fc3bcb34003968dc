use std::num::NonZeroU32;

use itertools::Itertools;
use mlkit_pipeline::table::Table;
use mlkit_train::{Method, Trainer};
use rstest::rstest;

use crate::support::*;

#[rstest]
#[case::a_line(|a, _| 3.0 * a, 0)]
#[case::a_wave(|a: f64, _| 2.0 * (12.0 * a).sin(), 0)]
#[case::far_from_zero(|a, _| 1e9 + 3.0 * a, 0)]
#[case::a_checkerboard(|a, b| if (a < 0.5) == (b < 0.5) { 2.0 } else { -2.0 }, 1)]
fn a_shape_is_found_with_only_the_pairs_it_needs(
    #[case] shape: fn(f64, f64) -> f64,
    #[case] pairs: usize,
) {
    let table = |seed| {
        csv("a,b,c,y", 3000, seed, |_, rng| {
            let (a, b, c) = (rng.f64(), rng.f64(), rng.f64());
            format!("{a:.4},{b:.4},{c:.4},{:.3}", shape(a, b) + 0.15 * noise(rng))
        })
    };
    let model = train(&table(1), "y");
    assert!(measure(&model, &table(2), "r2") > 0.93);
    assert_eq!(model.summary().pairs, vec![["a", "b"]; pairs]);
}

#[rstest]
fn a_few_wild_labels_veto_no_pair(#[values(1, 2, 3, 4)] seed: u64) {
    let table = csv("a,b,y", 6000, seed, |row, rng| {
        let (a, b, wild) = (rng.f64(), rng.f64(), if row % 600 == 0 { 40.0 } else { 0.0 });
        let side = if (a < 0.5) == (b < 0.5) { 0.5 } else { -0.5 };
        format!("{a:.4},{b:.4},{:.3}", side + wild + 0.1 * noise(rng))
    });
    assert_eq!(train(&table, "y").summary().pairs, [["a", "b"]]);
}

#[test]
fn probabilities_are_calibrated() {
    let quality = train(&flats(3000, 1), "let").evaluate(&files(flats(10_000, 2))).unwrap();
    assert_eq!(quality.calibration.len(), 20);
    assert!(
        quality.calibration.iter().all(|point| (point.predicted - point.observed).abs() < 0.07),
        "{quality:?}"
    );
}

#[rstest]
#[case::online(NonZeroU32::new(1), 60_000)]
#[case::searched(None, 3000)]
fn a_file_sorted_by_label_is_no_worse(#[case] passes: Option<NonZeroU32>, #[case] rows: usize) {
    let shuffled = flats(rows, 1);
    let sorted = shuffled
        .lines()
        .sorted_by_key(|line| (!line.starts_with("area"), line.ends_with("yes")))
        .join("\n");
    let trainer = passes.into_iter().fold(Trainer::new("let"), Trainer::passes);
    let [sorted, shuffled] = [sorted, shuffled].map(|text| {
        let model = trainer.fit(&files(text)).unwrap();
        assert_eq!(model.summary().rows, rows as u64);
        measure(&model, &flats(3000, 2), "log_loss")
    });
    assert!(sorted < 0.38 && (sorted - shuffled).abs() < 0.01, "{sorted} against {shuffled}");
}

#[test]
fn passes_are_made_exactly() {
    let model =
        Trainer::new("let").passes(NonZeroU32::new(3).unwrap()).fit(&files(flats(500, 1))).unwrap();
    assert!(matches!(model.summary().method, Method::Online { passes: 3, .. }));
}

#[test]
fn a_label_of_one_in_a_thousand_is_learned() {
    let table = |seed| {
        csv("x,y", 30_000, seed, |_, rng| {
            let x = noise(rng);
            format!("{x:.3},{}", coin(rng, 2.0 * x - 8.7))
        })
    };
    assert!(measure(&train(&table(1), "y"), &table(2), "auc") > 0.88);
}

#[test]
fn fifty_rows_are_enough() {
    let model = train(&flats(50, 1), "let");
    assert!(measure(&model, &flats(2000, 2), "auc") > 0.85);
    assert_eq!(model.summary().quality.as_ref().unwrap().rows, 50);
}

#[rstest]
fn a_handful_of_rows_still_gives_a_model(
    #[values(2, 3, 5, 9)] rows: usize,
    #[values("a", "7")] other: &str,
) {
    let table = csv("x,y", rows, 1, |row, _| {
        format!("{row}.5,{}", if row == 0 { other.to_owned() } else { row.to_string() })
    });
    assert_eq!(predictions(&train(&table, "y"), &table).lines().count(), rows + 1);
}

#[test]
fn a_few_telling_columns_are_found_among_many() {
    let header = (0..300).map(|column| format!("x{column}")).join(",") + ",y";
    let table = |seed| {
        csv(&header, 400, seed, |_, rng| {
            let numbers = (0..300).map(|_| rng.i32(-9..10)).collect_vec();
            format!(
                "{},{}",
                numbers.iter().join(","),
                f64::from(numbers[7] - numbers[200]) + noise(rng)
            )
        })
    };
    let model = train(&table(1), "y");
    assert!(measure(&model, &table(2), "r2") > 0.85);
    assert!(
        model.summary().by_importance()[..2]
            .iter()
            .map(|column| &column.name)
            .sorted()
            .eq(["x200", "x7"])
    );
}

#[test]
fn hundreds_of_classes_are_told_apart() {
    let table = |seed| {
        csv("code,y", 2400, seed, |row, rng| {
            format!("c{0}{1},class {0}", row % 300, ["a", "b"][rng.usize(..2)])
        })
    };
    let model = train(&table(1), "y");
    assert!(measure(&model, &table(2), "accuracy") > 0.9);
    assert!(measure(&model, &table(2), "log_loss") < 1.0);
    // Rows repeat here only because there are few codes, so held-back ones may repeat too.
    assert!(held_back(&model, "accuracy") > 0.85);
}

#[rstest]
#[case::spaced(["good", "dull", "the", "film", "was", "very"], " ")]
#[case::unspaced(["好看", "无聊", "这部", "电影", "真的", "非常"], "")]
fn text_is_learned_in_any_script(#[case] words: [&str; 6], #[case] space: &str) {
    let table = |seed| {
        csv("text,y", 600, seed, |row, rng| {
            let mut text = (0..6).map(|_| words[rng.usize(2..6)]).collect_vec();
            text[rng.usize(..6)] = words[row % 2];
            format!("{},{}", text.join(space), row % 2)
        })
    };
    assert!(measure(&train(&table(1), "y"), &table(2), "accuracy") > 0.99);
}

#[test]
fn rows_count_by_their_weight_in_any_unit() {
    let table = |unit: f64| {
        csv("x,w,y", 400, 1, |row, _| {
            format!("{},{},{}", row / 2 % 3, [9.0, 1.0][row % 2] * unit, [0.5, 10.5][row % 2])
        })
    };
    for unit in [1e-3, 1e6] {
        let model = Trainer::new("y")
            .task(mlkit_train::Task::Regression)
            .weight("w")
            .fit(&files(table(unit)))
            .unwrap();
        let predicted =
            model.row_predictor().unwrap().predict(&[("x", 1.into())]).unwrap().number().unwrap();
        assert!((predicted - 1.5).abs() < 0.05, "{predicted}");
    }
}

#[rstest]
#[case::searched(None, 2500)]
#[case::streamed(NonZeroU32::new(2), 55_000)]
fn the_model_depends_on_the_seed_and_not_on_the_threads(
    #[case] passes: Option<NonZeroU32>,
    #[case] rows: usize,
) {
    let model = |threads: usize, seed| {
        let files = files(flats(rows, 1)).table(Table::new().threads(threads.try_into().unwrap()));
        bytes(
            &passes
                .into_iter()
                .fold(Trainer::new("let").seed(seed), Trainer::passes)
                .fit(&files)
                .unwrap(),
        )
    };
    let want = model(1, 0);
    assert!([2, 7, 32].iter().all(|&threads| model(threads, 0) == want));
    assert_ne!(model(2, 1), want);
}
