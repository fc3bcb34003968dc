//! A chain of your own, with a scope, a cache checkpoint and an on-fit callback.
//!
//! Run it with `cargo run --example own_chain --package mlkit-train`.

use mlkit_pipeline::metrics::Evaluator;
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::split::Split;
use mlkit_pipeline::steps::{
    Bin, Concatenate, FilterRows, FittedScale, LabelToIndex, OneHot, Scale, TextFeatures,
};
use mlkit_pipeline::table::{Input, Table};
use mlkit_pipeline::{Error, TransformerScope};
use mlkit_train::step::{BatchTrainer, PROBABILITIES};

fn main() -> Result<(), Error> {
    let input = Input::bytes("deliveries.csv", include_bytes!("../samples/deliveries.csv"));
    let deliveries = Table::new().fit(&input)?.load(&input)?;

    // Freak distances are kept out of training, but such a parcel still gets a prediction.
    let chain = FilterRows::within("distance_km", ..3000.0)
        .with_scope(TransformerScope::TRAINING)
        .append(LabelToIndex::new("late", "late"))
        .append(TextFeatures::new("note", "words"))
        // The steps below read the rows more than once; those above still run only once more.
        .append_cache_checkpoint()
        .append(Bin::new(["distance_km", "weight_kg"], "bins").nested([2, 2, 2, 2]))
        .append(Scale::standard(["distance_km"]).with_on_fit(|scale: &FittedScale| {
            println!("this fold's mean distance is {:.0} km", scale.scalings()[0].origin);
        }))
        .append(OneHot::new(["carrier"], "carriers"))
        .append(Concatenate::new(["distance_km", "bins", "carriers", "words"], "features"))
        .append(BatchTrainer::classify("features", "late"));

    for fold in chain.cross_validate(&deliveries, &Split::stratified("late"), 3)? {
        let report = Evaluator::new("late", PROBABILITIES).binary(&fold.scored)?;
        println!("AUC {:.3?} on {} rows", report.auc, report.rows);
        assert!(report.auc > Some(0.8));
    }

    // The model comes back with its own type, and scores rows that have no label.
    let model = chain.fit(&deliveries)?;
    let mut mapper = model.row_mapper([PROBABILITIES])?;
    let parcel = [
        ("carrier", "road".into()),
        ("distance_km", 4200.into()),
        ("weight_kg", 2.into()),
        ("note", "leave at the door".into()),
    ];
    let scored = mapper.map_named(&parcel)?.expect("the filter takes no part in scoring");
    println!("{:?} have probabilities {:?}", model.last().classes(), scored.get(0));
    Ok(())
}
