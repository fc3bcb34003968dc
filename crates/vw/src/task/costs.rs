//! Models that pick the cheapest of several classes.

use mlkit_learner::prediction::Multiclass;
use mlkit_learner::problem::{ClassCost, CostSensitive};

use super::class_names::ClassNames;
use super::{Admitted, Dialect, Made, unsuitable};
use crate::report::{Log, end_line};
use crate::{Answer, Label, Settings, Task};

pub(super) struct Costs {
    names: ClassNames,
    /// The classes that the current example lists.
    candidates: Vec<u32>,
}

impl Costs {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { names: ClassNames::new(settings, true), candidates: Vec::new() }
    }
}

impl Dialect for Costs {
    type Problem = CostSensitive;

    fn start_example(&mut self, _: &[u32]) {
        self.candidates.clear();
    }

    fn admit(&mut self, label: &Label, log: &mut Log<'_>) -> Admitted<Self> {
        let Label::Costs(listed) = label else { return unsuitable() };
        for &(class, _) in listed {
            self.names.meet(class, log);
        }
        let mut costs = Vec::with_capacity(listed.len());
        for &(class, cost) in listed {
            let class = self.names.read(class)?;
            self.candidates.push(class);
            costs.extend(cost.map(|cost| ClassCost { class, cost }));
        }
        Ok(Some(costs).filter(|costs| !costs.is_empty()))
    }

    fn shape(&self) -> Option<&[u32]> {
        Some(&self.candidates)
    }

    fn write(&self, made: Made<'_, Multiclass>, out: &mut Vec<u8>) {
        self.names.write(made.prediction.0, out);
        end_line(made.tag, out);
    }

    fn answer(&self, prediction: &Multiclass) -> Answer {
        Answer::Multiclass(prediction.0 + self.names.first())
    }

    fn settle(&self, task: &mut Task) {
        self.names.settle(task);
    }
}
