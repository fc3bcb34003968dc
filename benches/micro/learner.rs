//! The learner's loop over a block that is parsed already, in examples a second.

use criterion::{Criterion, SamplingMode, Throughput};
use mlkit_learner::{
    Block, Consumer, Crosses, Header, Learner, Linear, LinearSettings, Loss, Model, OneAgainstAll,
    Problem, Report, Session,
};

use crate::data::{self, CATEGORIES, CLASSES};

/// Enough that the weights in use do not fit in a core's own cache.
const ROWS: usize = 100_000;

pub(crate) fn benchmark(criterion: &mut Criterion) {
    let linear = |loss, crosses| {
        Linear::new(LinearSettings { bits: 24, loss, crosses, ..LinearSettings::default() })
            .unwrap()
    };
    let (plain, crossed) = (Crosses::default, Crosses::new(["ua"]));
    let clicks = clicks();
    learn(criterion, "clicks", Model::new(linear(Loss::Logistic, plain())), &clicks);
    learn(criterion, "crosses", Model::new(linear(Loss::Logistic, crossed)), &clicks);

    let classifier = linear(Loss::Squared, plain()).then(OneAgainstAll::new(CLASSES)).unwrap();
    learn(criterion, "classes", Model::new(classifier), &texts());
}

fn learn<P: Problem>(
    criterion: &mut Criterion,
    name: &str,
    mut model: Model<P>,
    block: &Block<P::Label>,
) {
    let mut session = Session::new(&mut model, Report::default()).unwrap();
    criterion
        .benchmark_group("learner")
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(block.len() as u64))
        .bench_function(name, |bencher| bencher.iter(|| session.consume(block).unwrap()));
}

fn clicks() -> Block<f32> {
    let mut block = Block::default();
    for click in data::clicks(ROWS) {
        let mut counts = block.features.namespace("counts");
        for (column, number) in click.numbers.into_iter().enumerate() {
            counts.number(&format!("n{column}"), number);
        }
        for (name, half) in
            ["user", "advert"].into_iter().zip(click.categories.chunks(CATEGORIES / 2))
        {
            add_words(&mut block, name, half);
        }
        block.end_example(Header::labelled(if click.clicked { 1.0 } else { -1.0 }));
    }
    block
}

fn texts() -> Block<u32> {
    let mut block = Block::default();
    for (class, words) in data::texts(ROWS) {
        add_words(&mut block, "text", &words);
        block.end_example(Header::labelled(class));
    }
    block
}

fn add_words<Label>(block: &mut Block<Label>, namespace: &str, words: &[String]) {
    let mut namespace = block.features.namespace(namespace);
    for word in words {
        namespace.word(word);
    }
}
