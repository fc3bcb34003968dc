//! One folder a data key, joined by sample key.

use mlkit_stream::{Dataset, Error, Missing, Resumable, Shards, Stream};
use rstest::rstest;

use crate::support::{Folder, outline, read, tar};

/// Each letter is a key.
fn dataset(folder: &Folder, images: &str, captions: &str, missing: Missing) -> Dataset {
    for (key, field, letters) in [("images", "jpg", images), ("captions", "txt", captions)] {
        let members: Vec<_> = letters.chars().map(|letter| format!("{letter}.{field}")).collect();
        folder.put(&format!("{key}/part/0.tar"), tar(&members));
    }
    Dataset::new(Shards::columns(folder.root(), ["images", "captions"], ["part/*.tar"]).unwrap())
        .missing(missing)
}

/// In `want`, a capital has both fields, and a small letter one.
#[rstest]
#[case::aligned("abc", "abc", Missing::Error, "ABC", true)]
#[case::gap("abc", "ac", Missing::Error, "A", false)]
#[case::short("abc", "ab", Missing::Error, "AB", false)]
#[case::long("ab", "abc", Missing::Error, "AB", false)]
#[case::skip_on_both_sides("zbcd", "yzcx", Missing::Skip, "ZC", true)]
#[case::absent_on_both_sides("zbcd", "yzcx", Missing::Absent, "yZbCdx", true)]
#[case::empty_side("ab", "", Missing::Absent, "ab", true)]
#[case::swapped_is_never_skipped("abc", "acb", Missing::Skip, "A", false)]
fn samples_are_joined_by_key(
    #[case] images: &str,
    #[case] captions: &str,
    #[case] missing: Missing,
    #[case] want: &str,
    #[case] is_sound: bool,
) {
    let folder = Folder::new();
    let (given, error) = read(&dataset(&folder, images, captions, missing));
    let letter = |line: &String| match line.ends_with(": images.jpg captions.txt") {
        true => line[..1].to_uppercase(),
        false => line[..1].to_owned(),
    };
    assert_eq!(given.iter().map(letter).collect::<String>(), want);
    assert_eq!(matches!(error, Some(Error::KeyMismatch { .. })), !is_sound, "{error:?}");
}

#[rstest]
fn a_join_resumes_anywhere(#[values(Missing::Skip, Missing::Absent)] missing: Missing) {
    let folder = Folder::new();
    let dataset = dataset(&folder, "abdefhij", "bcdfg", missing);
    let whole: Vec<_> = dataset.epoch(0).unwrap().map(Result::unwrap).collect();
    for stop in 0..=whole.len() {
        let mut first = dataset.epoch(0).unwrap();
        first.by_ref().take(stop).for_each(drop);
        let mut rest = dataset.resume(&first.state()).unwrap();
        assert_eq!(rest.by_ref().map(Result::unwrap).collect::<Vec<_>>(), whole[stop..]);
        assert_eq!(rest.tally().unmatched, if missing == Missing::Skip { 7 } else { 0 });
    }
}

#[test]
fn the_cosmos_chain_runs() {
    let folder = Folder::new();
    folder.put("images/0.tar", tar(&["a.seg.png", "b.seg.png"]));
    folder.put("keys_to_skip/0.tar", tar(&["a.txt=1\n", "b.txt=0"]));
    let shards = Shards::columns(folder.root(), ["images", "keys_to_skip"], ["0.tar"]).unwrap();
    let samples = Dataset::new(shards)
        .epoch(0)
        .unwrap()
        .remove_extensions_from_keys()
        .skip_keys()
        .update_url();
    let samples: Vec<_> = samples.map(Result::unwrap).collect();
    assert_eq!(samples.iter().map(outline).collect::<Vec<_>>(), ["b: images.seg keys_to_skip"]);
    assert_eq!(samples[0].origin().url(), format!("{}/0.tar", folder.root()));
}
