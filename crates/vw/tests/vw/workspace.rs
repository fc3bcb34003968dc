//! Models in memory, merging, and judging a policy by a log.

use mlkit_vw::{Answer, Input, OffPolicy, SavedModel, Workspace, merge};
use rstest::rstest;

use crate::common::{Folder, clicks};

fn workspace(flags: &str) -> Workspace {
    Workspace::from_flags(flags.split_whitespace()).unwrap()
}

#[rstest]
#[case("", "1 |a x", "Scalar(0.0)")]
#[case("--oaa 2 --scores", "2 |a x", "Scalars([0.0, 0.0])")]
#[case("--cb_adf", "0:1:0.5 |a x", "ActionScores([ActionValue { action: 0, value: 0.0 }])")]
#[case("--cb_explore 1", "1:1:1 |a x", "ActionProbs([ActionValue { action: 0, value: 1.0 }])")]
#[case("--csoaa 3", "3:0 2:1 |a x", "Multiclass(2)")]
#[case("--multilabel_oaa 2", "1 |a x", "Multilabels([])")]
#[case("--binary --probabilities --loss_function logistic", "1 |a x", "Prob(0.5)")]
#[case("--oaa 2 --probabilities", "1 |a x", "MulticlassProbs([0.5, 0.5])")]
#[case(
    "--ccb_explore_adf",
    "ccb action |a\nccb slot |",
    "DecisionProbs([[ActionValue { action: 0, value: 1.0 }]])"
)]
fn each_kind_of_prediction_has_a_learner(
    #[case] flags: &str,
    #[case] text: &str,
    #[case] want: &str,
) {
    assert_eq!(format!("{:?}", workspace(flags).learn(text).unwrap()), format!("[{want}]"));
}

#[test]
fn a_malformed_line_stops_all_of_its_text() {
    let mut model = workspace("");
    let error = model.learn("1 |a x\n1 |a x:1,5").unwrap_err().to_string();
    assert!(error.starts_with("text: line 2, column 8"), "{error}");
    assert_eq!(model.predict("|a x").unwrap(), [Answer::Scalar(0.0)]);
    assert!(Workspace::from_flags(["-p", "out"]).unwrap_err().to_string().contains("-p"));
}

#[rstest]
fn merged_parts_do_about_as_well_as_one_run(
    #[values("", "--coin", "-q ua --bootstrap 2")] flags: &str,
) {
    let folder = Folder::with(clicks(500, 9));
    for (name, lines) in [("a", 1000), ("b", 3000)] {
        folder.write(name, clicks(lines, lines as u64));
        folder.run(&format!("-d @{name} {flags} -f @{name}.model"));
    }
    folder.run(&format!("-d @a @b {flags} -f @whole"));
    let merged = merge([folder.path("a.model"), folder.path("b.model")], None).unwrap();
    merged.save(folder.path("merged")).unwrap();

    let loss =
        |model| folder.run(&format!("-d @data -t -i @{model}")).summary.average_loss.unwrap();
    assert_eq!(merged.progress().examples, 4000);
    assert!(loss("merged") < loss("whole") + 0.03 && loss("merged") < 0.9);
    folder.run("-d @data -i @merged");
}

#[rstest]
#[case::bits("-b 12", "`settings.linear.bits`: one has 18 and the other 12")]
#[case::hashing("--hash_seed 1", "settings.text.hashing.seed")]
#[case::task("--binary", r#"one has "regression" and the other "binary""#)]
fn unlike_models_are_refused(#[case] flags: &str, #[case] message: &str) {
    let folder = Folder::with(clicks(5, 1));
    folder.run("-d @data -f @a");
    folder.run(&format!("-d @data {flags} -f @b"));
    let error = merge([folder.path("a"), folder.path("b")], None).unwrap_err().to_string();
    assert!(error.contains("b: does not fit") && error.contains(message), "{error}");
}

/// Even choices among three actions, of which the user's own costs 0.2 and the others 0.8.
fn log(has_events: bool, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let event = |_| {
        let (user, chosen) = (random.u32(..3), random.u32(..3));
        let cost = u8::from(random.f32() < if user == chosen { 0.2 } else { 0.8 });
        let label = format!("{}:{cost}:0.333333", chosen + 1);
        if !has_events {
            return format!("{label} |u u{user}\n");
        }
        let action =
            |action| format!("{} |a a{action}\n", if action == chosen { &*label } else { "" });
        format!("shared |u u{user}\n{}\n", (0..3).map(action).collect::<String>())
    };
    (0..3000).map(event).collect()
}

#[rstest]
#[case("--cb_adf -q ua", 0.2)]
#[case("--cb_explore_adf -q ua --epsilon 0.5", 0.4)]
#[case("--cb 3", 0.2)]
#[case("--cb_explore 3 --epsilon 0.5", 0.4)]
fn a_log_tells_what_a_policy_would_cost(#[case] flags: &str, #[case] truth: f64) {
    let folder = Folder::with(log(flags.contains("adf"), 1));
    folder.write("later", log(flags.contains("adf"), 2));
    folder.run(&format!("-d @data {flags} -f @policy"));
    let (policy, input) =
        (SavedModel::open(folder.path("policy")).unwrap(), Input::files([folder.path("later")]));
    let found =
        OffPolicy { policy, input, confidence: 0.99 }.execute(&mut std::io::sink()).unwrap();

    assert_eq!((found.events, found.doubt()), (3000, None));
    assert!(found.logged.low < 0.6 && 0.6 < found.logged.high);
    for estimate in [found.inverse_propensity, found.self_normalized, found.doubly_robust] {
        assert!(
            estimate.low < truth && truth < estimate.high && estimate.high < truth + 0.07,
            "{estimate:?}"
        );
    }
}
