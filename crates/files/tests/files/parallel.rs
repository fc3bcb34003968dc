use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mlkit_files::parallel_map;
use rstest::rstest;

#[rstest]
fn results_keep_the_order_of_the_items(#[values(0, 1, 2, 7, 32)] workers: usize) {
    assert!(parallel_map(0..5000, workers, |n| n * 2).eq((0..5000).map(|n| n * 2)));
}

#[test]
fn workers_stay_a_bounded_distance_ahead_and_stop_on_drop() {
    let started = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&started);
    let results = parallel_map(0.., 3, move |_: u64| counter.fetch_add(1, Ordering::Relaxed));

    assert_eq!(results.take(10).count(), 10);
    assert!(started.load(Ordering::Relaxed) < 30);
    assert_eq!(Arc::strong_count(&started), 1);
}

#[test]
#[should_panic(expected = "bad item")]
fn a_panic_in_the_work_is_no_quiet_end() {
    parallel_map(0..100, 2, |n| assert!(n != 50, "bad item")).for_each(drop);
}

#[test]
#[should_panic(expected = "bad source")]
fn a_panic_in_the_items_is_no_quiet_end() {
    parallel_map((0..100).inspect(|&n| assert!(n != 50, "bad source")), 2, |n| n).for_each(drop);
}
