//! What the parser makes of lines, however they were saved.

use std::io::Write;

use flate2::write::GzEncoder;
use mlkit_learner::Hashing;
use mlkit_vw::{Batch, LabelFormat, Parser, TextSettings};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use crate::common::{Folder, clicks};

const CLEAN: &str = "1 2 'one |a x y:2 |b z\n-1 |a x c:red\n1 |b:0.5 z :3\n";

pub(crate) fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn parse(text: &[u8], hashing: Hashing) -> Batch {
    let (settings, mut batch) = (TextSettings { hashing, ..Default::default() }, Batch::default());
    Parser::new(settings, LabelFormat::Simple).unwrap().parse(text, &mut batch);
    batch
}

#[rstest]
#[case::tabs(CLEAN.replace(' ', "\t").into())]
#[case::more_spaces(CLEAN.replace(' ', "  ").replace('\n', " \n ").into())]
#[case::crlf(CLEAN.replace('\n', "\r\n").into())]
#[case::carriage_returns(CLEAN.replace('\n', "\r").into())]
#[case::no_last_line_end(CLEAN.trim_end().into())]
#[case::blank_lines(CLEAN.replace('\n', "\n\n \t\n").into())]
#[case::byte_order_marks(format!("\u{feff}{}", CLEAN.replace("\n-", "\n\u{feff}-")).into())]
#[case::utf16(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect())]
#[case::other_spellings(CLEAN.replace("1 2", "+1.0 2e0").replace("y:2", "y:+2. no:0").into())]
#[case::gzip(gzip(CLEAN))]
#[case::zstd(zstd::encode_all(CLEAN.as_bytes(), 0).unwrap())]
fn a_file_as_people_save_it_gives_the_clean_result(#[case] saved: Vec<u8>) {
    assert_eq!(
        Folder::with(saved).predictions("-d @data"),
        Folder::with(CLEAN).predictions("-d @data")
    );
}

#[rstest]
fn the_number_of_threads_changes_nothing(#[values(2, 7, 32)] threads: u32) {
    let folder = Folder::with(clicks(7000, 1).replace('\n', "\r\n"));
    let one = folder.predictions("-d @data -q ua --onethread -f @one");
    assert_eq!(one.lines().count(), 7000);
    assert_eq!(folder.predictions(&format!("-d @data -q ua --threads {threads} -f @many")), one);
    assert_eq!(folder.bytes("one"), folder.bytes("many"));
}

#[test]
fn a_line_may_outgrow_a_batch_up_to_the_limit() {
    let folder = Folder::with(format!("1 | a\n1 |{}\n", " word".repeat(60_000)));
    assert_eq!(folder.run("-d @data").summary.seen.features, 60_003);
    folder.assert_refuses("-d @data --max_line_bytes 1000", "data: line 2: it is over 1000 bytes");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_name_gets_the_index_that_the_learner_gives_it(
        names in prop::collection::vec("[0-9]{1,12}|[0-9a-zé/]{1,20}", 0..20),
        seed: u32,
        hash_numbers: bool,
    ) {
        let hashing = Hashing { seed, hash_numbers };
        let batch = parse(format!("|ns {}", names.join(" ")).as_bytes(), hashing);
        let (got, ..) = batch.examples.features.lines().get(0).unwrap().as_sparse().unwrap();
        let index = |name: &String| hashing.feature(hashing.namespace(b"ns"), name.as_bytes());
        prop_assert_eq!(got, names.iter().map(index).collect::<Vec<_>>());
    }

    #[test]
    fn any_line_is_an_example_or_a_notice(lines in prop::collection::vec("[|a1][-|:' \t.01ae\\x00]{0,12}", 1..8)) {
        let batch = parse(lines.join("\n").as_bytes(), Hashing::default());
        prop_assert_eq!(batch.lines as usize, lines.len());
        prop_assert_eq!(batch.examples.len() + batch.notices.len(), lines.len());
    }
}
