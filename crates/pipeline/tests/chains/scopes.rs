use mlkit_pipeline::steps::*;
use mlkit_pipeline::*;
use rstest::rstest;

use crate::support::*;

fn unlabelled() -> Data {
    table([("area", numbers([30.0, 90.0])), ("rooms", numbers([1.0, 3.0]))])
}

#[rstest]
#[case::training(TransformerScope::TRAINING, 3)]
#[case::testing(TransformerScope::TESTING, 4)]
#[case::scoring(TransformerScope::SCORING, 4)]
#[case::either(TransformerScope::TRAINING | TransformerScope::SCORING, 3)]
fn batches_rows_and_saved_models_follow_one_scope(
    #[case] scope: TransformerScope,
    #[case] rows: usize,
) {
    let filter = FilterRows::within("rooms", ..3.0).with_scope(TransformerScope::TRAINING);
    let cut = filter.append(Scale::min_max(["rooms"])).fit(&flats()).unwrap().for_scope(scope);
    let saved = cut.to_container(mlkit_files::ModelKind::Chain).unwrap();

    for chain in [cut, TransformerChain::from_container(&saved, &Registry::default()).unwrap()] {
        assert_eq!(chain.steps().len(), if rows == 3 { 2 } else { 1 });
        assert_eq!(chain.transform(&flats()).unwrap().count().unwrap(), rows);
        let mut mapper = chain.row_mapper(["rooms"]).unwrap();
        assert_eq!(mapper.map(&[3.into()]).unwrap().is_some(), rows == 4);
    }
}

#[test]
fn a_step_is_in_every_scope_and_a_chain_scores_by_default() {
    let filter = FilterRows::within("rooms", ..3.0).with_scope(TransformerScope::TRAIN_TEST);
    let chain = filter.append(Scale::min_max(["rooms"])).fit(&flats()).unwrap();

    let scopes = chain.steps().map(|(_, scope)| scope);
    assert!(scopes.eq([TransformerScope::TRAIN_TEST, TransformerScope::EVERYTHING]));
    // The scale was fitted behind the filter, which scoring leaves out.
    assert_eq!(
        read_numbers(&chain.transform(&flats()).unwrap(), "rooms"),
        [0.0, 1.0, 1.0, 2.0].map(Some)
    );
}

#[rstest]
#[case::plain(EstimatorChain::default(), "rent")]
#[case::filtered(FilterRows::present(["rent"]).into_chain().untyped(), "rent")]
#[case::copied(CopyColumn::new("rent", "y").append(Impute::mean(["y"])).untyped(), "y")]
#[case::selected(Select::new(["rooms", "rent"]).into_chain().untyped(), "rent")]
#[case::filled_beside_a_feature(Impute::mean(["rent", "rooms"]).into_chain().untyped(), "rent")]
#[case::made_with_a_feature(Function::numbers("y", ["rent", "rooms"], |[a, b]| a + 0.0 * b).into_chain().untyped(), "y")]
fn scoring_never_needs_the_label(#[case] prepare: EstimatorChain, #[case] label: &str) {
    let chain = prepare.append(find_offset("rooms", label)).fit(&flats()).unwrap();

    for scorer in [chain.for_scope(TransformerScope::SCORING), chain.untyped()] {
        let predictions = read_numbers(&scorer.transform(&unlabelled()).unwrap(), "prediction");
        assert_eq!(predictions, [601.0, 603.0].map(Some));
        assert_eq!(scorer.transform(&flats()).unwrap().count().unwrap(), 4);
        assert!(scorer.row_mapper(["prediction"]).unwrap().inputs().eq(["rooms"]));
    }
}

#[test]
fn testing_prepares_the_label() {
    let chain =
        FilterRows::present(["rent"]).append(find_offset("rooms", "rent")).fit(&flats()).unwrap();
    let testing = chain.for_scope(TransformerScope::TESTING);
    assert_eq!(testing.transform(&flats()).unwrap().count().unwrap(), 3);
    assert!(
        message(testing.transform(&unlabelled()))
            .contains("step `filter rows` needs a column `rent`")
    );
}
