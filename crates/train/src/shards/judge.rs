//! Takes samples through a model's single-row path.

use std::sync::Arc;

use itertools::Itertools;
use mlkit_pipeline::Value;
use mlkit_pipeline::table::{self, BadRow, Fault, Record, read_number};
use mlkit_stream::Sample;

use super::columns::{Columns, Fields};
use crate::{Error, Model, Prediction, Result, Role, RowPredictor};

#[derive(Debug)]
struct Needed {
    name: String,
    is_required: bool,
    is_number: bool,
}

/// The buffers of one thread.
#[derive(Debug)]
pub(super) struct Judge {
    inputs: Vec<Needed>,
    predictor: RowPredictor,
}

impl Judge {
    pub(super) fn new(model: &Model) -> Result<Self> {
        let required: foldhash::HashSet<_> = model.required_inputs().collect();
        let used = model.summary.columns.iter().filter(|column| column.role.is_used());
        let inputs = used.map(|column| Needed {
            name: column.name.clone(),
            is_required: required.contains(column.name.as_str()),
            is_number: column.role == Role::Number,
        });
        Ok(Self { inputs: inputs.collect(), predictor: model.row_predictor()? })
    }

    /// The sample's likeliest class, and the probability of each. An error names the sample.
    pub(super) fn classify(
        &mut self,
        sample: &Sample,
        fields: &Arc<Fields>,
    ) -> Result<(&str, &[f32])> {
        let Self { inputs, predictor } = self;
        let columns = Columns::new(sample, fields);
        let bad =
            |fault| Error::Pipeline(table::Error::from(BadRow::of_record(&columns, fault)).into());
        let texts = inputs.iter().map(|input| columns.text(&input.name, input.is_required));
        let texts: Vec<_> = texts.try_collect().map_err(bad)?;
        if texts.iter().all(Option::is_none) {
            columns.text(&inputs[0].name, true).map_err(bad)?;
        }
        let row = inputs.iter().zip(&texts).map(|(Needed { name, is_number, .. }, text)| {
            let value = match text.as_deref() {
                Some(text) if *is_number => read_number(text).ok_or_else(|| Fault::NotANumber {
                    column: name.clone(),
                    value: text.chars().take(60).collect(),
                })?,
                text => Value::from(text),
            };
            Ok((name.as_str(), value))
        });
        let row: Vec<_> = row.try_collect().map_err(bad)?;

        let named = |source| Error::Sample { sample: sample.place(), source: Box::new(source) };
        let Prediction::Class { name, probabilities, .. } =
            predictor.predict(&row).map_err(named)?
        else {
            unreachable!("a filter's model has classes")
        };
        Ok((name, probabilities))
    }
}
