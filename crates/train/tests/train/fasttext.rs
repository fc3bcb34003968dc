use fastrand::Rng;
use itertools::Itertools;
use mlkit_train::{Model, Role, Task, Trainer};
use rstest::rstest;

use crate::support::{csv, files, held_back, measure, predictions, role, train};

const TOPICS: [(&str, &str); 3] = [("fish", "trout"), ("fruit", "pear"), ("wine", "merlot")];

/// Each line has up to `most` topics, and a word that tells each.
fn lines(count: usize, seed: u64, most: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let line = |_| {
        let count = rng.usize(1..=most);
        let (labels, words): (Vec<_>, Vec<_>) =
            rng.choose_multiple(TOPICS, count).into_iter().unzip();
        format!("__label__{} w{} {}\n", labels.join(" __label__"), rng.u16(..), words.join(" "))
    };
    (0..count).map(line).collect()
}

#[rstest]
#[case::fasttext("__label__a x\n", Some("label"))]
#[case::csv("label,text\na,x\n", None)]
fn only_fasttext_marks_its_label(#[case] content: &str, #[case] want: Option<&str>) {
    assert_eq!(files(content).label().unwrap(), want);
}

#[test]
fn labels_are_classes_and_the_rest_is_text_whatever_they_look_like() {
    let lines: String =
        (0..60).map(|row| format!("__label__{} {}\n", 7 * (row % 20), row % 20)).collect();
    let model = train(&lines, "label");
    assert_eq!((model.summary().task, model.classes().len()), (Task::Classification, 20));
    assert_eq!(role(&model, "text"), Role::Text);
}

#[test]
fn several_labels_a_line_each_get_their_own_probability() {
    let model = train(&lines(400, 1, 2), "label");
    let model = Model::from_container(model.to_container().unwrap()).unwrap();
    assert_eq!(model.summary().task, Task::Multilabel);
    assert_eq!(model.classes(), ["fish", "fruit", "wine"]);
    assert!(held_back(&model, "micro_f1") > 0.99);

    let predicted = predictions(&model, "text\nw1 trout merlot\nw2 pear\n");
    let labels = predicted.lines().map(|line| line.rsplit(',').next().unwrap()).collect_vec();
    assert_eq!(labels, ["labels", "fish wine", "fruit"]);
}

#[test]
fn the_measures_of_several_labels_count_each_class() {
    let model = train(&lines(400, 1, 2), "label");
    // Four are said and five are there, of which three are the same.
    let test = "__label__fish __label__wine w1 trout merlot\n__label__fruit __label__new w2 pear\n\
                __label__wine w3 trout\nw4 pear\n";
    let quality = model.evaluate(&files(test)).unwrap();
    assert_eq!((quality.rows, quality.unlabelled_rows), (3, 1));
    assert_eq!(quality.get("accuracy"), Some(2.0 / 3.0));
    assert_eq!(quality.get("micro_f1"), Some(6.0 / 9.0));
}

#[test]
fn a_model_of_one_label_is_right_if_a_line_has_its_class() {
    assert_eq!(measure(&train(&lines(200, 1, 1), "label"), &lines(100, 2, 2), "accuracy"), 1.0);
}

#[test]
fn a_table_can_have_several_labels_too() {
    let table = csv("size,tags", 300, 1, |_, rng| {
        let size = rng.u8(..90);
        format!("{size},{}", ["small", "small large", "large"][usize::from(size / 30)])
    });
    let model = Trainer::new("tags").task(Task::Multilabel).passes(20.try_into().unwrap());
    assert!(held_back(&model.fit(&files(table)).unwrap(), "micro_f1") > 0.95);
}
