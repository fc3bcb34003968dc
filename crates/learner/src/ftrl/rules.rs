//! The three rules, for one weight at a time. A slot's first cell is always its weight.

use serde::{Deserialize, Serialize};

use super::FtrlSettings;

/// How a weight follows from the sums of its gradients.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FtrlRule {
    /// FTRL-Proximal (McMahan and others, 2013). Under L1 most weights are exactly zero.
    #[default]
    Proximal,
    /// PiSTOL (Orabona, 2014), which needs no learning rate.
    Pistol,
    /// Coin betting (Orabona and Tommasi, 2017), which needs no learning rate.
    Coin,
}

impl FtrlRule {
    /// The cells of a slot.
    pub(super) fn cells(self) -> usize {
        if self == Self::Coin { 8 } else { 4 }
    }
}

#[inline(always)]
pub(super) fn proximal(settings: &FtrlSettings, slot: &mut [f32], gradient: f32) {
    let [weight, sum, squares, root] = slot else { return };
    let (&FtrlSettings { alpha, beta, .. }, old_root) = (settings, *root);
    *squares += gradient * gradient;
    *root = squares.sqrt();
    *sum += gradient - (*root - old_root) / alpha * *weight;
    let excess = sum.abs() - settings.linear.l1;
    *weight = if excess > 0.0 {
        -excess.copysign(*sum) / (settings.linear.l2 + (beta + *root) / alpha)
    } else {
        0.0
    };
}

/// Works out the weight for a feature of this value.
#[inline(always)]
pub(super) fn pistol_weight(settings: &FtrlSettings, slot: &mut [f32], value: f32) -> f32 {
    let [weight, sum, sizes, scale] = slot else { return 0.0 };
    *scale = scale.max(value.abs());
    let inverse = (settings.alpha * *scale * (*sizes + *scale)).max(f32::MIN_POSITIVE).recip();
    *weight = sizes.sqrt() * settings.beta * *sum * (*sum * *sum / 2.0 * inverse).exp() * inverse;
    *weight
}

#[inline(always)]
pub(super) fn pistol(slot: &mut [f32], gradient: f32) {
    let [_, sum, sizes, _] = slot else { return };
    *sum -= gradient;
    *sizes += gradient.abs();
}

/// The bet on a feature of this value, and the feature's scale.
#[inline(always)]
pub(super) fn coin_bet(settings: &FtrlSettings, slot: &[f32], value: f32) -> (f32, f32) {
    let &[_, sum, sizes, scale, wealth, steepest, ..] = slot else { return (0.0, 1.0) };
    let scale = scale.max(value.abs());
    let bound = steepest * scale;
    (
        if bound > 0.0 { (settings.alpha + wealth) / (bound * (bound + sizes)) * sum } else { 0.0 },
        scale,
    )
}

/// `norm` is the usual squared length of an example, by which bets are shared out.
#[inline(always)]
pub(super) fn coin(
    settings: &FtrlSettings,
    slot: &mut [f32],
    (value, slope): (f32, f32),
    norm: f32,
) {
    if slope.abs() > slot[5] {
        slot[5] = slope.abs().max(settings.beta);
    }
    let ((bet, new_scale), gradient) = (coin_bet(settings, slot, value), slope * value);
    let [weight, sum, sizes, scale, wealth, ..] = slot else { return };
    (*weight, *scale) = (bet / norm, new_scale);
    *sum -= gradient;
    *sizes += gradient.abs();
    *wealth -= gradient * bet;
}
