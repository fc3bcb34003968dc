//! Averaging models that learned from parts of the data.

use mlkit_learner::problem::{ClassScores, Regression};
use mlkit_learner::{
    Binary, Clip, Crosses, Example, Learner, Linear, LinearSettings, Model, OneAgainstAll, Result,
};
use rstest::rstest;

use crate::common::{assert_close, assert_fails, class_of, linear, random_lines, sign_of, small};

fn taught(mut model: Model<Regression>, seed: u64, count: usize) -> Model<Regression> {
    for features in random_lines(seed, count).lines().iter() {
        model.learn(&Example::new(features), &sign_of(&features)).unwrap();
    }
    model
}

fn scores(model: &Model<Regression>) -> Vec<f32> {
    let mut model = model.clone();
    let score = |features| model.predict_mut(&Example::new(features)).unwrap().raw;
    random_lines(9, 10).lines().iter().map(score).collect()
}

fn assert_averages(merged: &Model<Regression>, parts: &[Model<Regression>], shares: &[f32]) {
    for (line, got) in scores(merged).into_iter().enumerate() {
        let each = parts.iter().zip(shares).map(|(part, share)| scores(part)[line] * share);
        assert_close(got, each.sum());
    }
}

#[rstest]
#[case::default(small())]
#[case::penalized(LinearSettings { l1: 1e-3, l2: 1e-2, clip: Clip::Off, ..small() })]
fn scores_are_averaged_by_what_each_saw(#[case] settings: LinearSettings) -> Result<()> {
    let blank = Model::new(Linear::new(settings)?);
    let parts = [0, 50, 0, 20, 30].map(|count| taught(blank.clone(), count as u64, count));
    let mut merged = parts[0].clone();
    parts[1..].iter().try_for_each(|part| merged.merge(part))?;
    assert_averages(&merged, &parts, &[0.0, 0.5, 0.0, 0.2, 0.3]);
    assert_eq!(taught(merged, 4, 5).progress().examples, 105);
    Ok(())
}

#[test]
fn a_common_start_counts_once() -> Result<()> {
    let start = taught(Model::new(linear()), 1, 100);
    let parts = [10, 30, 40].map(|count| taught(start.clone(), count as u64, count));
    let mut merged = parts[0].clone();
    parts[1..].iter().try_for_each(|part| merged.merge_since(part, &start))?;
    assert_averages(&merged, &parts, &[0.125, 0.375, 0.5]);
    assert_eq!(merged.progress().importance, 180.0);
    assert_eq!(merged.layer::<Linear>().unwrap().state().importance, 180.0);
    Ok(())
}

#[test]
fn a_predict_only_part_makes_the_whole_so() -> Result<()> {
    let parts = [1, 2].map(|seed| taught(Model::new(linear()), seed, 20));
    let mut merged = parts[0].clone();
    merged.merge(&parts[1].clone().into_predict_only()?)?;
    assert_averages(&merged, &parts, &[0.5, 0.5]);
    assert!(merged.layer::<Linear>().unwrap().is_predict_only());
    Ok(())
}

#[test]
fn a_model_merged_with_itself_predicts_the_same() -> Result<()> {
    let mut model: Model<ClassScores> = Model::new(linear().then(OneAgainstAll::new(9).scores())?);
    let lines = random_lines(1, 30);
    for features in lines.lines().iter() {
        model.learn(&Example::new(features), &class_of(&features, 9))?;
    }
    let (mut merged, example) = (model.clone(), Example::new(lines.lines().get(0).unwrap()));
    merged.merge(&model)?;
    assert_eq!(merged.predict_mut(&example)?, model.predict_mut(&example)?);
    Ok(())
}

#[rstest]
#[case::bits(LinearSettings { bits: 11, ..small() }, false, "`linear.bits`: one has 10 and the other 11")]
#[case::crosses(LinearSettings { crosses: Crosses::new(["ab"]), ..small() }, false, "linear.crosses.terms")]
#[case::layers(small(), true, r#"one has "linear" and the other "linear, binary""#)]
fn unlike_models_are_refused(
    #[case] settings: LinearSettings,
    #[case] is_binary: bool,
    #[case] message: &str,
) -> Result<()> {
    let base = Linear::new(settings)?;
    let other = if is_binary { Model::new(base.then(Binary)?) } else { Model::new(base) };
    assert_fails(Model::new(linear()).merge(&other), message);
    Ok(())
}
