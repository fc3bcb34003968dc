//! One raw row through a model that `Trainer` built.

use std::env;
use std::path::Path;

use criterion::Criterion;
use itertools::Itertools;
use mlkit_pipeline::{Accept, Value, with_rows};
use mlkit_train::{Files, Trainer};

/// The census table of the corpus, if `MLKIT_CORPUS` is set, and else the sample.
fn table() -> (Files, &'static str) {
    match env::var_os("MLKIT_CORPUS") {
        Some(corpus) => {
            (Files::new([Path::new(&corpus).join("tables/adult.train.csv.gz")]), "income")
        }
        None => (Files::new(["../crates/train/samples/deliveries.csv"]), "late"),
    }
}

pub(crate) fn benchmark(criterion: &mut Criterion) {
    criterion.bench_function("train/one_row", |bencher| {
        let (files, label) = table();
        let model = Trainer::new(label).fit(&files).unwrap();
        let data = model.load(&files).unwrap();
        let (batch, predicted) =
            (data.collect().unwrap(), model.predict(&data).unwrap().collect().unwrap());
        let mut predictor = model.row_predictor().unwrap();

        with_rows(&batch, Accept::Any, |rows| {
            let named = |row| {
                model
                    .inputs()
                    .enumerate()
                    .map(|(column, name)| (name, rows.get(row, column)))
                    .collect_vec()
            };
            let rows = (0..rows.len()).map(named).collect_vec();
            with_rows(&predicted, Accept::Any, |batch| {
                for (row, want) in rows.iter().zip(batch.column(1)) {
                    let mlkit_train::Prediction::Class { probabilities, .. } =
                        predictor.predict(row).unwrap()
                    else {
                        panic!("the label has classes")
                    };
                    assert_eq!(Value::Vector(probabilities), want);
                }
            })
            .unwrap();

            let mut rows = rows.iter().cycle();
            bencher.iter(|| predictor.predict(rows.next().unwrap()).unwrap().class().map(str::len));
        })
        .unwrap();
    });
}
