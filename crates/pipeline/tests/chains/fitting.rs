use std::sync::{Arc, Mutex};

use mlkit_pipeline::steps::*;
use mlkit_pipeline::*;
use rstest::rstest;

use crate::support::*;

fn chain(step: impl IntoEstimatorChain) -> EstimatorChain {
    step.into_chain().untyped()
}

#[test]
fn data_is_lazy_and_can_be_read_again() {
    let (data, scans) = counting_scans(counting(10_000));
    let (step, rows) = counting_rows("n", "m");
    let output = step.into_chain().fit(&data).unwrap().transform(&data).unwrap();
    assert_eq!((scans.get(), rows.get()), (0, 0));

    assert_eq!(output.collect().unwrap(), output.collect().unwrap());
    assert_eq!((scans.get(), rows.get()), (2, 20_000));
}

#[test]
fn work_that_no_wanted_column_depends_on_is_skipped() {
    let (step, rows) = counting_rows("area", "copy");
    let fitted = step.append(Scale::standard(["rooms", "rent"])).fit(&flats()).unwrap();
    let only_rooms = table([("rooms", numbers([2.0]))]);

    assert_eq!(
        read_numbers(&fitted.transform_columns(&only_rooms, ["rooms"]).unwrap(), "rooms"),
        [Some(0.0)]
    );
    assert_eq!(rows.get(), 0);
}

#[rstest]
#[case::misspelt(chain(Scale::standard(["Aera"])), "step `scale` needs a column `Aera`, and there is none; the nearest are `area`")]
#[case::wrong_kind(chain(Bin::new(["town"], "f")), "step `bin` needs numbers in column `town`, which holds text")]
#[case::dropped(chain(DropColumns::new(["rent"]).append(Impute::mean(["rent"]))), "step `impute` needs a column `rent`")]
#[case::not_selected(chain(Select::new(["area"]).append(Hash::new(["town"], "f"))), "step `hash` needs a column `town`")]
#[case::nothing_to_drop(chain(DropColumns::new(["floor"])), "step `drop` needs a column `floor`")]
#[case::hidden(chain(OneHot::new(["town"], "rent").append(find_offset("area", "rent"))), "step `offset` needs numbers in column `rent`, which holds features")]
fn a_wrong_name_or_kind_fails_before_any_row_is_read(
    #[case] wrong: EstimatorChain,
    #[case] want: &str,
) {
    let (data, scans) = counting_scans(flats());
    let found = message(Impute::mean(["area"]).append(wrong).fit(&data));
    assert!(found.starts_with(want), "{found}");
    assert_eq!(scans.get(), 0);
}

#[test]
fn the_shape_is_known_before_fitting_and_sizes_after() {
    let chain = OneHot::new(["town"], "towns")
        .append(Concatenate::new(["area", "towns"], "features"))
        .append(Select::new(["features"]));
    let before = chain.output_shape(&flats().shape()).unwrap();
    assert_eq!(before.columns(), [Column::new("features", Kind::Features)]);

    let after = chain.fit(&flats()).unwrap().output_shape(&flats().shape()).unwrap();
    let parts = [("area", 1, Layout::Free), ("town", 4, Layout::OneOf)];
    let parts = parts.map(|(column, size, layout)| Part { column: column.into(), size, layout });
    assert_eq!(after.columns(), [Column::features("features", parts.into())]);
}

#[test]
fn columns_are_bound_by_name() {
    let fitted = Scale::min_max(["area", "rooms"]).fit(&flats()).unwrap();
    let reordered =
        table([("extra", texts(["x"])), ("rooms", numbers([3.0])), ("area", numbers([30.0]))]);
    let output = fitted.transform(&reordered).unwrap();
    assert_eq!(
        [read_numbers(&output, "area"), read_numbers(&output, "rooms")],
        [[Some(0.0)], [Some(1.0)]]
    );
}

#[rstest]
#[case::nothing_to_learn(chain(Hash::new(["town"], "f").append(CopyColumn::new("f", "g"))), 0)]
#[case::independent(chain(Scale::standard(["area"]).append(Hash::new(["town"], "f")).append(OneHot::new(["town"], "g")).append(Bin::new(["rooms"], "h"))), 1)]
#[case::dependent(chain(Impute::mean(["area"]).append(Scale::standard(["area"]))), 2)]
#[case::interleaved(chain(Impute::mean(["area"]).append(Scale::standard(["area"])).append(Impute::mean(["rent"])).append(Scale::standard(["rent"]))), 2)]
#[case::other_rows(chain(Scale::standard(["area"]).append(FilterRows::present(["rent"])).append(Scale::standard(["rooms"]))), 2)]
#[case::behind_one_filter(chain(FilterRows::present(["rent"]).append(Scale::standard(["area"])).append(Scale::standard(["rooms"]))), 1)]
fn steps_that_do_not_depend_on_each_other_share_a_scan(
    #[case] chain: EstimatorChain,
    #[case] want: usize,
) {
    let (data, scans) = counting_scans(flats());
    chain.fit(&data).unwrap();
    assert_eq!(scans.get(), want);
}

#[test]
fn a_filter_changes_only_what_is_fitted_behind_it() {
    let chain = Scale::min_max(["area"])
        .append(FilterRows::within("rooms", ..3.0))
        .append(Scale::min_max(["rent"]));
    let fitted = chain.fit(&flats()).unwrap();
    assert!(fitted.steps_of::<FittedScale>().map(|step| step.scalings()[0].unit).eq([60.0, 100.0]));
}

#[test]
fn on_fit_gets_the_typed_step_on_every_fit_at_any_depth() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let (fillers, means) = (Arc::clone(&seen), Arc::clone(&seen));
    let impute = Impute::mean(["area"])
        .with_on_fit(move |step: &FittedImpute| fillers.lock().unwrap().push(step.fillers()[0]));
    let offset = find_offset("area", "rent")
        .with_on_fit(move |step: &Offset| means.lock().unwrap().push(step.mean));
    let inner =
        CopyColumn::new("area", "a").append(impute).append_cache_checkpoint().append(offset);
    let chain = Scale::standard(["rooms"]).append(inner).append(Select::new(["prediction"]));

    chain.fit(&flats()).unwrap();
    chain.fit(&flats()).unwrap().transform(&flats()).unwrap().collect().unwrap();

    assert_eq!(*seen.lock().unwrap(), [60.0, 600.0, 60.0, 600.0]);
}

#[rstest]
#[case::fails(|_: &Rows<'_>, _: &mut Output| Err("no luck".into()), "step `mine` failed: no luck")]
#[case::writes_too_little(|_: &Rows<'_>, _: &mut Output| Ok(()), "step `mine` failed: it must write numbers")]
#[case::filters_unannounced(|_: &Rows<'_>, output: &mut Output| { output.drop_row(0); Ok(()) }, "step `mine` failed: it dropped a row")]
fn a_faulty_step_is_named(
    #[case] kernel: fn(&Rows<'_>, &mut Output) -> Result<(), StepError>,
    #[case] want: &str,
) {
    let step = Function::new("mine", Plan::in_place(["area"]), kernel);
    let found = message(step.append(Scale::standard(["area"])).fit(&flats()));
    assert!(found.starts_with(want), "{found}");
}

#[rstest]
fn the_count_of_threads_changes_nothing(#[values(2, 7, 32)] threads: usize) {
    let run = |threads: usize| {
        let data = counting(50_000).with_threads(threads.try_into().unwrap());
        let chain = Function::numbers("x", ["n"], |[n]| (n * 0.37).sin())
            .append(FilterRows::within("x", -0.5..))
            .append(Scale::standard(["x"]))
            .append(Bin::new(["x"], "bins"));
        let output = chain.fit(&data).unwrap().transform(&data).unwrap();
        Cache::new(&output, 100_000).shuffled(1).collect().unwrap()
    };
    assert_eq!(run(threads), run(1));
}
