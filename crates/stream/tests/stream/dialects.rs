//! Sound shards of every kind.

use mlkit_stream::{Bytes, Decoded, Decoder, KeyRule, Origin, Sample};
use proptest::prelude::*;
use rstest::rstest;
use tar::{EntryType, Header};

use crate::support::{Folder, gzip, numbered, outline, outlines, seeded, tar, tar_in};

const MEMBERS: [&str; 3] = ["a.jpg", "a.txt", "b.jpg"];
const SAMPLES: [&str; 2] = ["a: jpg txt", "b: jpg"];

fn samples(bytes: Vec<u8>) -> Vec<Sample> {
    Folder::new().dataset(bytes).epoch(0).unwrap().map(Result::unwrap).collect()
}

fn with_pax(records: &[(&str, &str)], path: &str, data: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    builder
        .append_pax_extensions(records.iter().map(|(key, value)| (*key, value.as_bytes())))
        .unwrap();
    let mut header = Header::new_ustar();
    header.set_size(data.len() as u64);
    builder.append_data(&mut header, path, data).unwrap();
    builder.into_inner().unwrap()
}

#[rstest]
#[case::v7(tar_in(Header::new_old, &MEMBERS))]
#[case::ustar(tar_in(Header::new_ustar, &MEMBERS))]
#[case::gnu(tar(&MEMBERS))]
#[case::joined([tar(&MEMBERS[..2]), vec![0; 4096], tar(&MEMBERS[2..])].concat())]
#[case::joined_inside_a_sample([tar(&MEMBERS[..1]), tar(&MEMBERS[1..])].concat())]
#[case::gzip(gzip(&tar(&MEMBERS)))]
#[case::gzip_members(tar(&MEMBERS).chunks(700).flat_map(gzip).collect())]
#[case::zstd(zstd::encode_all(&tar(&MEMBERS)[..], 1).unwrap())]
#[case::bzip2(include_bytes!("three-members.tar.bz2").to_vec())]
#[case::xz(include_bytes!("three-members.tar.xz").to_vec())]
fn every_dialect_gives_the_same_samples(#[case] bytes: Vec<u8>) {
    let samples = samples(bytes);
    assert_eq!(samples.iter().map(outline).collect::<Vec<_>>(), SAMPLES);
    assert_eq!(samples[0].text("txt").unwrap(), "a.txt");
}

#[rstest]
#[case::first_dot(&["a.seg.png", "a.jpg"], &["a: seg.png jpg"])]
#[case::dots_in_folders(&["v1.2/", "v1.2/a.jpg", "v1.3/a.jpg"], &["v1.2/a: jpg", "v1.3/a: jpg"])]
#[case::letter_case(&["A.JPG", "a.Été"], &["A: jpg", "a: été"])]
#[case::no_dot(&["a.jpg", "README", "a.txt"], &["a: jpg txt"])]
#[case::hidden(&["d/._a.jpg", "d/a.jpg", "d/._a.txt", "d/a.txt"], &["d/a: jpg txt"])]
#[case::metadata(&["__meta__/a.json", "__a.b__", "__a.jpg"], &["__a: jpg"])]
#[case::looks_like_bzip2(&["BZh9.txt"], &["BZh9: txt"])]
#[case::nothing(&[], &[])]
fn names_become_keys_and_fields(#[case] members: &[&str], #[case] want: &[&str]) {
    assert_eq!(outlines(&Folder::new().dataset(tar(members))), want);
}

#[test]
fn joined_archives_may_each_number_from_zero() {
    let bytes = [numbered("a", 1), numbered("a", 2), numbered("a", 2)].concat();
    assert_eq!(samples(bytes).len(), 5);
}

#[test]
fn long_names_are_whole() {
    let key = format!("{}/{}", "d".repeat(120), "k".repeat(90));
    let path = format!("{key}.txt");
    let pax = with_pax(&[("path", &path), ("mtime", "-1.5")], "short", b"");
    for bytes in [tar(&[&path]), tar_in(Header::new_ustar, &[&path]), pax] {
        assert_eq!(*samples(bytes)[0].key(), key.as_str());
    }
}

#[test]
fn holes_are_filled() {
    let map = [("GNU.sparse.size", "8"), ("GNU.sparse.map", "1,2,6,1")];
    assert_eq!(samples(with_pax(&map, "a.bin", b"xyz"))[0].text("bin").unwrap(), "\0xy\0\0\0z\0");
}

#[test]
fn a_volume_label_is_no_member() {
    let mut label = Header::new_gnu();
    label.set_path("backup.2").unwrap();
    label.set_entry_type(EntryType::new(b'V'));
    label.set_cksum();
    assert_eq!(samples([label.as_bytes(), &tar(&MEMBERS)[..]].concat()).len(), 2);
}

#[rstest]
#[case::hard(&["d/a.cls=7", "d/b.cls=>d/a.cls"])]
#[case::symbolic(&["d/a.cls=7", "e/b.cls->../d/./a.cls"])]
#[case::forward(&["a.cls->b.cls", "b.cls=7"])]
#[case::chain(&["blob=7", "a.cls=>blob", "b.cls->a.cls"])]
fn links_are_resolved(#[case] members: &[&str], #[values(false, true)] compressed: bool) {
    let bytes = if compressed { gzip(&tar(members)) } else { tar(members) };
    let labels: Vec<_> =
        samples(bytes).iter().map(|sample| sample.integer("cls").unwrap()).collect();
    assert_eq!(labels, [7, 7]);
}

#[test]
fn a_dot_in_a_title_is_pointed_out_and_the_last_dot_mends_it() {
    let folder = Folder::new();
    let dataset = folder.dataset(tar(&["track 2.0.mp3", "track 2.1.mp3"]));
    assert!(dataset.check().unwrap().dotted.unwrap().contains("track 2"));
    assert_eq!(outlines(&dataset.key_rule(KeyRule::LastDot)), ["track 2.0: mp3", "track 2.1: mp3"]);
}

#[test]
fn members_larger_than_a_buffer_are_read_and_counted() {
    let folder = Folder::new();
    let payload = "0123456789".repeat(70_000);
    let dataset = folder.dataset(tar(&["a", "b", "c"].map(|key| format!("{key}.bin={payload}"))));
    assert_eq!(dataset.count().unwrap(), [3]);
    assert!(dataset.bytes_read() < 300_000, "counting seeks over payloads");
    assert_eq!(dataset.check().unwrap().crc32, crc32fast::hash(payload.repeat(3).as_bytes()));
}

#[rstest]
fn totals_do_not_depend_on_threads(#[values(0, 1, 2, 7, 32)] threads: usize) {
    let folder = Folder::new();
    let dataset = mlkit_stream::Dataset::new(folder.shards("s", &[5, 0, 300, 2])).threads(threads);
    let payloads = |sample: Sample| {
        sample.fields().iter().flat_map(|field| field.data().to_vec()).collect::<Vec<_>>()
    };
    let all: Vec<u8> =
        dataset.epoch(0).unwrap().flat_map(|sample| payloads(sample.unwrap())).collect();
    let totals = dataset.check().unwrap();
    assert_eq!(
        (totals.samples, totals.bytes, totals.crc32),
        (307, all.len() as u64, crc32fast::hash(&all))
    );
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_decoder_takes_pieces_of_any_size_and_copies_nothing(piece in 1..3000_usize) {
        let whole = Bytes::from(numbered(&"long".repeat(30), 5));
        let mut decoder = Decoder::new(Origin::Url("memory".into()));
        let (mut found, mut input) = (Vec::new(), Bytes::new());
        for start in (0..whole.len()).step_by(piece) {
            input = whole.slice(start - input.len()..whole.len().min(start + piece));
            while let Decoded::Sample(sample) = decoder.decode(&mut input).unwrap() {
                found.push(sample);
            }
        }
        found.extend(decoder.finish(&input).unwrap());
        prop_assert_eq!(found.len(), 5);
        for sample in found {
            prop_assert!(whole.as_ptr_range().contains(&sample.bytes("txt").unwrap().as_ptr()));
        }
    }
}
