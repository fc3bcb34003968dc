//! A step of your own, fitted in a chain, saved, and opened again through a registry.
//!
//! Run it with `cargo run --example own_step --package mlkit-pipeline`.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array};
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::steps::{Impute, Moments};
use mlkit_pipeline::{
    Data, Fitting, Output, Plan, Registry, Rows, Shape, StepError, TransformerChain, Value, to_json,
};
use serde::{Deserialize, Serialize};

const NAME: &str = "clamp";

/// The settings: keep a column within the range that it had in training.
struct Clamp {
    column: String,
}

/// What fitting learns.
#[derive(Debug, Serialize, Deserialize)]
struct FittedClamp {
    column: String,
    low: f64,
    high: f64,
}

impl Estimator for Clamp {
    type Transformer = FittedClamp;

    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        Plan::in_place([&self.column])
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, FittedClamp>, StepError> {
        Ok(Fitting::scan(
            Moments::default(),
            |moments, rows| {
                rows.column(0).filter_map(Value::number).for_each(|number| moments.add(number));
                Ok(())
            },
            |moments| {
                let (low, high) = moments.range().ok_or("the column has no numbers")?;
                Ok(FittedClamp { column: self.column.clone(), low, high })
            },
        ))
    }
}

impl Transformer for FittedClamp {
    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        Plan::in_place([&self.column])
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        for value in rows.column(0) {
            output.column(0).push(value.number().map(|number| number.clamp(self.low, self.high)));
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let areas: ArrayRef = Arc::new(Float64Array::from(vec![Some(30.0), None, Some(90.0)]));
    let flats = Data::from_columns([("area", areas)])?;

    let file = tempfile::NamedTempFile::new()?;
    Impute::mean(["area"]).append(Clamp { column: "area".into() }).fit(&flats)?.save(&file)?;

    let registry = Registry::default().with::<FittedClamp>(NAME);
    let chain = TransformerChain::open(&file, &registry)?.typed::<FittedClamp>()?;
    println!("opened {chain:?}, which ends in {:?}", chain.last());

    let mut mapper = chain.row_mapper(["area"])?;
    let area = mapper.map(&[5000.into()])?.map(|row| row.get(0));
    assert_eq!(area, Some(Value::Number(90.0)));
    println!("an area of 5000 becomes {area:?}");
    Ok(())
}
