//! The forms that features take, and what becomes of bad ones.

use mlkit_learner::prediction::Scalar;
use mlkit_learner::problem::Regression;
use mlkit_learner::{
    Binary, Crosses, Example, FeatureBuffer, Features, Hashing, Learner, Linear, LinearSettings,
    Loss, Model, OneAgainstAll, Result, Run, Scratch,
};
use ndarray::array;
use rstest::rstest;
use serde_json::{Value, json};

use crate::common::{assert_fails, linear, one_feature, predict, small, trained};

fn after_learning(features: Features<'_>) -> Vec<u8> {
    let mut model = trained(LinearSettings { crosses: Crosses::new(["  "]), ..small() });
    model.learn(&Example::new(features), &0.5).unwrap();
    model.to_bytes().unwrap()
}

#[test]
fn every_form_of_the_same_features_gives_the_same_model() {
    let want = after_learning(Features::sparse(&[0, 2, 3], &[0.5, -2.0, 1.0]));
    assert_ne!(after_learning(Features::default()), want);

    assert_eq!(after_learning(Features::dense(&[0.5, 0.0, -2.0, 1.0])), want);
    let matrix = array![[0.5, 9.0], [0.0, 9.0], [-2.0, 9.0], [1.0, 9.0]];
    assert_eq!(after_learning(Features::dense(matrix.column(0))), want);

    let mut named = FeatureBuffer::default();
    named.namespace("").number("0", 0.5).number("2", -2.0).word("3");
    assert_eq!(after_learning(named.features()), want);

    let (head, tail) = (Features::sparse(&[0], &[0.5]), Features::sparse(&[2, 3], &[-2.0, 1.0]));
    assert_eq!(after_learning(head.extended_by(&tail)), want);
}

#[rstest]
#[case::word("", "hello", 613_153_351)]
#[case::number("", "42", 42)]
#[case::not_quite_a_number("", "-1", murmur3::murmur3_32_of_slice(b"-1", 0))]
#[case::numbered_namespace("7", "5", 12)]
fn names_hash_to_indices(#[case] namespace: &str, #[case] name: &str, #[case] want: u32) {
    let hashing = Hashing::default();
    assert_eq!(hashing.feature(hashing.namespace(namespace.as_bytes()), name.as_bytes()), want);
}

#[test]
fn what_is_said_to_follow_changes_nothing_even_if_it_is_bad() {
    let mut model = trained(LinearSettings { bits: 17, ..small() });
    let features = one_feature().features;
    let want = predict(&mut model, features);
    for next in [Features::sparse(&[1, 2], &[1.0]), Features::dense(&[f32::NAN; 20])] {
        assert_eq!(predict(&mut model, features.followed_by(&next)), want);
    }
}

#[rstest]
#[case::the_same(&[1, 2, 3], &[1.0, 2.0, 3.0], 1)]
#[case::another_index(&[1, 2, 4], &[1.0, 2.0, 3.0], 1)]
#[case::another_value(&[1, 2, 3], &[1.0, 2.0, -3.0], 1)]
#[case::other_namespaces(&[1, 2, 3], &[1.0, 2.0, 3.0], 2)]
#[case::a_bad_value(&[1, 2, 3], &[1.0, 2.0, f32::NAN], 1)]
fn crosses_that_were_worked_out_ahead_serve_only_their_own_features_and_model(
    #[case] indices: &[u32],
    #[case] values: &[f32],
    #[case] second_run: u32,
    #[values("ab", "bb")] earlier_cross: &str,
) {
    let crossing =
        |cross| trained(LinearSettings { bits: 17, crosses: Crosses::new([cross]), ..small() });
    let runs = |start| [run_at(0), Run { namespace: b'b', start }];
    let (own_runs, announced_runs) = (runs(1), runs(second_run));
    let example = Example::new(Features::in_namespaces(&[1, 2, 3], &[1.0, 2.0, 3.0], &own_runs));
    let announced = Features::in_namespaces(indices, values, &announced_runs);
    let (model, other) = (crossing("ab"), crossing(earlier_cross));
    let earlier = if earlier_cross == "ab" { &model } else { &other };
    let score = |model: &Model<Regression>, example: &Example<'_>, scratch: &mut Scratch| {
        let mut out = Scalar::default();
        model.predict(example, &mut out, scratch).map(|()| out).unwrap()
    };

    let scratch = &mut Scratch::default();
    score(earlier, &Example::new(one_feature().features.followed_by(&announced)), scratch);
    assert_eq!(score(&model, &example, scratch), score(&model, &example, &mut Scratch::default()));
}

fn run_at(start: u32) -> Run {
    Run { namespace: b'a', start }
}

#[rstest]
#[case::nan(Example::new(Features::sparse(&[7], &[f32::NAN])), "feature 7 has the value NaN")]
#[case::infinite(Example::new(Features::dense(&[1.0, f32::INFINITY])), "1 has the value inf")]
#[case::huge(Example::new(Features::sparse(&[7], &[-1e20])), "feature 7 has the value -1e20")]
#[case::huge_when_crossed(Example::new(Features::sparse(&[7], &[1e10])), "has the value 1e20")]
#[case::ragged(Example::new(Features::sparse(&[1, 2], &[1.0])), "1 values for 2 indices")]
#[case::too_many_crosses(Example::new(Features::dense(&[1.0; 20])), "over 100 features")]
#[case::negative_importance(one_feature().with_importance(-1.0), "the importance is -1")]
#[case::nan_importance(one_feature().with_importance(f32::NAN), "the importance is NaN")]
#[case::infinite_offset(one_feature().with_offset(f32::INFINITY), "the offset is inf")]
fn a_bad_example_is_refused_and_teaches_nothing(
    #[case] example: Example<'_>,
    #[case] message: &str,
) {
    let crosses = Crosses::new(["  "]);
    let mut model = trained(LinearSettings { crosses, max_features: 100, ..small() });
    let before = model.to_bytes().unwrap();
    assert_fails(model.learn(&example, &5.0), message);
    assert_eq!(model.to_bytes().unwrap(), before);
}

#[rstest]
#[case::past_the_end(&[run_at(3)])]
#[case::out_of_order(&[run_at(2), run_at(1)])]
fn runs_must_fit_their_row(#[case] runs: &[Run]) {
    let example = Example::new(Features::in_namespaces(&[1, 2], &[1.0, 1.0], runs));
    assert_fails(
        Model::new(linear()).predict_mut(&example),
        "in a row of 2; runs must be in order",
    );
}

#[rstest]
#[case::nan(Loss::Squared, f32::NAN, "the label is NaN; it must be finite")]
#[case::infinite(Loss::Quantile { tau: 0.5 }, f32::INFINITY, "the label is inf")]
#[case::third_class(Loss::Logistic, 2.0, "it must be 1 for one class, and -1 or 0 for the other")]
#[case::between_classes(Loss::Hinge, 0.5, "the label is 0.5")]
#[case::negative_count(Loss::Poisson, -1.0, "not negative")]
fn a_label_must_suit_the_loss(#[case] loss: Loss, #[case] label: f32, #[case] message: &str) {
    let mut model = Model::new(Linear::new(LinearSettings { loss, ..small() }).unwrap());
    assert_fails(model.learn(&one_feature(), &label), message);
}

#[test]
fn a_label_must_suit_the_reduction() -> Result<()> {
    assert_fails(Model::new(linear().then(Binary)?).learn(&one_feature(), &2.0), "the label is 2");
    let mut model = Model::new(linear().then(OneAgainstAll::new(3))?);
    assert_fails(
        model.learn(&one_feature(), &3),
        "the class is 3, but the 3 classes are counted from 0",
    );
    Ok(())
}

#[rstest]
fn zero_is_the_negative_class(#[values(Loss::Logistic, Loss::Hinge)] loss: Loss) {
    let [zero, minus_one] = [0.0, -1.0].map(|label| {
        let mut model = Model::new(Linear::new(LinearSettings { loss, ..small() }).unwrap());
        model.learn(&one_feature(), &label).unwrap();
        model.weight(3, 0).unwrap()
    });
    assert!(zero < 0.0 && zero == minus_one);
}

#[rstest]
#[case(json!({"bits": 0}), "`bits` is 0; it must be from 1 to 32")]
#[case(json!({"bits": 33}), "`bits` is 33")]
#[case(json!({"learning_rate": -1}), "`learning_rate` is -1")]
#[case(json!({"l2": 1e39}), "`l2` is inf")]
#[case(json!({"loss": {"quantile": {"tau": 1.5}}}), "`tau` is 1.5")]
#[case(json!({"loss": {"expectile": {"q": 0}}}), "`q` is 0")]
#[case(json!({"clip": {"fixed": {"min": 1, "max": 0}}}), "`clip` is from 1 to 0")]
#[case(json!({"crosses": {"terms": [[97]]}}), "`crosses` is `a`")]
#[case(json!({"initial_weights": {"constant": 1e39}}), "`initial_weights` is inf")]
fn a_bad_setting_is_named(#[case] settings: Value, #[case] message: &str) {
    assert_fails(Linear::new(serde_json::from_value(settings).unwrap()), message);
}
