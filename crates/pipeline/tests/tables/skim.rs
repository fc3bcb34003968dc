use mlkit_pipeline::prelude::*;
use mlkit_pipeline::table::{Input, Table};

#[test]
fn a_skim_has_every_label_and_whole_rows_that_stand_for_the_rest() {
    const ROWS: usize = 40_000;
    let input = Input::bytes(
        "rows",
        format!("x,text,label\n{}", format!("1,{},a\n", "b".repeat(200)).repeat(ROWS)),
    );
    let loader = Table::new().fit(&input).unwrap();

    let (mut labels, mut whole, mut stood_for) = (0, 0, 0);
    for skimmed in loader.skim(&input, vec!["label".into()], 5000.try_into().unwrap()).unwrap() {
        let (batch, one_in) =
            skimmed.map(|it| (it.batch, it.one_in.unwrap_or(0) as usize)).unwrap();
        let present = |column: usize| batch.num_rows() - batch.column(column).null_count();
        assert_eq!([present(0), present(1)], [batch.num_rows() * one_in.min(1); 2]);
        (labels, whole, stood_for) =
            (labels + present(2), whole + present(0), stood_for + one_in * present(0));
    }
    assert_eq!(labels, ROWS);
    assert!(whole < ROWS / 3 && stood_for.abs_diff(ROWS) < ROWS / 5, "{whole} for {stood_for}");
}
