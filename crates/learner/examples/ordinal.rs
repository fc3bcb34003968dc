//! A reduction of one's own: ratings from 0 to `levels - 1`, learned as the questions "is it
//! above 0?", "is it above 1?" and so on.
//!
//! Run it with `cargo run -p mlkit-learner --example ordinal`.

use mlkit_learner::prediction::{Multiclass, Scalar};
use mlkit_learner::problem::{Classification, Regression};
use mlkit_learner::{
    Base, BaseMut, Error, Example, Features, Learner, Linear, LinearSettings, Loss, Model, Random,
    Reduction, Registry, Result,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Ordinal {
    levels: u32,
}

impl Reduction for Ordinal {
    const NAME: &'static str = "ordinal";

    type Problem = Classification;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.levels.saturating_sub(1) as usize
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        Multiclass(rating): &mut Multiclass,
    ) -> Result<()> {
        let mut answers = base.scratch.take::<Vec<Scalar>>();
        answers.resize(self.sub_problems(), Scalar::default());
        base.multipredict(example, 0, &mut answers)?;
        *rating = answers.iter().filter(|answer| answer.raw > 0.0).count() as u32;
        base.scratch.put(answers);
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        &rating: &u32,
        out: &mut Multiclass,
    ) -> Result<()> {
        if rating >= self.levels {
            return Err(Error::Class { found: rating, classes: self.levels });
        }
        self.predict(&mut base.reading(), example, out)?;
        for level in 0..self.sub_problems() {
            let is_above = f32::from(rating as usize > level);
            base.learn(example, &is_above, level, &mut Scalar::default())?;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let settings =
        LinearSettings { loss: Loss::Logistic, learning_rate: 5.0, ..Default::default() };
    let mut model = Model::new(Linear::new(settings)?.then(Ordinal { levels: 5 })?);

    let mut random = Random::new(1);
    for _ in 0..5000 {
        let quality = random.uniform();
        model.learn(&Example::new(Features::dense(&[quality])), &((quality * 5.0) as u32))?;
    }

    // Saving needs no code. Loading needs the reduction in the registry.
    let registry = Registry::default().with_reduction::<Ordinal>();
    let mut model = Model::<Classification>::from_bytes(&model.to_bytes()?, &registry)?;

    for (quality, expected) in [0.1, 0.3, 0.5, 0.7, 0.9].into_iter().zip(0..) {
        let rating = model.predict_mut(&Example::new(Features::dense(&[quality])))?;
        println!("quality {quality}: rating {rating}");
        assert_eq!(rating.0, expected);
    }
    Ok(())
}

#[test]
fn learns_every_rating() -> Result<()> {
    main()
}
