//! `mlkit batch`.

use std::fs;

use assert_cmd::Command;
use mlkit::collate::{Sequences, write_indexed};
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::TempDir;

const TOKENIZER: &str = r#"{
    "version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "unk_token": "?", "vocab": {"<pad>": 0, "</s>": 1, "?": 2, "a": 3}}
}"#;
const FILES: [(&str, &str); 7] = [
    ("tokenizer.json", TOKENIZER),
    ("dict.txt", "a 5\n"),
    ("text.en", "a a\na\n"),
    ("text.de", "a\r\na a a\r\n"),
    ("mac.en", "a a\ra\r"),
    ("short.de", "a\n"),
    ("pairs.jsonl", "{\"txt\": \"a a\", \"de\": \"a\"}\n{\"txt\": \"a\", \"de\": \"a a a\"}\n"),
];

/// The same two pairs as text, in a shard, and in `.bin` files.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    for (name, side) in
        [("en", [vec![4, 4, 2], vec![4, 2]]), ("de", [vec![4, 2], vec![4, 4, 4, 2]])]
    {
        write_indexed(folder.path().join(name), Sequences::from_iter(side).iter(), 8).unwrap();
    }
    mlkit(&folder, "shards write pairs.jsonl --out %d.tar").unwrap();
    folder
}

fn mlkit(folder: &TempDir, args: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlkit"));
    let done = command.current_dir(folder).args(args.split(' ')).output().unwrap();
    let [out, error] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if done.status.success() { Ok(out) } else { Err(error) }
}

fn totals(folder: &TempDir, args: &str) -> Value {
    serde_json::from_str(&mlkit(folder, &format!("batch {args} --max-tokens 16 --json")).unwrap())
        .unwrap()
}

#[test]
fn indexed_files_text_and_shards_give_the_same_arrays() {
    let folder = folder();
    let want = totals(&folder, "--source en --target de");
    assert_eq!(
        json!([want["batches"], want["pairs"], want["tokens"], want["padding"]]),
        json!([1, 2, 11, 3.0 / 14.0])
    );
    assert_eq!(totals(&folder, "--source text.en --target text.de --dictionary dict.txt"), want);
    assert_eq!(totals(&folder, "0.tar --target de --dictionary dict.txt --out all.npz"), want);
    assert!(fs::read(folder.path().join("all.npz")).unwrap().starts_with(b"PK"));
    assert_ne!(totals(&folder, "--source en --target de --target-tag 7")["crc32"], want["crc32"]);
}

#[rstest]
#[case::causal("0.tar --tokenizer .", [2, 3, 0])]
#[case::packed("0.tar --tokenizer tokenizer.json --pack 2", [3, 5, 0])]
#[case::packed_ids("--source en --pack 5 --eos-id 9", [2, 5, 0])]
#[case::seq2seq("0.tar --target de --tokenizer . --format seq2seq --decoder-start-id 0", [2, 7, 0])]
#[case::skipping("--source en --target de --max-length 3 --too-long skip", [1, 5, 1])]
#[case::one_rank("--source en --max-sentences 1 --rank 1 --ranks 2", [1, 3, 0])]
fn flags_shape_the_batches(#[case] args: &str, #[case] want: [u64; 3]) {
    let totals = totals(&folder(), args);
    assert_eq!(json!([totals["pairs"], totals["tokens"], totals["skipped"]]), json!(want));
}

#[rstest]
#[case::no_data("--json", "required")]
#[case::no_tokenizer("--source text.en", "give text a --tokenizer")]
#[case::shard_as_text("--source 0.tar --tokenizer .", "read it as a shard")]
#[case::old_line_ends("--source mac.en --tokenizer .", "carriage returns")]
#[case::unequal("--source text.en --target short.de --tokenizer .", "short.de has 1")]
#[case::too_long("--source en --target de --max-length 3", "sample 1 (line 2): has 4 tokens")]
#[case::over_an_input("--source en --out en.bin", "would be overwritten")]
#[case::no_eos("0.tar --tokenizer . --target de --source-tag 9 --out all.npz", "key `")]
fn faults_are_named_and_leave_no_file(#[case] args: &str, #[case] want: &str) {
    let folder = folder();
    let message = mlkit(&folder, &format!("batch {args} --max-tokens 16")).unwrap_err();
    assert!(message.contains(want), "{message}");
    assert!(!folder.path().join("all.npz").exists());
}
