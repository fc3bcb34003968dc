//! Maps, rows and arrays.

use std::num::NonZeroUsize;

use mlkit_decode::indexmap::IndexMap;
use mlkit_decode::ndarray::{Array2, ShapeBuilder, s};
use mlkit_decode::{Entry, Options, Texts, decode};
use rstest::rstest;

use crate::samples::{decoder, unigram};

#[rstest]
#[case::empty("{}", "{}")]
#[case::each_entry_has_its_own_shape(
    r#"{"z": [" a ", "b"], "y": " yes", "x": [[3, -100], [], [4]], "w": [3, 4], "v": []}"#,
    r#"{"z":["a","b"],"y":"yes","x":["Hello","","world"],"w":"Hello world","v":""}"#
)]
fn a_map_keeps_its_order_and_shapes(#[case] entries: &str, #[case] texts: &str) {
    let entries: IndexMap<String, Entry> = serde_json::from_str(entries).unwrap();
    let decoded = decode(&entries, &decoder(&unigram(), Options::default())).unwrap();
    assert_eq!(serde_json::to_string(&decoded).unwrap(), texts);
}

#[rstest]
fn a_mixed_or_deeper_list_is_refused(
    #[values(r#"[1, "a"]"#, "[[1], 2]", "[[[1]]]", "[1.5]", "7", "null")] json: &str,
) {
    assert!(serde_json::from_str::<Entry>(json).is_err());
}

#[rstest]
fn rows_decode_alike_in_any_layout_and_on_any_threads(#[values(1, 2, 7, 32)] threads: usize) {
    let decoder = decoder(&unigram(), Options::default().threads(NonZeroUsize::new(threads)));
    let id = |(row, column): (usize, usize)| ((row * 7 + column * column) % 28) as u16;
    let ids = Array2::from_shape_fn((5000, 100), id);
    let rows: Vec<_> = ids.outer_iter().map(|row| row.to_vec()).collect();
    let expected: Vec<_> = rows.iter().map(|row| decoder.decode(row).unwrap()).collect();

    let mut texts = Texts::new();
    decoder.decode_array(ids.view(), &mut texts).unwrap();
    assert!(texts.iter().eq(&expected));
    assert_eq!((texts.get(4999), texts.get(5000)), (Some(expected[4999].as_str()), None));
    let by_column = Array2::from_shape_fn((5000, 100).f(), |at| i32::from(id(at)));
    decoder.decode_array(by_column.slice(s![..;-1, ..]), &mut texts).unwrap();
    assert!(texts.iter().eq(expected.iter().rev()));
    decoder.decode_rows(&rows[..3], &mut texts).unwrap();
    assert!(texts.iter().eq(&expected[..3]));

    let mut spoiled = by_column;
    (spoiled[[3000, 5]], spoiled[[4900, 0]]) = (-7, -8);
    let error = decoder.decode_array(spoiled.view(), &mut texts).unwrap_err();
    assert!(error.to_string().starts_with("row 3000, position 5: -7"), "{error}");
    assert!(texts.is_empty());
}
