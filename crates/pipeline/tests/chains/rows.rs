use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use mlkit_pipeline::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use crate::saving::every_step;
use crate::support::*;

const OUTPUTS: [&str; 4] = ["features", "key", "name", "area"];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

    #[test]
    fn single_rows_equal_the_batch(
        rows in prop::collection::vec((any::<Option<u8>>(), 0..4u8, prop::option::of("Ash|Elm|[a-zé ]{0,6}")), 1..12),
    ) {
        let data = table([
            ("area", numbers(rows.iter().map(|row| row.0.map(f64::from)))),
            ("rooms", numbers(rows.iter().map(|row| f64::from(row.1)))),
            ("town", texts(rows.iter().map(|row| row.2.as_deref()))),
        ]);
        let chain = every_step();
        let output = chain.transform(&data)?;
        let want = OUTPUTS.map(|column| read(&output, column, |value| format!("{value:?}")));

        let mut mapper = chain.row_mapper(OUTPUTS)?;
        let mut found = OUTPUTS.map(|_| Vec::new());
        for (area, rooms, town) in &rows {
            let values = [("town", town.as_deref().into()), ("area", area.map(f64::from).into()), ("rooms", f64::from(*rooms).into())];
            if let Some(row) = mapper.map_named(&values)? {
                found.iter_mut().enumerate().for_each(|(index, column)| column.push(format!("{:?}", row.get(index))));
            }
        }
        prop_assert_eq!(found, want);
    }
}

#[rstest]
#[case::not_given(&[("area", 1.into()), ("Rooms", 2.into()), ("town", "Ash".into())], "the model needs a column `rooms`, and there is none; the nearest are `Rooms`")]
#[case::wrong_kind(&[("area", "big".into())], "step `impute` needs numbers in column `area`, which holds text")]
fn a_wrong_row_is_an_error(#[case] values: &[(&str, Value<'_>)], #[case] want: &str) {
    let found = message(every_step().row_mapper(OUTPUTS).unwrap().map_named(values));
    assert!(found.starts_with(want), "{found}");
}

#[test]
fn threads_share_one_model() {
    let mapper = every_step().row_mapper(["name"]).unwrap();
    std::thread::scope(|scope| {
        for town in ["Ash", "Elm"] {
            let mut mapper = mapper.clone();
            scope.spawn(move || {
                assert_eq!(
                    mapper.map(&[2.into(), town.into()]).unwrap().unwrap().get(0),
                    town.into()
                )
            });
        }
    });
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both calls are passed on to the system's allocator unchanged.
#[allow(unsafe_code, reason = "only an allocator can count allocations")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the contract, which is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_row_allocates_nothing_once_the_buffers_have_grown() {
    let mut mapper = every_step().row_mapper(OUTPUTS).unwrap();
    let values = [("area", 50.into()), ("rooms", 2.into()), ("town", "Ash".into())];
    mapper.map_named(&values).unwrap();

    let before = ALLOCATIONS.get();
    assert!(mapper.map_named(&values).unwrap().is_some());
    assert_eq!(ALLOCATIONS.get(), before);
}
