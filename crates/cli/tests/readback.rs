//! `mlkit decode` and `mlkit score`.

use std::fs;

use assert_cmd::Command;
use rstest::rstest;
use serde_json::Value;

const TOKENIZER: &str = r#"{
    "model": {"type": "Unigram", "vocab": [["▁red", 0], ["▁fox", 0], ["▁hen", 0], ["▁?", 0]]},
    "decoder": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
}"#;
const FILES: [(&str, &str); 4] = [
    ("tokenizer.json", TOKENIZER),
    ("ref.en", "red fox\nred fox\n"),
    ("ref.json", r#"{"b": "red fox", "a": ["x", "red fox"]}"#),
    ("ref.zh", "红色的狐狸\n"),
];

/// The exit status, the output and the messages.
fn mlkit(args: &str, input: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlkit"));
    let done =
        command.current_dir(&folder).args(args.split(' ')).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (done.status.code().unwrap(), text(done.stdout), text(done.stderr))
}

#[rstest]
#[case::lines("[0, 1, -100]\n[0, 2]\n", "ref.en")]
#[case::map(r#"{"a": [0, 1], "b": [0, 2]}"#, "ref.json")]
fn decode_pipes_into_score(#[case] ids: &str, #[case] references: &str) {
    let (_, texts, _) = mlkit("decode - --tokenizer .", ids);
    let (_, json, _) = mlkit(&format!("score - {references} --metric exact_match --json"), &texts);
    let report: Value = serde_json::from_str(&json).unwrap();
    assert_eq!((&report["metric"], &report["score"]), (&"exact_match".into(), &50.0.into()));
    assert!(report["signature"].as_str().unwrap().contains("norm:squad"));
}

#[rstest]
#[case::preset(
    "decode - --tokenizer . --preset scrolls",
    "[1, 3, 9]",
    "\"fox?\"\n",
    "dropped 1 id"
)]
#[case::text_needs_no_tokenizer("decode -", "\" a \"", "\"a\"\n", "")]
#[case::by_sentence("score - ref.en --metric f1 --by-sentence", "red\nx", "2\tf1\t0.00", "")]
#[case::paired("score - ref.en --metric f1 --baseline ref.en", "x\nx", "-100.00 from 100.00", "")]
#[case::interval("score - ref.en --metric f1 --interval", "x\nx", "(95%: 0.00 to 0.00)", "")]
#[case::lost_letters("score ref.zh ref.zh --metric scrolls", "", "0.00", "left out 10 letters")]
fn results_and_notes_go_apart(
    #[case] args: &str,
    #[case] input: &str,
    #[case] result: &str,
    #[case] note: &str,
) {
    let (status, output, messages) = mlkit(args, input);
    assert!(
        status == 0 && output.contains(result) && messages.contains(note),
        "{output}{messages}"
    );
}

#[rstest]
#[case::bad_id("decode - --tokenizer .", "[0]\n[0, -1]", 1, "line 2, position 1: -1")]
#[case::unequal_lines("score - ref.en --metric bleu", "a\nb\nc", 1, "3 lines, and ref.en has 2")]
#[case::chinese("score ref.zh ref.zh --metric bleu", "", 1, "--tokenize zh")]
#[case::unknown_metric("score - ref.en --metric blue", "", 2, "rougeLsum")]
#[case::idle_setting("score - ref.en --metric bleu --stem", "", 2, "are for ROUGE")]
#[cfg_attr(not(feature = "full"), case::no_hub("decode - --tokenizer a/b", "", 1, "`full`"))]
fn a_failure_says_what_to_do(
    #[case] args: &str,
    #[case] input: &str,
    #[case] status: i32,
    #[case] part: &str,
) {
    let (found, _, messages) = mlkit(args, input);
    assert!(found == status && messages.contains(part), "{found}: {messages}");
}
