use serde::{Deserialize, Serialize};

use super::encode::check_size;
use super::names;
use crate::{
    Accept, Column, ColumnWriter, Estimator, Fitting, Kind, Layout, Output, Part, Plan, Rows,
    Shape, StepError, Transformer, Value, to_json,
};

pub(super) const NAME: &str = "concatenate";

/// Lays numbers, vectors and features end to end, in the one features column that a learner takes.
///
/// A missing number makes no feature, so it counts as 0: the mean, after [`Scale`](super::Scale).
#[derive(Clone, Debug)]
pub struct Concatenate {
    columns: Vec<String>,
    output: String,
}

impl Concatenate {
    /// Joins `columns` into `output`.
    pub fn new(columns: impl IntoIterator<Item: Into<String>>, output: impl Into<String>) -> Self {
        Self { columns: names(columns), output: output.into() }
    }
}

impl Estimator for Concatenate {
    type Transformer = Concatenated;

    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        Plan::new()
            .reads(&self.columns, Accept::Numeric)
            .writes(Column::new(&self.output, Kind::Features))
    }

    fn fitting(&self, input: &Shape) -> Result<Fitting<'_, Concatenated>, StepError> {
        let (mut inputs, mut parts) = (Vec::new(), Vec::new());
        for Column { name, kind, detail } in input.columns() {
            let size = if *kind == Kind::Number { 1 } else { detail.size };
            inputs.push(Input { name: name.clone(), kind: *kind, size });
            match detail.parts.as_slice() {
                [] => parts.push(Part { column: name.clone(), size, layout: Layout::Free }),
                inner => parts.extend_from_slice(inner),
            }
        }
        let output = Column::features(&self.output, parts);
        check_size(output.detail.size)?;
        Ok(Fitting::ready(Concatenated { inputs, output }))
    }
}

/// A fitted [`Concatenate`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Concatenated {
    inputs: Vec<Input>,
    output: Column,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Input {
    name: String,
    kind: Kind,
    size: usize,
}

impl Input {
    #[inline(always)]
    fn push(
        &self,
        value: Value<'_>,
        start: u32,
        joined: &mut ColumnWriter,
    ) -> Result<(), StepError> {
        match value {
            Value::Features(features) => joined.extend_features(features, start),
            Value::Number(number) => self.push_number(number, start, joined)?,
            Value::Vector(items) if items.len() == self.size => {
                for (index, &item) in (start..).zip(items).filter(|(_, item)| !item.is_nan()) {
                    self.push_number(item.into(), index, joined)?;
                }
            }
            Value::Vector(items) => {
                let Self { name, size, .. } = self;
                return Err(format!(
                    "`{name}` has vectors of {}, but was fitted on {size}",
                    items.len()
                )
                .into());
            }
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn push_number(
        &self,
        number: f64,
        index: u32,
        joined: &mut ColumnWriter,
    ) -> Result<(), StepError> {
        if (number as f32).is_infinite() {
            return Err(format!(
                "`{}` holds {number:e}, which is too large for a feature",
                self.name
            )
            .into());
        }
        if number != 0.0 {
            joined.push_feature(index, number as f32);
        }
        Ok(())
    }
}

impl Transformer for Concatenated {
    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        let plan = self
            .inputs
            .iter()
            .fold(Plan::new(), |plan, input| plan.reads([&input.name], input.kind));
        plan.writes(self.output.clone())
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        let most = |(column, input): (usize, &Input)| match input.kind {
            Kind::Features => rows.features(column).map_or(0, |features| features.feature_count()),
            _ => input.size * rows.len(),
        };
        let joined = output.column(0);
        joined.reserve_features(self.inputs.iter().enumerate().map(most).sum());
        for row in 0..rows.len() {
            let mut start = 0;
            for (column, input) in self.inputs.iter().enumerate() {
                input.push(rows.get(row, column), start, joined)?;
                start += input.size as u32;
            }
            joined.end_features();
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}
