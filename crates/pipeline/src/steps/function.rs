use std::fmt;
use std::sync::Arc;

use crate::{Column, Estimator, Fitting, Kind, Output, Plan, Rows, Shape, StepError, Transformer};

type Kernel = dyn Fn(&Rows<'_>, &mut Output) -> Result<(), StepError> + Send + Sync;

/// A closure as a step. A chain that holds one cannot be saved; for that, write a [`Transformer`].
///
/// ```
/// use mlkit_pipeline::prelude::*;
/// use mlkit_pipeline::steps::Function;
/// # use std::sync::Arc;
/// # use arrow_array::{ArrayRef, Float64Array};
/// # use mlkit_pipeline::{Data, Value};
/// # let number = || Arc::new(Float64Array::from(vec![1.0])) as ArrayRef;
/// # let flats = Data::from_columns([("rent", number()), ("area", number())])?;
///
/// let rate = Function::numbers("rate", ["rent", "area"], |[rent, area]| rent / area);
/// let mut mapper = rate.into_chain().fit(&flats)?.row_mapper(["rate"])?;
/// let row = mapper.map(&[900.into(), 60.into()])?.expect("nothing filters");
/// assert_eq!(row.get(0), Value::Number(15.0));
/// # Ok::<(), mlkit_pipeline::Error>(())
/// ```
#[doc(alias = "CustomMapping")]
#[derive(Clone, Debug)]
pub struct Function(FittedFunction);

impl Function {
    /// A step called `name` that does what `plan` says, with `kernel` as its [`Transformer::apply`].
    pub fn new(
        name: impl Into<String>,
        plan: Plan,
        kernel: impl Fn(&Rows<'_>, &mut Output) -> Result<(), StepError> + Send + Sync + 'static,
    ) -> Self {
        Self(FittedFunction { name: name.into(), plan, kernel: Arc::new(kernel) })
    }

    /// Writes the column `output`, after which the step is named, from some number columns. A
    /// missing number is NaN, both ways.
    pub fn numbers<const N: usize>(
        output: &str,
        inputs: [&str; N],
        function: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let plan =
            Plan::new().reads(inputs, Kind::Number).writes(Column::new(output, Kind::Number));
        Self::new(output, plan, move |rows, output| {
            for row in 0..rows.len() {
                let inputs = std::array::from_fn(|column| {
                    rows.get(row, column).number().unwrap_or(f64::NAN)
                });
                output.column(0).push(function(inputs));
            }
            Ok(())
        })
    }

    /// Writes the column `output`, after which the step is named, from a text column. Missing text
    /// stays missing.
    pub fn text(
        output: &str,
        input: &str,
        function: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Self {
        let plan = Plan::new().reads([input], Kind::Text).writes(Column::new(output, Kind::Text));
        Self::new(output, plan, move |rows, output| {
            rows.column(0)
                .for_each(|value| output.column(0).push(value.text().map(&function).as_deref()));
            Ok(())
        })
    }
}

impl Estimator for Function {
    type Transformer = FittedFunction;

    fn name(&self) -> &str {
        &self.0.name
    }

    fn plan(&self) -> Plan {
        self.0.plan()
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, FittedFunction>, StepError> {
        Ok(Fitting::ready(self.0.clone()))
    }
}

/// A fitted [`Function`].
#[derive(Clone)]
pub struct FittedFunction {
    name: String,
    plan: Plan,
    kernel: Arc<Kernel>,
}

impl Transformer for FittedFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn plan(&self) -> Plan {
        self.plan.clone()
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        (self.kernel)(rows, output)
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        Err("it is a closure; write it as a `Transformer`, and register its type".into())
    }
}

impl fmt::Debug for FittedFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FittedFunction").field("name", &self.name).finish_non_exhaustive()
    }
}
