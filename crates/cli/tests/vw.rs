//! What only the process shows of `mlkit vw`: its streams and its exit status.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use rstest::rstest;

fn vw(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlkit"));
    command.arg("vw").args(flags.split_whitespace());
    command
}

#[rstest]
#[case::success("", "1 |a x\n", 0, "average loss = 1.000000")]
#[case::passes_over_a_pipe("--passes 3 --holdout_off", "1 |a x\n", 0, "passes used = 3")]
#[case::bad_line("", "1 |a x\n1 |a x:1,5\n", 1, "stdin: line 2, column 8")]
#[case::missing_file("-d no-such-file", "", 1, "no-such-file: cannot read")]
#[case::absent_flag("--daemon", "", 2, "--daemon")]
fn the_status_says_how_it_went(
    #[case] flags: &str,
    #[case] input: &str,
    #[case] status: i32,
    #[case] message: &str,
) {
    let output = assert_cmd::Command::from_std(vw(flags)).write_stdin(input).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(status), &b""[..]), "{log}");
    assert!(log.contains(message), "{log}");
}

#[test]
fn help_lists_the_flags() {
    let output = vw("--help").output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8(output.stdout).unwrap().contains("--loss_function"));
}

#[rstest]
fn a_line_on_an_open_pipe_is_answered_at_once(#[values("", "--onethread")] flag: &str) {
    let mut command = vw(&format!("--quiet -p /dev/stdout {flag}"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for tag in ["first", "second"] {
        writeln!(input, "0 '{tag}| x").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), format!("0 {tag}"));
    }
    input.write_all(b"yes | x\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_cache_of_a_pipe_serves_until_new_lines_come() {
    let folder = tempfile::tempdir().unwrap();
    let examples = |input: &str| {
        let mut command = assert_cmd::Command::from_std(vw("-c -p -"));
        command.current_dir(&folder).write_stdin(input).output().unwrap().stdout.lines().count()
    };
    assert_eq!([examples("1 | x\n1 | y\n"), examples(""), examples("1 | z\n")], [2, 2, 1]);
}

#[test]
fn bandits_are_merged_and_judged_by_a_log() {
    let folder = tempfile::tempdir().unwrap();
    let mlkit = |words: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mlkit"));
        let output = command.current_dir(&folder).args(words.split(' ')).output().unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let log = "0:-1:0.5 |a skis\n|a fans\n\n|a skis\n0:0:0.5 |a fans\n\n".repeat(50);
    std::fs::write(folder.path().join("log"), log).unwrap();
    for flags in ["-f first", "-f second", "-f wider -b 19"] {
        assert!(mlkit(&format!("vw log --cb_adf {flags}")).0);
    }

    let (merged, message) = mlkit("merge first wider --out both");
    assert!(!merged && message.contains("bits"), "{message}");
    assert!(mlkit("merge first second --out both").0);
    let (judged, table) = mlkit("off-policy both log");
    assert!(judged && table.contains("-1.0"), "{table}");
}
