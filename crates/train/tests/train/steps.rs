use mlkit_files::ModelKind;
use mlkit_pipeline::metrics::Evaluator;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::steps::{Concatenate, LabelToIndex, OneHot, Scale};
use mlkit_pipeline::table::{Input, Table};
use mlkit_pipeline::{Data, EstimatorChain, TransformerChain, TransformerScope};
use mlkit_train::step::{
    BatchTrainer, OnlineTrainer, PREDICTION, PROBABILITIES, Predictor, registry,
};
use rstest::rstest;

use crate::support::*;

fn data(text: String) -> Data {
    let input = Input::bytes("rows", text);
    Table::new().fit(&input).unwrap().load(&input).unwrap()
}

#[rstest]
#[case::online(OnlineTrainer::classify("features", "let").passes(3).into_chain())]
#[case::batch(BatchTrainer::classify("features", "let").into_chain())]
fn the_learner_classifies_in_a_chain_that_saves(#[case] trainer: EstimatorChain<Predictor>) {
    let chain = LabelToIndex::new("let", "let")
        .append(Scale::standard(["area"]))
        .append(OneHot::new(["town"], "towns"))
        .append(Concatenate::new(["area", "towns"], "features"))
        .append(trainer);
    let fitted = chain.fit(&data(flats(1000, 1))).unwrap();
    assert_eq!(fitted.last().classes(), ["no", "yes"]);

    let opened = TransformerChain::from_container(
        &fitted.to_container(ModelKind::Chain).unwrap(),
        &registry(),
    )
    .unwrap();
    let scored =
        opened.for_scope(TransformerScope::TESTING).transform(&data(flats(1000, 2))).unwrap();
    assert!(Evaluator::new("let", PROBABILITIES).binary(&scored).unwrap().auc.unwrap() > 0.9);
    assert!(opened.row_mapper([PREDICTION]).unwrap().inputs().eq(["area", "town"]));
}

#[rstest]
#[case::online(OnlineTrainer::regress("features", "price").passes(5).into_chain())]
#[case::batch(BatchTrainer::regress("features", "price").into_chain())]
fn a_regression_label_needs_no_scaling(#[case] trainer: EstimatorChain<Predictor>) {
    let houses = data(csv("area,price", 500, 1, |row, _| format!("{row},{}", 200_000 + 900 * row)));
    let fitted = Scale::standard(["area"])
        .append(Concatenate::new(["area"], "features"))
        .append(trainer)
        .fit(&houses)
        .unwrap();
    let report = Evaluator::new("price", PREDICTION)
        .regression(&fitted.transform(&houses).unwrap())
        .unwrap();
    assert!(report.r2.unwrap() > 0.999);
}
