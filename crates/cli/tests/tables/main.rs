//! `train`, `predict`, `eval` and `inspect`, run as commands.

mod curate;

use std::fs;
use std::process::Stdio;

use assert_cmd::cargo::cargo_bin;
use rstest::{fixture, rstest};
use tempfile::TempDir;

const SAMPLE: &str = include_str!("../../../train/samples/deliveries.csv");

/// A folder with a table in `data.csv`, and its model in `model.mlkit`.
struct Folder(TempDir);

struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn run_with(&self, args: &str, stdin: &str) -> Ran {
        let mut command = assert_cmd::Command::new(cargo_bin!("mlkit"));
        let output =
            command.current_dir(&self.0).args(args.split(' ')).write_stdin(stdin).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code(), out, err }
    }

    fn succeed(&self, args: &str) -> String {
        let ran = self.run_with(args, "");
        assert_eq!(ran.code, Some(0), "{}", ran.err);
        ran.out
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

fn table() -> String {
    SAMPLE.split_inclusive('\n').take(151).collect()
}

#[fixture]
fn folder() -> Folder {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.write("data.csv", table());
    folder.succeed("train data.csv --label late");
    folder
}

#[rstest]
#[case::train("train data.csv --label late", &["Read 150 rows from data.csv", "order_id (a row id)", "constant guess", "Saved model.mlkit"])]
#[case::overrides("train data.csv --label late --passes 2 --ignore note --type distance_km=category", &["note (ignored)", "carrier, distance_km", "in 2 passes"])]
#[case::eval("eval model.mlkit data.csv", &["rows  150", "auc", "pr_auc", "accuracy", "log_loss"])]
#[case::inspect("inspect model.mlkit", &["Steps: label to index", "What matters most", "distance_km"])]
#[case::predict("predict model.mlkit data.csv --keep order_id", &["order_id,prediction,probability_no,probability_yes\n10001,"])]
fn a_command_says_what_it_found(folder: Folder, #[case] args: &str, #[case] wanted: &[&str]) {
    let out = folder.succeed(args);
    assert!(wanted.iter().all(|part| out.contains(part)), "{out}");
}

#[rstest]
#[case::two_classes("late", &["rows", "auc", "pr_auc", "accuracy", "log_loss"])]
#[case::a_number("distance_km", &["rows", "r2", "rmse", "mae"])]
fn eval_gives_its_measures_as_json(folder: Folder, #[case] label: &str, #[case] keys: &[&str]) {
    folder.succeed(&format!("train data.csv --label {label} --out other"));
    let json: serde_json::Map<_, _> =
        serde_json::from_str(&folder.succeed("eval other data.csv --json")).unwrap();
    assert!(json.keys().take(keys.len()).eq(keys));
    assert!(keys.iter().all(|&key| json[key].is_number()));
}

#[rstest]
fn a_pipe_gives_the_model_and_the_predictions_of_a_file(folder: Folder) {
    assert_eq!(folder.run_with("train - --label late --out piped", &table()).code, Some(0));
    assert_eq!(folder.read("piped"), folder.read("model.mlkit"));
    assert_eq!(
        folder.run_with("predict piped -", &table()).out,
        folder.succeed("predict model.mlkit data.csv")
    );
}

#[rstest]
fn a_report_is_written(
    folder: Folder,
    #[values("train data.csv --label late", "eval model.mlkit data.csv", "inspect model.mlkit")]
    args: &str,
) {
    folder.succeed(&format!("{args} --report page.html"));
    assert!(String::from_utf8(folder.read("page.html")).unwrap().contains("Calibration"));
}

#[rstest]
#[case::wrong_label("train data.csv --label lat", "", "the nearest are `late`")]
#[case::ragged_row("train bad.csv --label b", "a,b\n1,x\n2,y\n3\n4,y\n", "line 4")]
#[case::empty_file("train bad.csv --label b", "", "bad.csv")]
#[case::one_valued_label("train bad.csv --label b", "a,b\n1,x\n2,x\n", "is `x` in every row")]
#[case::no_such_file("train absent.csv --label b", "", "absent.csv")]
#[case::output_is_input("train data.csv --label late --out data.csv", "", "would be overwritten")]
#[case::no_such_folder(
    "train data.csv --label late --out absent/model",
    "",
    "absent/model: cannot write"
)]
#[case::missing_column(
    "predict model.mlkit bad.csv --out old.csv",
    "shipped,carrier,note,weight_kg\n",
    "`distance_km`"
)]
#[case::late_bad_row(
    "predict model.mlkit data.csv bad.csv --out old.csv",
    "shipped,carrier,note,weight_kg,distance_km\n,,,heavy,\n",
    "bad.csv"
)]
#[case::no_model("predict data.csv data.csv --out old.csv", "", "data.csv: not an mlkit model")]
#[case::damaged_model("eval cut.mlkit data.csv", "", "cut.mlkit: the model is damaged")]
fn a_failure_says_where_and_changes_no_file(
    folder: Folder,
    #[case] args: &str,
    #[case] bad: &str,
    #[case] want: &str,
) {
    let model = folder.read("model.mlkit");
    folder.write("bad.csv", bad);
    folder.write("old.csv", "old");
    folder.write("cut.mlkit", &model[..model.len() / 2]);

    let ran = folder.run_with(args, "");
    assert_eq!((ran.code, ran.out.as_str()), (Some(1), ""));
    assert!(ran.err.contains(want), "{}", ran.err);
    assert_eq!(
        (folder.read("model.mlkit"), folder.read("old.csv"), folder.read("data.csv")),
        (model, "old".into(), table().into())
    );
    assert_eq!(folder.file_count(), 5);
}

#[rstest]
fn wrong_usage_exits_with_2(
    folder: Folder,
    #[values(
        "train data.csv",
        "train data.csv --label late --passes 0",
        "train data.csv --label late --type note",
        "fit"
    )]
    args: &str,
) {
    assert_eq!(folder.run_with(args, "").code, Some(2));
}

#[rstest]
fn skipped_rows_are_counted(folder: Folder) {
    let ran = folder.run_with("train - --label late --skip-bad-rows", &(table() + "1,2\n3,4\n"));
    assert!(
        ran.err.contains("skipped 2 bad rows; the first: ") && ran.out.contains("Read 150 rows"),
        "{}",
        ran.err
    );
}

#[rstest]
fn a_closed_pipe_ends_quietly(folder: Folder) {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(cargo_bin!("mlkit"));
    let output = command
        .current_dir(&folder.0)
        .args(["predict", "model.mlkit", "data.csv"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}

#[rstest]
fn a_model_of_another_kind_is_inspected_and_otherwise_named(folder: Folder) {
    use mlkit::learner::{Linear, LinearSettings, Model};
    Model::new(Linear::new(LinearSettings::default()).unwrap())
        .save(folder.0.path().join("stack"))
        .unwrap();
    assert!(folder.succeed("inspect stack").contains("holds a learner stack"));
    assert!(
        folder.run_with("predict stack data.csv", "").err.contains("use it with `mlkit::learner`")
    );
}
