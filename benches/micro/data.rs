//! Seeded rows with the shape of a click log, and of labelled texts.

use std::array;

use fastrand::Rng;

pub(crate) const NUMBERS: usize = 13;
pub(crate) const CATEGORIES: usize = 26;
pub(crate) const CLASSES: u32 = 100;

pub(crate) struct Click {
    pub(crate) clicked: bool,
    pub(crate) numbers: [f32; NUMBERS],
    pub(crate) categories: [String; CATEGORIES],
}

/// Rows whose columns have from 8 to 2 million categories, which decide the label with some noise.
pub(crate) fn clicks(rows: usize) -> impl Iterator<Item = Click> {
    let mut rng = Rng::with_seed(0);
    (0..rows).map(move |_| {
        let codes: [_; CATEGORIES] = array::from_fn(|column| {
            let count = 8.0 * 250_000_f64.powf(column as f64 / (CATEGORIES - 1) as f64);
            scramble(zipf(&mut rng, count) * CATEGORIES as u32 + column as u32)
        });
        let effects: f64 = codes.iter().map(|&code| f64::from(code.cast_signed()) / 5e9).sum();
        Click {
            clicked: rng.f64() < 1.0 / (1.0 + (1.0 - effects).exp()),
            numbers: array::from_fn(|_| zipf(&mut rng, 2000.0) as f32 / 100.0),
            categories: codes.map(|code| format!("k{code:08x}")),
        }
    })
}

/// Texts of 40 words, five of which hint at the class.
pub(crate) fn texts(rows: usize) -> impl Iterator<Item = (u32, [String; 40])> {
    let mut rng = Rng::with_seed(0);
    (0..rows).map(move |_| {
        let class = rng.u32(0..CLASSES);
        let words = array::from_fn(|place| match place {
            0..5 => zipf(&mut rng, 300.0) + 150 * class,
            _ => zipf(&mut rng, 50_000.0),
        });
        (class, words.map(|word| format!("w{word}")))
    })
}

/// A rank from 1 to `count`, whose chance is about inverse to it.
fn zipf(rng: &mut Rng, count: f64) -> u32 {
    count.powf(rng.f64()) as u32
}

fn scramble(id: u32) -> u32 {
    id.wrapping_mul(2_654_435_761)
}
