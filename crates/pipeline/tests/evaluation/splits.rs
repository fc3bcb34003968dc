//! Which rows land where.

use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::{ArrayRef, Date32Array, Int64Array, StringArray, TimestampSecondArray};
use fastrand::Rng;
use itertools::Itertools;
use mlkit_pipeline::Data;
use mlkit_pipeline::split::{Split, TrainTest};
use rstest::rstest;

use crate::{column, numbers};

/// A column `by`, beside each row's position.
fn table(by: ArrayRef) -> Data {
    Data::from_columns([("row", numbers(0..by.len() as u32)), ("by", by)]).unwrap()
}

/// As many rows of each value, from 0 up, as `sizes` says.
fn runs(sizes: &[usize]) -> Data {
    table(numbers(sizes.iter().zip(0..).flat_map(|(&size, value)| vec![value; size])))
}

fn scattered(rows: usize, values: u32) -> Data {
    let mut rng = Rng::with_seed(3);
    table(numbers((0..rows).map(|_| rng.u32(0..values))))
}

fn count_of(value: usize, data: &Data) -> usize {
    column(data, "by").into_iter().filter(|&other| other == value as f64).count()
}

fn tested_rows(folds: &[TrainTest]) -> Vec<Vec<f64>> {
    folds.iter().map(|fold| column(&fold.test, "row")).collect()
}

#[rstest]
fn the_parts_depend_on_neither_batches_nor_threads(
    #[values(
        Split::random(),
        Split::stratified("by"),
        Split::by_group("by"),
        Split::by_time("by")
    )]
    split: Split,
    #[values((1, 1000), (2, 1), (7, 33), (32, 500))] reading: (usize, usize),
) {
    let (whole, (threads, length)) = (scattered(1000, 40), reading);
    let batch = whole.collect().unwrap();
    let slices = (0..1000).step_by(length).map(|at| batch.slice(at, length.min(1000 - at)));
    let recut = Data::from_batches(batch.schema(), slices).unwrap();
    let recut = recut.with_threads(NonZeroUsize::new(threads).unwrap());

    let all =
        |data| [vec![split.train_test(data, 0.3).unwrap()], split.folds(data, 3).unwrap()].concat();
    assert_eq!(tested_rows(&all(&recut)), tested_rows(&all(&whole)));
}

#[rstest]
fn folds_test_each_row_once_and_train_on_the_rest(
    #[values(Split::random(), Split::stratified("by"), Split::by_group("by"))] split: Split,
) {
    let (data, every) = (scattered(1003, 50), (0..1003).map(f64::from).collect_vec());
    let folds = split.folds(&data, 4).unwrap();
    let sorted =
        |rows: &[Vec<f64>]| rows.concat().into_iter().sorted_by(f64::total_cmp).collect_vec();
    assert_eq!(sorted(&tested_rows(&folds)), every);
    for fold in &folds {
        let (train, test) = (column(&fold.train, "row"), column(&fold.test, "row"));
        assert!(train.is_sorted() && test.is_sorted());
        assert_eq!((train.len() as u64, test.len() as u64), (fold.train_rows, fold.test_rows));
        assert_eq!(fold.test.count().unwrap(), test.len());
        assert_eq!(sorted(&[train, test]), every);
    }
    assert_ne!(tested_rows(&split.with_seed(1).folds(&data, 4).unwrap()), tested_rows(&folds));
}

#[rstest]
#[case::exact(1000, 0.2, 200)]
#[case::rounded(7, 0.25, 2)]
#[case::at_least_one(10, 0.001, 1)]
#[case::never_all(10, 0.999, 9)]
fn shares_are_exact_when_rows_are_free_to_move(
    #[values(Split::random(), Split::by_group("row"), Split::by_time("row"))] split: Split,
    #[case] rows: usize,
    #[case] share: f64,
    #[case] tested: usize,
) {
    let parts = split.train_test(&runs(&[rows]), share).unwrap();
    assert_eq!(
        (parts.train.count().unwrap(), parts.test.count().unwrap()),
        (rows - tested, tested)
    );
}

#[test]
fn every_row_is_as_likely_to_be_tested() {
    let data = runs(&[10]);
    let draw =
        |seed| column(&Split::random().with_seed(seed).train_test(&data, 0.3).unwrap().test, "row");
    let counts = (0..1000).flat_map(draw).counts_by(|row| row as u32);
    assert!((0..10).all(|row| (250..350).contains(&counts[&row])), "{counts:?}");
}

#[rstest]
#[case::even(&[900, 100], 0.2, &[180, 20])]
#[case::largest_remainders(&[14, 12, 3], 0.2, &[3, 2, 1])]
#[case::lone_rows_stay(&[8, 1, 1], 0.5, &[5, 0, 0])]
#[case::each_class_keeps_a_row(&[2, 20], 0.9, &[1, 19])]
fn each_class_gives_its_share(
    #[case] sizes: &[usize],
    #[case] share: f64,
    #[case] tested: &[usize],
) {
    let parts = Split::stratified("by").train_test(&runs(sizes), share).unwrap();
    let found = (0..sizes.len()).map(|class| count_of(class, &parts.test)).collect_vec();
    assert_eq!(found, tested);
}

#[test]
fn stratified_folds_are_even_in_each_class_and_in_all() {
    let sizes = [23, 11, 7, 2, 2, 1];
    for fold in Split::stratified("by").folds(&runs(&sizes), 5).unwrap() {
        assert_eq!((fold.test_rows, count_of(5, &fold.train)), (9, 1));
        for (class, size) in sizes.into_iter().enumerate() {
            assert!((size / 5..=size.div_ceil(5)).contains(&count_of(class, &fold.test)));
        }
    }
}

#[rstest]
#[case::few_groups(scattered(2000, 100), 10)]
#[case::more_groups_than_buckets(scattered(80_000, 400_000), 2)]
fn no_group_is_on_both_sides(#[case] data: Data, #[case] slack: u64) {
    let (split, half) = (Split::by_group("by"), data.count().unwrap() as u64 / 2);
    for parts in [split.train_test(&data, 0.5).unwrap(), split.folds(&data, 2).unwrap().remove(0)] {
        let groups = |data| column(data, "by").into_iter().counts_by(f64::to_bits);
        let trained = groups(&parts.train);
        assert!(groups(&parts.test).keys().all(|group| !trained.contains_key(group)));
        assert!(parts.test_rows.abs_diff(half) <= slack, "{}", parts.test_rows);
    }
}

#[rstest]
fn lopsided_values_leave_no_part_empty(
    #[values(Split::by_group("by"), Split::by_time("by"))] split: Split,
    #[values(&[500, 1, 1, 1], &[1, 1, 1, 500], &[1, 500, 1, 1], &[90; 4])] sizes: &[usize],
) {
    let data = runs(sizes);
    let held_back = [0.01, 0.5, 0.99].map(|share| split.train_test(&data, share).unwrap());
    for parts in split.folds(&data, 3).unwrap().iter().chain(&held_back) {
        assert!(parts.train.count().unwrap() > 0 && parts.test.count().unwrap() > 0);
    }
}

#[test]
fn long_ids_that_one_float_holds_are_different_groups() {
    let ids = table(Arc::new(Int64Array::from(vec![i64::MAX, i64::MAX - 1])));
    assert_eq!(Split::by_group("by").train_test(&ids, 0.5).unwrap().test_rows, 1);
}

#[test]
fn folds_by_time_chain_forward() {
    let folds = Split::by_time("by").folds(&table(numbers([5, 1, 7, 3, 2, 6, 4])), 2).unwrap();
    let times = folds.iter().map(|fold| [column(&fold.train, "by"), column(&fold.test, "by")]);
    let first = [vec![1.0, 3.0, 2.0], vec![5.0, 4.0]];
    assert_eq!(times.collect_vec(), [first, [vec![5.0, 1.0, 3.0, 2.0, 4.0], vec![7.0, 6.0]]]);
}

#[test]
fn more_times_than_buckets_are_still_cut_exactly() {
    let mut times = (-70_000..80_003).collect_vec();
    Rng::with_seed(5).shuffle(&mut times);
    let folds = Split::by_time("by").folds(&table(numbers(times)), 2).unwrap();
    for (fold, first) in folds.iter().zip([-19_999, 30_002]) {
        let tested = column(&fold.test, "by").into_iter().map(|time| time as i32).sorted();
        assert!(tested.eq(first..first + 50_001));
    }
}

#[rstest]
#[case::numbers(numbers([-0.0, 0.5, -3.0, 0.0]))]
#[case::dates(Arc::new(Date32Array::from(vec![0, 1, -1, 0])))]
#[case::zoned(Arc::new(TimestampSecondArray::from(vec![5, 9, 1, 5]).with_timezone("Asia/Tokyo")))]
#[case::text(Arc::new(StringArray::from(vec![
    "2024-03-02T01:00:00+09:00", "2024-03-01 17:00:00", "1492-10-12", "2024-03-01T16:00:00Z",
])))]
fn times_are_compared_as_times_and_ties_stay_together(#[case] times: ArrayRef) {
    let folds = Split::by_time("by").folds(&table(times), 2).unwrap();
    assert_eq!(tested_rows(&folds), [vec![0.0, 3.0], vec![1.0]]);
}

#[rstest]
#[case::no_rows(Split::random(), runs(&[]), 2, "2 folds take 2 or more rows, and it has 0")]
#[case::one_fold(Split::random(), runs(&[9]), 1, "the count of folds is 1")]
#[case::endless_folds(Split::by_time("by"), runs(&[9]), usize::MAX, "times in `by`, and it has 1")]
#[case::lone_rows(Split::stratified("row"), runs(&[9]), 2, "share their class in `row`")]
#[case::few_groups(Split::by_group("by"), runs(&[5, 5]), 3, "3 or more groups in `by`, and it has 2")]
#[case::misspelled(Split::by_group("bye"), runs(&[5, 5]), 2, "the nearest are `by`")]
#[case::no_time(Split::by_time("by"), table(numbers([1.0, f64::NAN])), 2, "row 2: column `by` is missing")]
#[case::ambiguous_date(
    Split::by_time("by"), table(Arc::new(StringArray::from(vec!["03/01/2024"]))), 2,
    "row 1: column `by` is `03/01/2024`, and must be a number, or a time like 2024-03-01",
)]
fn an_impossible_split_says_why(
    #[case] split: Split,
    #[case] data: Data,
    #[case] folds: usize,
    #[case] message: &str,
) {
    let error = split.folds(&data, folds).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[rstest]
fn a_share_must_leave_something_on_both_sides(#[values(0.0, 1.0, 20.0, f64::NAN)] share: f64) {
    let error = Split::random().train_test(&runs(&[9]), share).unwrap_err();
    assert!(error.to_string().ends_with("must be above 0 and below 1"));
}
