//! Loading CSV, and one chain over batches on all cores and over a single row.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use itertools::{Itertools, chain};
use mlkit_pipeline::prelude::*;
use mlkit_pipeline::steps::{Concatenate, Hash, Impute, OneHot, Scale, Select};
use mlkit_pipeline::table::{Input, Table};
use mlkit_pipeline::{Accept, Data, EstimatorChain, with_rows};

use crate::data::{self, CATEGORIES, NUMBERS};

const ROWS: usize = 100_000;

pub(crate) fn benchmark(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pipeline");

    let csv = csv();
    group.throughput(Throughput::Bytes(csv.len() as u64));
    let input = Input::bytes("clicks.csv", csv);
    let loaded = Table::new().fit(&input).unwrap().load(&input).unwrap();
    group.bench_function("load_csv", |bencher| bencher.iter(|| drain(&loaded)));

    let in_memory = Data::from(loaded.collect().unwrap());
    let model = featurize().fit(&in_memory).unwrap();
    let features = model.transform_columns(&in_memory, ["features"]).unwrap();
    group.throughput(Throughput::Elements(ROWS as u64));
    group.bench_function("fit_chain", |bencher| {
        bencher.iter(|| featurize().fit(&in_memory).unwrap())
    });
    group.bench_function("batches", |bencher| bencher.iter(|| drain(&features)));

    let mut mapper = model.row_mapper(["features"]).unwrap();
    let inputs = Select::new(mapper.inputs()).into_chain().fit(&in_memory).unwrap();
    let inputs = inputs.transform(&in_memory).unwrap().collect().unwrap();
    group.throughput(Throughput::Elements(1));
    with_rows(&inputs.slice(0, 1000), Accept::Any, |rows| {
        let values = |row| (0..rows.width()).map(|column| rows.get(row, column)).collect_vec();
        let rows = (0..rows.len()).map(values).collect_vec();
        let mut rows = rows.iter().cycle();
        group.bench_function("one_row", |bencher| {
            bencher.iter(|| {
                black_box(mapper.map(rows.next().unwrap()).unwrap());
            });
        });
    })
    .unwrap();
}

fn featurize() -> EstimatorChain {
    let (numbers, categories) = (names('n', NUMBERS), names('c', CATEGORIES));
    let (few_valued, many_valued) = categories.split_at(CATEGORIES / 2);
    let parts = numbers.iter().map(String::as_str).chain(["one_hot", "hashed"]);
    Impute::mean(&numbers)
        .append(Scale::standard(&numbers))
        .append(OneHot::new(few_valued, "one_hot"))
        .append(Hash::new(many_valued, "hashed"))
        .append(Concatenate::new(parts, "features"))
        .untyped()
}

fn names(letter: char, count: usize) -> Vec<String> {
    (0..count).map(|column| format!("{letter}{column}")).collect()
}

fn csv() -> String {
    let header =
        chain!(["label".to_owned()], names('n', NUMBERS), names('c', CATEGORIES)).join(",");
    let rows = data::clicks(ROWS).map(|click| {
        // The commonest number is left out, so that there are gaps to fill.
        let numbers = click
            .numbers
            .map(|number| if number > 0.01 { number.to_string() } else { String::new() });
        chain!([u8::from(click.clicked).to_string()], numbers, click.categories).join(",")
    });
    chain!([header], rows).join("\n")
}

/// Makes every column of every batch, which counting the rows would not.
fn drain(data: &Data) -> usize {
    data.batches().unwrap().map(|batch| batch.unwrap().num_rows()).sum()
}
