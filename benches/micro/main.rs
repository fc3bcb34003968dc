//! The hot loops, each on seeded data in memory. `cargo xtask bench [FILTER]` runs them.

mod data;
mod learner;
mod pipeline;
mod train;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    learner::benchmark(&mut criterion);
    pipeline::benchmark(&mut criterion);
    train::benchmark(&mut criterion);
    criterion.final_summary();
}
