//! The stacks of the learner that tables need, behind one face.

use mlkit_learner::batch::{Objective, Row, Solver};
use mlkit_learner::prediction::{Scalar, Scalars};
use mlkit_learner::problem::{ClassScores, Regression};
use mlkit_learner::{
    Example, Features, Learner, Linear, LinearSettings, Model, OneAgainstAll, Registry, Result,
    Scratch,
};

use super::Target;
use super::each_label::{EachLabel, LabelScores};

#[derive(Clone, Debug)]
pub(crate) enum Stack {
    /// For a number, or for two classes.
    OneScore(Model<Regression>),
    ScorePerClass(Model<ClassScores>),
    ScorePerLabel(Model<LabelScores>),
}

/// The buffers in which a [`Stack`] scores.
#[derive(Debug, Default)]
pub(crate) struct Scorer {
    scratch: Scratch,
    one: Scalar,
    many: Scalars,
}

impl Stack {
    pub(super) fn new(target: &Target, settings: LinearSettings) -> Result<Self> {
        let base = Linear::new(settings)?;
        Ok(match target.objective() {
            Objective::Softmax { classes } if target.is_multilabel() => {
                Self::ScorePerLabel(Model::new(base.then(EachLabel { classes })?))
            }
            Objective::Softmax { classes } => {
                Self::ScorePerClass(Model::new(base.then(OneAgainstAll::new(classes).scores())?))
            }
            _ => Self::OneScore(Model::new(base)),
        })
    }

    /// A stack that scores as `solver` does.
    pub(crate) fn solved(target: &Target, solver: &Solver) -> Result<Self> {
        let mut stack = Self::new(target, solver.linear_settings())?;
        match &mut stack {
            Self::OneScore(model) => solver.copy_to(model.stack_mut())?,
            Self::ScorePerClass(model) => solver.copy_to(model.stack_mut())?,
            Self::ScorePerLabel(model) => solver.copy_to(model.stack_mut())?,
        }
        Ok(stack)
    }

    /// `sets` has the classes of each row, if there may be several.
    pub(super) fn learn(&mut self, block: &[Row<'_>], sets: &[&[u32]]) -> Result<()> {
        for (place, (row, next)) in block.iter().zip(block.iter().cycle().skip(1)).enumerate() {
            let next = Features::sparse(next.indices, next.values);
            let features = Features::sparse(row.indices, row.values).followed_by(&next);
            let example = Example::new(features).with_importance(row.importance);
            match self {
                Self::OneScore(model) => _ = model.learn(&example, &row.label)?,
                Self::ScorePerClass(model) => _ = model.learn(&example, &(row.label as u32))?,
                Self::ScorePerLabel(model) => _ = model.learn(&example, &sets[place].to_vec())?,
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn scores<'a>(
        &self,
        indices: &[u32],
        values: &[f32],
        scorer: &'a mut Scorer,
    ) -> Result<&'a [f32]> {
        let (example, Scorer { scratch, one, many }) =
            (Example::new(Features::sparse(indices, values)), scorer);
        match self {
            Self::OneScore(model) => {
                model.predict(&example, one, scratch).map(|()| std::slice::from_ref(&one.value))
            }
            Self::ScorePerClass(model) => {
                model.predict(&example, many, scratch).map(|()| many.scores.as_slice())
            }
            Self::ScorePerLabel(model) => {
                model.predict(&example, many, scratch).map(|()| many.scores.as_slice())
            }
        }
    }

    pub(super) fn into_predict_only(self) -> Result<Self> {
        match self {
            Self::OneScore(model) => model.into_predict_only().map(Self::OneScore),
            Self::ScorePerClass(model) => model.into_predict_only().map(Self::ScorePerClass),
            Self::ScorePerLabel(model) => model.into_predict_only().map(Self::ScorePerLabel),
        }
    }

    pub(super) fn to_container(&self) -> Result<mlkit_files::Container> {
        match self {
            Self::OneScore(model) => model.to_container(),
            Self::ScorePerClass(model) => model.to_container(),
            Self::ScorePerLabel(model) => model.to_container(),
        }
    }

    pub(super) fn from_container(
        target: &Target,
        container: &mlkit_files::Container,
    ) -> Result<Self> {
        let registry = Registry::default().with_reduction::<EachLabel>();
        match target.objective() {
            _ if target.is_multilabel() => {
                Model::from_container(container, &registry).map(Self::ScorePerLabel)
            }
            Objective::Softmax { .. } => {
                Model::from_container(container, &registry).map(Self::ScorePerClass)
            }
            _ => Model::from_container(container, &registry).map(Self::OneScore),
        }
    }
}
