//! From flags to settings.

use mlkit_learner::{Crosses, LinearSettings, Loss, UpdateRule};
use mlkit_vw::{Affix, ClassOutput, Input, Run, Settings, Task, TextSettings};
use rstest::rstest;

use crate::common::{Folder, clicks};

#[test]
fn flags_become_the_settings_that_a_caller_would_write() {
    let flags = "a.vw --sgd -b20 --loss_function=logistic -q ab \\x20c --affix -2 --oaa 3 --scores";
    let run = Run::from_flags(flags.split(' ')).unwrap();
    let affixes = vec![Affix { namespace: b' ', is_prefix: false, len: 2 }];
    let expected = Settings {
        text: TextSettings { affixes, ..Default::default() },
        linear: LinearSettings {
            bits: 20,
            loss: Loss::Logistic,
            crosses: Crosses::new(["ab", " c"]),
            ..LinearSettings::with_rule(UpdateRule::PLAIN)
        },
        task: Task::OneAgainstAll { classes: 3, indexing: None, output: ClassOutput::Scores },
        ..Settings::default()
    };
    assert_eq!((&run.jobs[0].settings, run.input), (&expected, Input::files(["a.vw"])));
}

#[rstest]
#[case::absent("--daemon", "does not have the flag --daemon")]
#[case::absent_with_a_value("--lda=5", "does not have the flag --lda")]
#[case::short_cross("-q a", "2 namespaces")]
#[case::long_affix("--affix +8", "from 1 to 7")]
#[case::skips_alone("--skips 1", "needs --ngram")]
#[case::scores_alone("--scores", "need --oaa")]
#[case::stray_quantile("--quantile_tau 0.2", "need their --loss_function")]
#[case::empty_range("--min_prediction 0", "give both")]
#[case::negative_rate("-l -1", "learning_rate")]
#[case::two_caches("--cache_file @a --cache_file @b", "one --cache_file")]
#[case::missing_folder("-f @nowhere/model", "cannot write")]
#[case::data_as_model("-i @data", "not an mlkit model")]
fn a_wrong_flag_is_refused_by_name(#[case] flags: &str, #[case] expected: &str) {
    Folder::with("1 |a x\n").assert_refuses(&format!("-d @data {flags}"), expected);
}

#[rstest]
#[case::doubling("", &[1, 2, 4, 8])]
#[case::adding("-P 4", &[4, 8, 12])]
#[case::multiplying("-P 3.0", &[1, 3, 9])]
#[case::quiet("--quiet", &[])]
fn progress_comes_at_the_interval(#[case] flags: &str, #[case] expected: &[u32]) {
    let log = Folder::with(clicks(12, 1)).run(&format!("-d @data {flags}")).log;
    let rows = log.lines().filter(|line| line.starts_with(char::is_numeric));
    let counts = rows.map(|row| row.split_whitespace().nth(2).unwrap().parse().unwrap());
    assert_eq!(counts.collect::<Vec<u32>>(), expected);
    assert_eq!(log.is_empty(), expected.is_empty());
}

#[test]
fn several_models_over_one_reading_are_those_of_separate_runs() {
    let folder = Folder::with(clicks(200, 1));
    let lines = "-d @data --passes 3 -f @first\n\n--loss_function logistic -q ua -f @second\n";
    folder.write("lines", folder.expand(lines));
    folder.run("--args @lines");
    for (model, flags) in [("first", ""), ("second", "--loss_function logistic -q ua")] {
        folder.run(&format!("-d @data --passes 3 {flags} -f @alone"));
        assert_eq!(folder.bytes(model), folder.bytes("alone"));
    }
    folder.write("lines", folder.expand("-d @data -f @first\n--ngram 2 -f @second\n"));
    folder.assert_refuses("--args @lines", "share one reading");
}
