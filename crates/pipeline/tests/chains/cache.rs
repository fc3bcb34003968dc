use itertools::Itertools;
use mlkit_pipeline::steps::*;
use mlkit_pipeline::*;
use rstest::rstest;

use crate::support::*;

#[rstest]
#[case::no_checkpoint(None, 4)]
#[case::in_memory(Some(DEFAULT_CACHE_BUDGET), 1)]
#[case::partly_spilled(Some(40_000), 1)]
#[case::all_spilled(Some(0), 1)]
fn earlier_steps_run_once_behind_a_checkpoint(#[case] budget: Option<usize>, #[case] runs: usize) {
    let (step, rows) = counting_rows("n", "label");
    let start = match budget {
        Some(budget) => step.append_cache_checkpoint_within(budget),
        None => step.into_chain(),
    };
    let chain = start.append(Impute::mean(["label"]).append(find_offset("n", "label")));

    assert_eq!(chain.fit(&counting(10_001)).unwrap().last().mean, 5000.0);
    assert_eq!(rows.get(), runs * 10_001);
}

#[test]
fn a_checkpoint_is_no_part_of_the_fitted_chain() {
    let (step, rows) = counting_rows("n", "m");
    let chain =
        step.append_cache_checkpoint().append_cache_checkpoint().append(Scale::min_max(["m"]));
    let fitted = chain.fit(&counting(3)).unwrap();

    assert_eq!(format!("{fitted:?}"), r#"["m", "scale"]"#);
    assert_eq!(
        read_numbers(&fitted.transform(&counting(4)).unwrap(), "m"),
        [0.0, 0.5, 1.0, 1.5].map(Some)
    );
    assert_eq!(chain.fit(&counting(5)).unwrap().last().scalings()[0].unit, 4.0);
    assert_eq!(rows.get(), 3 + 4 + 5);
}

#[test]
fn a_checkpoint_with_no_step_behind_it_reads_nothing() {
    let (data, scans) = counting_scans(flats());
    Hash::new(["town"], "f").append_cache_checkpoint().fit(&data).unwrap();
    assert_eq!(scans.get(), 0);
}

/// Rows with every kind of column, in batches of `batch_rows`.
fn mixed(rows: u32, batch_rows: usize) -> Data {
    let chain =
        Function::numbers("gaps", ["n"], |[n]| if n % 7.0 == 0.0 { f64::NAN } else { n % 5.0 })
            .append(LabelToIndex::new("gaps", "key"))
            .append(IndexToLabel::new("key", "text"))
            .append(Bin::new(["n", "gaps"], "features").nested([2, 2]));
    let all =
        chain.fit(&counting(rows)).unwrap().transform(&counting(rows)).unwrap().collect().unwrap();
    let slices = (0..all.num_rows())
        .step_by(batch_rows)
        .map(|at| all.slice(at, batch_rows.min(all.num_rows() - at)));
    Data::from_batches(all.schema(), slices).unwrap()
}

#[rstest]
fn a_cache_gives_back_every_kind_of_column(#[values(0, 50_000, usize::MAX)] budget: usize) {
    let data = mixed(5000, 700);
    assert_eq!(Cache::new(&data, budget).data().collect().unwrap(), data.collect().unwrap());
}

#[rstest]
fn a_shuffle_depends_on_the_seed_alone(
    #[values(0, usize::MAX)] budget: usize,
    #[values(77, 4096)] batch_rows: usize,
) {
    let want = Cache::new(&mixed(3000, 1000), usize::MAX).shuffled(1).collect().unwrap();
    let cache = Cache::new(&mixed(3000, batch_rows), budget);
    assert_eq!(cache.shuffled(1).collect().unwrap(), want);
    assert_ne!(cache.shuffled(2).collect().unwrap(), want);
}

#[test]
fn a_shuffle_keeps_each_row_whole() {
    let rows = |data: &Data| {
        read_numbers(data, "n")
            .into_iter()
            .map(|n| n.unwrap() as u32)
            .zip(read_features(data, "features"))
    };
    let data = mixed(3000, 1000);
    assert!(rows(&Cache::new(&data, 0).shuffled(1)).sorted_by_key(|row| row.0).eq(rows(&data)));
}

#[test]
fn sorted_data_of_several_windows_is_mixed_throughout() {
    const ROWS: u32 = 1_200_000;
    let shuffled = read_numbers(&Cache::new(&counting(ROWS), 1 << 20).shuffled(3), "n");
    let shuffled: Vec<_> = shuffled.into_iter().flatten().collect();

    assert_eq!(shuffled.len(), ROWS as usize);
    assert_eq!(shuffled.iter().sum::<f64>(), (0..ROWS).map(f64::from).sum::<f64>());
    for stretch in shuffled.chunks(10_000) {
        let mean = stretch.iter().sum::<f64>() / 10_000.0 / f64::from(ROWS);
        assert!((mean - 0.5).abs() < 0.02, "{mean}");
    }
}
