//! The arithmetic on lists of actions that several explorers share.

use crate::prediction::ActionValue;
use crate::{Error, Result};

/// Scores are tied if they differ by under this share of their sizes.
const TIE: f32 = 1e-4;

pub(super) fn check_epsilon(epsilon: f32) -> Result<()> {
    Error::check_setting((0.0..=1.0).contains(&epsilon), "epsilon", epsilon, "from 0 to 1")
}

/// The start of a ranking: the best action and, unless `first_only`, those that are tied with it.
pub(super) fn leaders(ranking: &[ActionValue], first_only: bool) -> &[ActionValue] {
    let best = ranking.first().map_or(0.0, |first| first.value);
    let is_tied =
        |each: &&ActionValue| (each.value - best).abs() <= TIE * (each.value.abs() + best.abs());
    let count = ranking.iter().take_while(is_tied).count();
    &ranking[..if first_only { count.min(1) } else { count }]
}

/// Replaces `actions` by each of `count` with the value 0.
pub(super) fn reset(actions: &mut Vec<ActionValue>, count: usize) {
    actions.clear();
    actions.extend((0..count as u32).map(|action| ActionValue { action, value: 0.0 }));
}

pub(super) fn normalize(weights: &mut [ActionValue]) {
    let total: f32 = weights.iter().map(|each| each.value).sum();
    weights.iter_mut().for_each(|each| each.value /= total);
}

/// Turns a ranking's scores into probabilities that fall by `e^-lambda` for each unit of cost.
pub(super) fn softmax(ranking: &mut [ActionValue], lambda: f32) {
    let best = ranking.first().map_or(0.0, |first| first.value);
    ranking.iter_mut().for_each(|each| each.value = (lambda * (best - each.value)).exp());
    normalize(ranking);
}

/// Moves to the nearest distribution in which each action has at least an even share of
/// `epsilon`. Unless it `revives` them, actions that have no probability stay so.
pub(super) fn raise_floor(probabilities: &mut [ActionValue], epsilon: f32, revives: bool) {
    if epsilon == 0.0 {
        return;
    }
    let epsilon = if epsilon > 0.999 { 1.0 } else { epsilon };
    let counts = |each: &ActionValue| revives || each.value > 0.0;
    let support = probabilities.iter().filter(|each| counts(each)).count();
    let floor = epsilon / support as f32;

    // Those above the floor all give up the same, which may bring more of them down to it.
    let (mut cut, mut givers) = (f32::MIN, usize::MAX);
    loop {
        let above = probabilities.iter().filter(|each| counts(each) && each.value - cut > floor);
        let (count, sum) = above.fold((0, 0.0), |(count, sum), each| (count + 1, sum + each.value));
        if count == 0 || count >= givers {
            break;
        }
        (cut, givers) = (((support - count) as f32 * floor + sum - 1.0) / count as f32, count);
    }
    for each in probabilities.iter_mut().filter(|each| counts(each)) {
        each.value = if epsilon == 1.0 { floor } else { (each.value - cut).max(floor) };
    }
}
