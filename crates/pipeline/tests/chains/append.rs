use mlkit_pipeline::steps::*;
use mlkit_pipeline::*;

use crate::support::*;

fn halve() -> FittedFunction {
    Function::numbers("n", ["n"], |[n]| n / 2.0).fit(&counting(0)).unwrap()
}

#[test]
fn estimators_give_a_chain_typed_by_its_last_step() {
    let chain: EstimatorChain<FittedScale> =
        Impute::mean(["area"]).append(Scale::min_max(["area"]));
    let fitted: TransformerChain<FittedScale> = chain.fit(&flats()).unwrap();
    assert_eq!(fitted.last().scalings(), [Scaling { origin: 30.0, unit: 60.0 }]);
}

#[test]
fn transformers_give_a_chain_typed_by_its_last_step() {
    let impute = Impute::mean(["area"]).fit(&flats()).unwrap();
    let chain: TransformerChain<FittedScale> =
        impute.append(Scale::min_max(["area"]).fit(&flats()).unwrap());
    let areas = read_numbers(&chain.transform(&flats()).unwrap(), "area");
    assert_eq!(areas, [0.0, 0.5, 0.5, 1.0].map(Some));
}

#[test]
fn appending_chains_never_nests() {
    let pair = || Impute::mean(["area"]).append(Scale::standard(["area"]));
    let chain = pair().append(pair().append(pair()));
    assert!(chain.step_names().eq(["impute", "scale"].repeat(3)));

    let fitted = chain.fit(&flats()).unwrap();
    assert_eq!(fitted.clone().append(fitted).steps().len(), 12);
}

#[test]
fn an_empty_chain_changes_nothing() {
    let output = EstimatorChain::default().fit(&flats()).unwrap().transform(&flats()).unwrap();
    assert_eq!(output.collect().unwrap(), flats().collect().unwrap());
}

#[test]
fn a_loader_and_transformers_give_one_flat_loader() {
    let loader: CompositeDataLoader<CountLoader, FittedFunction> =
        CountLoader.append(halve()).append(halve());
    assert_eq!(loader.chain.steps().len(), 2);
    assert_eq!(loader.shape().unwrap(), counting(0).shape());
    assert_eq!(read_numbers(&loader.load(&3).unwrap(), "n"), [0.0, 0.25, 0.5].map(Some));
}

#[test]
fn a_loader_and_estimators_give_a_loader_estimator() {
    let estimator: CompositeLoaderEstimator<_, FittedScale> =
        CountLoader.append(halve()).append(Scale::min_max(["n"]));
    assert!(estimator.output_shape().unwrap().names().eq(["n"]));

    let loader: CompositeDataLoader<CountLoader, FittedScale> = estimator.fit(&5).unwrap();
    assert_eq!(loader.chain.last().scalings()[0].unit, 2.0);
    assert_eq!(read_numbers(&loader.load(&2).unwrap(), "n"), [0.0, 0.25].map(Some));
}

#[test]
fn a_loader_estimator_and_estimators_give_one_flat_loader_estimator() {
    let estimator =
        TrivialLoaderEstimator(CountLoader).append(Impute::mean(["n"])).append_cache_checkpoint();
    let loader = estimator.append(Scale::min_max(["n"])).fit(&3).unwrap();
    assert_eq!(format!("{:?}", loader.chain), r#"["impute", "scale"]"#);
    assert_eq!(read_numbers(&loader.load(&3).unwrap(), "n"), [0.0, 0.5, 1.0].map(Some));
}
