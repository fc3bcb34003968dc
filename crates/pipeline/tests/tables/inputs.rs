//! Files, pipes and compression.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{Input, Table};
use rstest::rstest;
use tempfile::{TempDir, tempdir};

use crate::support::{assert_says, filler, input, read, read_input, shown, threads};

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn zstd(plain: &[u8]) -> Vec<u8> {
    zstd::encode_all(plain, 1).unwrap()
}

fn files(folder: &TempDir, contents: &[&str]) -> Input {
    Input::paths(contents.iter().enumerate().map(|(number, content)| {
        let path = folder.path().join(format!("part-{number}"));
        fs::write(&path, content).unwrap();
        path
    }))
}

#[rstest]
fn reads_compressed_files_unless_cut(#[values(gzip, zstd)] pack: fn(&[u8]) -> Vec<u8>) {
    let (table, plain) = (Table::new(), format!("a,b\n{}", filler(30_000)));
    let packed = pack(plain.as_bytes());
    assert_eq!(
        read_input(&table, &input(&packed)).unwrap(),
        read_input(&table, &input(plain)).unwrap()
    );
    for length in [6, packed.len() / 2, packed.len() - 1] {
        assert_says(read(&table, &packed[..length]), &["t: ", "cut short"]);
    }
}

#[test]
fn several_files_are_bound_by_name() {
    let folder = tempdir().unwrap();
    let parts = ["a,b\n1.5,2\n", "B;a\nx;2,5\n", "a,b\n", "{\"b\":null,\"a\":3}\n"];
    let input = files(&folder, &parts);
    assert_eq!(shown(&read_input(&Table::new(), &input).unwrap()), "a|b / 1.5|2 / 2.5|x / 3.0|_");
    assert!(input.name().ends_with("part-0 and 3 more files"));
}

#[rstest]
#[case::fewer("a\n1\n", &["part-1: ", "part-0", "lacks `b`"])]
#[case::more("a,b,c\n1,2,3\n", &["part-1: ", "adds `c`"])]
#[case::empty("", &["part-1: is empty"])]
#[case::ragged("a,b\n1,2\n3\n", &["part-1, line 3"])]
fn a_faulty_file_is_named(#[case] second: &str, #[case] parts: &[&str]) {
    let folder = tempdir().unwrap();
    assert_says(Table::new().fit(&files(&folder, &["a,b\n1,2\n", second])), parts);
}

#[test]
fn an_absent_file_is_named() {
    let folder = tempdir().unwrap();
    let absent = Input::path(folder.path().join("absent.csv"));
    assert_says(Table::new().fit(&absent), &["absent.csv: cannot read"]);
    assert_says(Table::new().fit(&files(&folder, &[])), &["no input"]);
    assert_eq!(Input::path("-").name(), "standard input");
}

#[cfg(unix)]
#[rstest]
fn a_pipe_gives_the_same_batches_again_and_again(#[values(1, 2, 7, 32)] count: usize) {
    let batches = |table: Table, input: &Input| {
        let data = table.fit(input).unwrap().load(input).unwrap();
        data.batches().unwrap().map(Result::unwrap).collect_vec()
    };
    let content = format!("a,b\n{}", filler(40_000));
    let expected = batches(threads(1), &input(&content));
    assert!(expected.len() > 2);

    let folder = tempdir().unwrap();
    let path = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let pipe = Input::path(&path);
    let writer = std::thread::spawn(move || fs::write(path, content).unwrap());
    assert_eq!(batches(threads(count), &pipe), expected);
    assert_eq!(batches(threads(count), &pipe.clone()), expected);
    writer.join().unwrap();
}

#[test]
fn batches_of_a_wide_table_have_tens_of_rows() {
    let header = (0..5000).map(|column| format!("c{column}")).join(",");
    let input =
        input(format!("{header}\n{}", format!("{}\n", ["12.25"; 5000].join(",")).repeat(80)));
    let data = Table::new().fit(&input).unwrap().load(&input).unwrap();
    let first = data.batches().unwrap().next().unwrap().unwrap();
    assert!(first.num_columns() == 5000 && first.num_rows() >= 40, "{}", first.num_rows());
}
