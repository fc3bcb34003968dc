use mlkit_train::{ColumnType, Holdout, LeftOut, Role, Trainer};
use rstest::rstest;

use crate::support::*;

/// Each user has five rows, a label of their own, and a code that tells nothing about any other.
fn users(users: usize, x: fn(usize) -> usize) -> String {
    csv("user,code,x,y", 5 * users, 1, |row, _| {
        let user = row % users;
        format!(
            "u{user},c{user},{},{}",
            x(row / users),
            coin(&mut fastrand::Rng::with_seed(user as u64), 0.0)
        )
    })
}

#[rstest]
#[case::in_folds(200, None)]
#[case::one_split(1000, None)]
#[case::streamed(12_000, Some(3))]
fn repeated_rows_do_not_flatter_the_model(#[case] count: usize, #[case] passes: Option<u32>) {
    let trainer = passes
        .into_iter()
        .fold(Trainer::new("y"), |trainer, passes| trainer.passes(passes.try_into().unwrap()));
    let model = trainer.fit(&files(users(count, |_| 0))).unwrap();
    assert!(held_back(&model, "auc") < 0.6);
    assert!(model.summary().repeated_share > 0.5);
}

#[test]
fn repeated_inputs_with_other_labels_are_no_copies() {
    let table = csv("user,code,y", 1500, 1, |row, rng| {
        format!("u{0},c{0},{1:.2}", row % 300, (row % 300 % 7) as f64 + noise(rng))
    });
    let model = train(&table, "y");
    assert!(held_back(&model, "r2") > 0.6 && model.summary().repeated_share == 0.0);
}

#[test]
fn a_split_by_group_asks_about_new_groups() {
    let table = users(500, |visit| visit);
    assert!(held_back(&train(&table, "y"), "auc") > 0.9);

    let model =
        Trainer::new("y").holdout(Holdout::ByGroup("user".into())).fit(&files(table)).unwrap();
    assert!(held_back(&model, "auc") < 0.65);
    assert_eq!(role(&model, "user"), Role::LeftOut(LeftOut::Group));
}

#[rstest]
#[case::numbers(|year| format!("{year}.5"))]
#[case::dates(|year| format!("25/03/{}", 1900 + year))]
fn a_split_by_time_asks_about_the_future(#[case] time: fn(usize) -> String) {
    // The effect of `x` turns round in the last 15 of 100 years.
    let table = csv("time,x,y", 1000, 1, |row, rng| {
        let (year, x) = (row * 37 % 100, noise(rng));
        format!("{},{x:.2},{}", time(year), coin(rng, if year < 85 { 4.0 * x } else { -4.0 * x }))
    });
    let model =
        Trainer::new("y").holdout(Holdout::ByTime("time".into())).fit(&files(table)).unwrap();
    assert!(held_back(&model, "auc") < 0.2);
    assert_eq!(model.summary().quality.as_ref().unwrap().rows, 150);
}

#[test]
fn a_validation_file_is_measured_on_and_not_learned_from() {
    let holdout = Holdout::Validation(Box::new(files(flats(77, 2))));
    let model = Trainer::new("let").holdout(holdout).fit(&files(flats(300, 1))).unwrap();
    assert_eq!(held_back(&model, "auc"), measure(&model, &flats(77, 2), "auc"));
    assert_eq!(model.summary().rows, 300);
}

#[test]
fn the_final_model_learns_from_the_held_back_rows_too() {
    let table = csv("time,shop,y", 400, 1, |row, _| {
        if row < 340 { format!("{}.5,old,{}", row % 2, row % 2) } else { "9.5,new,2".into() }
    });
    let model = Trainer::new("y")
        .holdout(Holdout::ByTime("time".into()))
        .fit(&files(table.clone()))
        .unwrap();
    assert_eq!((held_back(&model, "accuracy"), measure(&model, &table, "accuracy")), (0.0, 1.0));
}

#[test]
fn a_single_pass_in_place_holds_its_measured_rows_back() {
    // Each row has words of its own, which a model can learn only by heart.
    let table = csv("a,b,c,y", 60_000, 1, |_, rng| {
        format!("a{},b{},c{},{}", rng.u32(..), rng.u32(..), rng.u32(..), coin(rng, 0.0))
    });
    let trainer = ["a", "b", "c"]
        .into_iter()
        .fold(Trainer::new("y"), |trainer, name| trainer.column(name, ColumnType::Category));
    let model = trainer.passes(1.try_into().unwrap()).fit(&files(table.clone())).unwrap();
    assert!(held_back(&model, "auc") < 0.53 && measure(&model, &table, "auc") > 0.65);
}

#[test]
fn pure_noise_is_reported_as_such() {
    let table = csv("a,b,c,y", 1500, 1, |_, rng| {
        format!("{},{},c{},{:.3}", rng.f32(), rng.u8(..), rng.u8(..), noise(rng))
    });
    assert!(held_back(&train(&table, "y"), "r2").abs() < 0.02);
}
