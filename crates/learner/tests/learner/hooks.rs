//! Which layers each hook reaches.

use std::cell::RefCell;

use mlkit_learner::prediction::{Multiclass, Scalar};
use mlkit_learner::problem::{ClassCost, CostSensitive, Regression};
use mlkit_learner::{
    Base, BaseMut, Binary, Block, Consumer, Example, Header, Layer, Learner, Loss, Model,
    OneAgainstAll, Outcome, Problem, Reduction, Report, Result, Session,
};
use rstest::rstest;
use serde::{Deserialize, Serialize};

use crate::common::{assert_fails, linear};
use crate::layers::{CountFeature, Fixed};

thread_local! {
    static CALLS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Overrides every hook, to note that it ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Spy(char);

impl Spy {
    fn note(&self, hook: &str) {
        CALLS.with_borrow_mut(|calls| calls.push(format!("{} {hook}", self.0)));
    }
}

impl Reduction for Spy {
    const NAME: &'static str = "spy";

    type Problem = Regression;
    type BaseProblem = Regression;

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Scalar,
    ) -> Result<()> {
        base.predict(example, 0, out)
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        label: &f32,
        out: &mut Scalar,
    ) -> Result<()> {
        base.learn(example, label, 0, out)
    }

    fn init_driver(&mut self, _: &mut dyn Layer) -> Result<()> {
        self.note("init_driver");
        Ok(())
    }

    fn finish_example(
        &self,
        _: Option<&dyn Learner<Problem = Regression>>,
        _: Option<Loss>,
        _: &Outcome<'_, Regression>,
        _: &mut Report<'_, Regression>,
    ) -> Result<()> {
        self.note("finish_example");
        Ok(())
    }

    fn end_pass(&mut self) {
        self.note("end_pass");
    }

    fn end_examples(&mut self) {
        self.note("end_examples");
    }
}

impl Drop for Spy {
    fn drop(&mut self) {
        self.note("drop");
    }
}

/// Runs a session of one example of importance 2, and gives its weighted loss.
fn run<P: Problem>(stack: impl Learner<Problem = P>, label: P::Label, learn: bool) -> Result<f64> {
    let (mut model, mut block) = (Model::new(stack), Block::default());
    block.end_example(Header { importance: 2.0, ..Header::labelled(label) });
    let session = Session::new(&mut model, Report::default())?;
    let mut session = if learn { session } else { session.test_only() };
    session.consume(&block)?;
    session.end_pass();
    Ok(session.finish().seen.loss)
}

#[test]
fn some_hooks_reach_every_layer_and_the_others_the_highest_that_has_them() -> Result<()> {
    let silent = CountFeature::default;
    run(linear().then(Spy('a'))?.then(silent())?.then(Spy('b'))?.then(silent())?, 1.0, true)?;
    let once = ["b init_driver", "b finish_example"];
    let each = ["b end_pass", "a end_pass", "b end_examples", "a end_examples", "b drop", "a drop"];
    assert_eq!(CALLS.take(), [&once[..], &each].concat());
    Ok(())
}

#[test]
fn the_loss_is_that_of_the_highest_layer_that_defines_one() -> Result<()> {
    assert_eq!(run(Fixed(3.0), -1.0, false)?, 32.0);
    assert_eq!(run(Fixed(3.0).then(Binary)?, -1.0, false)?, 2.0);
    assert_eq!(run(Fixed(3.0).then(Binary)?.then(CountFeature::default())?, -1.0, false)?, 2.0);
    // A layer that changes the problem takes that problem's stock loss.
    assert_eq!(run(Fixed(0.0).then(OneAgainstAll::new(3))?, 2, false)?, 0.0);
    assert_eq!(run(Fixed(0.0).then(OneAgainstAll::new(3))?, 1, false)?, 2.0);
    Ok(())
}

#[rstest]
#[case::cheapest(4, Some(0.0))]
#[case::dearer(1, Some(1.5))]
#[case::not_priced(2, None)]
fn the_stock_cost_sensitive_loss_is_the_regret(#[case] class: u32, #[case] want: Option<f32>) {
    let costs = vec![ClassCost { class: 1, cost: 2.0 }, ClassCost { class: 4, cost: 0.5 }];
    let loss = CostSensitive::loss(&costs, &Multiclass(class), None);
    match want {
        Some(want) => assert_eq!(loss.unwrap(), want),
        None => assert_fails(loss, "no cost for the predicted class, 2"),
    }
}
