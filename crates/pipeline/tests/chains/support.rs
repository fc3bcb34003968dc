//! Small data, and steps that tell what happened to them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::{ArrayRef, Float64Array, StringArray};
use arrow_schema::SchemaRef;
use mlkit_pipeline::steps::{Function, Moments};
use mlkit_pipeline::*;
use serde::{Deserialize, Serialize};

pub(crate) fn numbers(values: impl IntoIterator<Item: Into<Option<f64>>>) -> ArrayRef {
    Arc::new(values.into_iter().map(Into::into).collect::<Float64Array>())
}

pub(crate) fn texts<'a>(values: impl IntoIterator<Item: Into<Option<&'a str>>>) -> ArrayRef {
    Arc::new(values.into_iter().map(Into::into).collect::<StringArray>())
}

pub(crate) fn table<const N: usize>(columns: [(&str, ArrayRef); N]) -> Data {
    Data::from_columns(columns).unwrap()
}

pub(crate) fn flats() -> Data {
    table([
        ("area", numbers([Some(30.0), None, Some(60.0), Some(90.0)])),
        ("rooms", numbers([1.0, 2.0, 2.0, 3.0])),
        ("town", texts([Some("Ash"), Some("Elm"), None, Some("Ash")])),
        ("rent", numbers([Some(400.0), Some(500.0), None, Some(900.0)])),
    ])
}

/// One column `n` that counts from 0.
pub(crate) fn counting(rows: u32) -> Data {
    table([("n", numbers((0..rows).map(f64::from)))])
}

/// Every value of a column, each made into something by `convert`.
pub(crate) fn read<T>(data: &Data, column: &str, convert: impl Fn(Value<'_>) -> T) -> Vec<T> {
    let index = data.shape().index_of(column, "the test").unwrap();
    let batch = data.collect().unwrap().project(&[index]).unwrap();
    with_rows(&batch, Accept::Any, |rows| rows.column(0).map(convert).collect()).unwrap()
}

pub(crate) fn read_numbers(data: &Data, column: &str) -> Vec<Option<f64>> {
    read(data, column, |value| value.number())
}

pub(crate) fn read_features(data: &Data, column: &str) -> Vec<Vec<(u32, f32)>> {
    read(data, column, |value| match value {
        Value::Features(features) => features.iter().collect(),
        other => panic!("{other:?} is no row of features"),
    })
}

/// An error and its causes, as the command would print them.
pub(crate) fn message<T>(result: Result<T>) -> String {
    let error = result.err().expect("the call fails");
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[derive(Clone, Default)]
pub(crate) struct Counter(Arc<AtomicUsize>);

impl Counter {
    pub(crate) fn add(&self, count: usize) {
        self.0.fetch_add(count, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

/// The same data, and a count of its scans.
pub(crate) fn counting_scans(data: Data) -> (Data, Counter) {
    struct Counted(Data, Counter);

    impl Source for Counted {
        fn schema(&self) -> SchemaRef {
            self.0.schema()
        }

        fn scan(&self, scan: &Scan) -> Result<Tasks> {
            self.1.add(1);
            self.0.source().scan(scan)
        }
    }

    let scans = Counter::default();
    (Data::new(Counted(data, scans.clone())), scans)
}

/// A step that copies a number column, and a count of the rows that it has worked on.
pub(crate) fn counting_rows(input: &str, output: &str) -> (Function, Counter) {
    let rows = Counter::default();
    let counter = rows.clone();
    let step = Function::numbers(output, [input], move |[number]| {
        counter.add(1);
        number
    });
    (step, rows)
}

/// A trainer of a user's own: it predicts a number column plus the mean label, in three passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offset {
    input: String,
    label: String,
    pub(crate) mean: f64,
}

pub(crate) struct FindOffset(Offset);

pub(crate) fn find_offset(input: &str, label: &str) -> FindOffset {
    FindOffset(Offset { input: input.to_owned(), label: label.to_owned(), mean: 0.0 })
}

impl Estimator for FindOffset {
    type Transformer = Offset;

    fn name(&self) -> &str {
        self.0.name()
    }

    fn plan(&self) -> Plan {
        self.0.plan()
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Offset>, StepError> {
        Ok(Fitting::passes(|data| {
            let labels = (0..3).flat_map(|_| read_numbers(data, &self.0.label)).flatten();
            Ok(Offset { mean: labels.collect::<Moments>().mean().round(), ..self.0.clone() })
        }))
    }
}

impl Transformer for Offset {
    fn name(&self) -> &str {
        "offset"
    }

    fn plan(&self) -> Plan {
        let plan =
            Plan::new().reads([&self.input], Kind::Number).learns_from(&self.label, Kind::Number);
        plan.writes(Column::new("prediction", Kind::Number))
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        rows.column(0).for_each(|value| {
            output.column(0).push(value.number().map(|number| number + self.mean))
        });
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}

/// A loader of a user's own, which turns a count into that many rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CountLoader;

impl Loader for CountLoader {
    type Input = u32;

    fn shape(&self) -> Result<Shape> {
        Ok(counting(0).shape())
    }

    fn load(&self, rows: &u32) -> Result<Data> {
        Ok(counting(*rows))
    }
}
