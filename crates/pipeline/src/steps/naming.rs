//! Steps that change which columns there are, and touch no value.

use serde::{Deserialize, Serialize};

use super::names;
use crate::step::plan::Naming;
use crate::{
    Estimator, Fitting, Output, Plan, Registry, Rows, Shape, StepError, Transformer, to_json,
};

const SELECT: &str = "select";
const DROP: &str = "drop";
const COPY: &str = "copy";

pub(super) fn register(registry: Registry) -> Registry {
    [SELECT, DROP, COPY].into_iter().fold(registry, Registry::with::<Renaming>)
}

/// Keeps only some columns.
#[doc(alias = "SelectColumns")]
#[derive(Clone, Debug)]
pub struct Select(Renaming);

impl Select {
    /// Keeps `columns`, in that order.
    pub fn new(columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(Renaming(Naming::Select(names(columns))))
    }
}

/// Leaves some columns out.
#[derive(Clone, Debug)]
pub struct DropColumns(Renaming);

impl DropColumns {
    /// Leaves `columns` out. They must be there for fitting, but need not be afterwards.
    pub fn new(columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(Renaming(Naming::Drop(names(columns))))
    }
}

/// Gives a column a second name. The values are shared.
#[doc(alias = "CopyColumns")]
#[derive(Clone, Debug)]
pub struct CopyColumn(Renaming);

impl CopyColumn {
    /// Copies `from` to `to`.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self(Renaming(Naming::Copy { from: from.into(), to: to.into() }))
    }
}

macro_rules! fits_to_its_renaming {
    ($($step:ty),*) => {$(
        impl Estimator for $step {
            type Transformer = Renaming;

            fn name(&self) -> &str {
                self.0.name()
            }

            fn plan(&self) -> Plan {
                self.0.plan()
            }

            fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Renaming>, StepError> {
                Ok(Fitting::ready(self.0.clone()))
            }
        }
    )*};
}

fits_to_its_renaming!(Select, DropColumns, CopyColumn);

/// A fitted [`Select`], [`DropColumns`] or [`CopyColumn`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Renaming(Naming);

impl Transformer for Renaming {
    fn name(&self) -> &str {
        match self.0 {
            Naming::Select(_) => SELECT,
            Naming::Drop(_) => DROP,
            Naming::Copy { .. } => COPY,
        }
    }

    fn plan(&self) -> Plan {
        Plan { naming: Some(self.0.clone()), ..Plan::new() }
    }

    /// There is nothing to do for a row: the plan says it all.
    fn apply(&self, _: &Rows<'_>, _: &mut Output) -> Result<(), StepError> {
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}
