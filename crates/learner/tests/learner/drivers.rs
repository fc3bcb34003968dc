//! Sessions and the three drivers.

use std::num::{NonZeroU64, NonZeroUsize};

use mlkit_learner::problem::Regression;
use mlkit_learner::{
    Binary, Block, Consumer, Crosses, Driver, Error, Example, Header, Holdout, Learner, Linear,
    LinearSettings, Loss, Model, Report, Result, Session, Totals,
};
use rstest::rstest;

use crate::common::{assert_fails, linear, random_lines, sign_of, small};
use crate::layers::{Fixed, Ranker};

const CHUNKS: u64 = 12;

/// Stands in for a parser: chunk `seed` is a few random examples.
fn parse(seed: u64) -> Result<Block<f32>> {
    let mut block = Block::default();
    for features in random_lines(seed, seed as usize % 7).lines().iter() {
        features.try_for_each(|feature| {
            block.features.start_run(feature.namespace);
            block.features.push(feature.index, feature.value);
            Ok(())
        })?;
        block.end_example(Header::labelled(sign_of(&features)));
    }
    Ok(block)
}

fn models() -> [Model<Regression>; 2] {
    // Large enough that the learner looks ahead.
    let crossed = LinearSettings { bits: 17, crosses: Crosses::new(["ab"]), ..small() };
    let hinge = Linear::new(LinearSettings { loss: Loss::Hinge, ..small() }).unwrap();
    [Model::new(Linear::new(crossed).unwrap()), Model::new(hinge.then(Binary).unwrap())]
}

fn driver(threads: usize) -> Driver {
    Driver::with_threads(NonZeroUsize::new(threads).unwrap())
}

/// The saved model, the output and the totals of a model that has the data to itself.
fn run_alone(mut model: Model<Regression>, driver: Driver) -> Result<(Vec<u8>, Vec<u8>, Totals)> {
    let mut output = Vec::new();
    let mut session = Session::new(&mut model, Report::writing_to(&mut output))?;
    driver.run(0..CHUNKS, parse, &mut [&mut session])?;
    let totals = session.finish();
    Ok((model.to_bytes()?, output, totals))
}

#[rstest]
fn the_three_drivers_agree(#[values(1, 2, 7, 32)] threads: usize) -> Result<()> {
    let [mut first, mut second] = models();
    let mut outputs = [Vec::new(), Vec::new()];
    let [first_output, second_output] = &mut outputs;
    let mut one = Session::new(&mut first, Report::writing_to(first_output))?;
    let mut other = Session::new(&mut second, Report::writing_to(second_output))?;
    driver(threads).run(0..CHUNKS, parse, &mut [&mut one, &mut other])?;
    let totals = [one.finish(), other.finish()];

    let together = itertools::izip!([first.to_bytes()?, second.to_bytes()?], outputs, totals);
    for (model, together) in models().into_iter().zip(together) {
        assert_eq!(together.2.seen.examples, 31);
        assert_eq!(run_alone(model.clone(), Driver::OneThread)?, together);
        assert_eq!(run_alone(model, driver(threads))?, together);
    }
    Ok(())
}

#[test]
fn a_driver_equals_learning_one_example_at_a_time() -> Result<()> {
    for mut model in models() {
        let (driven, ..) = run_alone(model.clone(), Driver::default())?;
        for seed in 0..CHUNKS {
            for features in random_lines(seed, seed as usize % 7).lines().iter() {
                model.learn(&Example::new(features), &sign_of(&features))?;
            }
        }
        assert_eq!(model.to_bytes()?, driven);
    }
    Ok(())
}

#[rstest]
fn the_first_parse_error_stops_the_run(#[values(1, 7)] threads: usize) -> Result<()> {
    let mut model = Model::new(linear());
    let mut session = Session::new(&mut model, Report::default())?;
    let fail_late = |seed| match seed {
        0..4 => parse(seed),
        _ => Err(Error::Custom(format!("chunk {seed} is bad").into())),
    };
    assert_fails(driver(threads).run(0..CHUNKS, fail_late, &mut [&mut session]), "chunk 4 is bad");
    assert_eq!(session.totals().seen.examples, 6);
    Ok(())
}

fn block_of(labels: impl IntoIterator<Item = Option<f32>>) -> Block<f32> {
    let mut block = Block::default();
    labels.into_iter().for_each(|label| block.end_example(Header { label, ..Header::default() }));
    block
}

#[rstest]
#[case::learning(Holdout::None)]
#[case::held_out(Holdout::After(0))]
fn a_bad_example_is_named_by_its_number(#[case] holdout: Holdout) -> Result<()> {
    let mut model = Model::new(linear());
    let mut session = Session::new(&mut model, Report::default())?.with_holdout(holdout);
    session.consume(&block_of([Some(1.0), None]))?;
    assert_fails(session.consume(&block_of([Some(f32::NAN)])), "example 3: the label is NaN");
    Ok(())
}

#[rstest]
#[case::none(Holdout::None, 0)]
#[case::every_third(Holdout::Every(NonZeroU64::new(3).unwrap()), 3)]
#[case::after_six(Holdout::After(6), 4)]
fn held_out_examples_are_the_same_in_each_pass(
    #[case] holdout: Holdout,
    #[case] held: u64,
) -> Result<()> {
    let mut model = Model::new(linear());
    let mut session = Session::new(&mut model, Report::default())?.with_holdout(holdout);
    for _ in 0..2 {
        session.consume(&block_of([Some(1.0); 10].into_iter().chain([None])))?;
        assert_eq!(session.end_pass().examples, held);
    }
    assert_eq!(session.finish().seen.examples, 2 * (11 - held));
    assert_eq!((model.progress().examples, model.progress().passes), (2 * (10 - held), 2));
    Ok(())
}

#[test]
fn each_example_gets_a_line_with_its_tag() -> Result<()> {
    let mut block = block_of([Some(1.0)]);
    block.end_example(Header { tag: b"second", ..Header::default() });
    let (mut model, mut output) = (Model::new(Fixed(0.5)), Vec::new());
    let mut session = Session::new(&mut model, Report::writing_to(&mut output))?.test_only();
    session.consume(&block)?;
    assert_eq!(session.finish().seen.average_loss(), Some(0.25));
    assert_eq!(output, b"0.5\n0.5 second\n");
    Ok(())
}

#[test]
fn a_failed_output_is_an_error() -> Result<()> {
    let (mut model, mut full) = (Model::new(linear()), &mut [0_u8; 0][..]);
    let mut session = Session::new(&mut model, Report::writing_to(&mut full))?;
    assert_fails(session.consume(&block_of([None])), "example 1: cannot write the output");
    Ok(())
}

#[test]
fn a_block_holds_multi_line_examples_and_forgets_discarded_ones() -> Result<()> {
    let mut block = Block::default();
    for (actions, keep) in [(2, true), (5, false), (3, true)] {
        block.features.namespace("user").word("ann");
        for action in 0..actions {
            block.features.end_line();
            block.features.push(action, 1.0);
        }
        if keep {
            block.end_example(Header::labelled(1));
        } else {
            block.discard_example();
        }
    }
    let (mut model, mut output) = (Model::new(Fixed(0.0).then(Ranker)?), Vec::new());
    Session::new(&mut model, Report::writing_to(&mut output))?.test_only().consume(&block)?;
    assert_eq!(output, b"0:0,1:0\n0:0,1:0,2:0\n");
    Ok(())
}
