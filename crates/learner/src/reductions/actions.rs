//! Scores and teaches an event's actions, for the reductions that take events.

use crate::prediction::{ActionValue, Scalar, compare};
use crate::problem::Regression;
use crate::{Base, BaseMut, MultiExample, Result};

/// Replaces `out` by the actions and their raw scores in sub-problem `sub`, lowest first.
pub(crate) fn rank(
    base: &mut Base<'_, Regression>,
    event: &MultiExample<'_>,
    sub: usize,
    out: &mut Vec<ActionValue>,
) -> Result<()> {
    let mut scores = base.scratch.take::<Vec<Scalar>>();
    base.predict_actions(event, sub, &mut scores)?;
    out.clear();
    out.extend((0..).zip(&*scores).map(|(action, score)| ActionValue { action, value: score.raw }));
    out.sort_unstable_by(|left, right| {
        compare((left.value, left.action), (right.value, right.action))
    });
    base.scratch.put(scores);
    Ok(())
}

/// Teaches sub-problem `sub` one action's label, with an importance. Gives the score from before.
pub(crate) fn learn_action(
    base: &mut BaseMut<'_, Regression>,
    event: &MultiExample<'_>,
    action: u32,
    (label, importance): (f32, f32),
    sub: usize,
) -> Result<Scalar> {
    let (features, mut score) =
        (event.actions.get(action as usize).unwrap_or_default(), Scalar::default());
    base.learn(&event.with_action(&features).with_importance(importance), &label, sub, &mut score)?;
    Ok(score)
}
