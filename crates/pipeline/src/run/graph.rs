//! Resolves the names in a chain's plans to slots, each of which is written once.
//!
//! A name that does not resolve is a fault only when something wanted depends on it.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::step::plan::Naming;
use crate::{Accept, Column, Error, Kind, Plan, Result, Shape, Transformer};

pub(crate) type SlotId = usize;

#[derive(Debug)]
pub(super) struct Slot {
    pub(super) column: Column,
    pub(super) origin: Origin,
    /// Whether every step that it depends on is fitted.
    settled: bool,
}

#[derive(Debug)]
pub(super) enum Origin {
    Input(usize),
    Step,
    Absent { needed_by: String },
    WrongKind { needed_by: String, wanted: Accept },
}

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) plan: Plan,
    pub(super) transformer: Option<Arc<dyn Transformer>>,
    /// The slot of each read, and of each write, of the plan; none where it is withheld.
    pub(super) reads: Vec<Option<SlotId>>,
    pub(super) writes: Vec<Option<SlotId>>,
    labels: Vec<Option<SlotId>>,
    pub(crate) filters: bool,
}

impl Node {
    /// The slots that fitting reads.
    pub(crate) fn fitting_slots(&self) -> impl Iterator<Item = SlotId> {
        self.reads.iter().chain(&self.labels).flatten().copied()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub(super) slots: Vec<Slot>,
    pub(crate) nodes: Vec<Node>,
    visible: IndexMap<String, SlotId>,
    /// The names of labels, and of what is made from them, while scoring.
    withheld: HashSet<String>,
    /// Whether any name that no step has written is taken for an input of the right kind.
    open: bool,
}

impl Graph {
    /// A graph over known input columns.
    pub(crate) fn new(input: &Shape) -> Result<Self> {
        let mut graph = Self::default();
        for (position, column) in input.columns().iter().enumerate() {
            let slot = graph.add_slot(column.clone(), Origin::Input(position), true);
            if graph.visible.insert(column.name.clone(), slot).is_some() {
                return Err(Error::DuplicateColumn { column: column.name.clone() });
            }
        }
        Ok(graph)
    }

    /// A graph that learns its inputs from its steps.
    pub(crate) fn open() -> Self {
        Self { open: true, ..Self::default() }
    }

    /// Keeps the steps that follow from reading these columns, or anything made from them.
    pub(crate) fn withhold(&mut self, labels: &[String]) {
        self.withheld.extend(labels.iter().cloned());
    }

    /// Adds a step. One that is not fitted yet also reads its labels.
    pub(crate) fn push(
        &mut self,
        name: &str,
        plan: Plan,
        transformer: Option<Arc<dyn Transformer>>,
    ) {
        let needed_by = format!("step `{name}`");
        let mut resolve_all = |wanted: &[(String, Accept)]| -> Vec<_> {
            wanted.iter().map(|(name, accept)| self.read(name, *accept, &needed_by)).collect()
        };
        let reads = resolve_all(&plan.reads);
        let labels = if transformer.is_none() { resolve_all(&plan.labels) } else { Vec::new() };

        let settled =
            transformer.is_some() && reads.iter().flatten().all(|&slot| self.slots[slot].settled);
        let writes = plan.writes.iter().enumerate().map(|(index, column)| {
            let can_be_made = reads[plan.sources_of(index)].iter().all(Option::is_some);
            let slot = can_be_made.then(|| self.add_slot(column.clone(), Origin::Step, settled));
            self.name(&column.name, slot);
            slot
        });
        let writes = writes.collect();
        if let Some(naming) = &plan.naming {
            self.rename(naming, &needed_by);
        }
        let filters = plan.filters && reads.iter().all(Option::is_some);
        self.nodes.push(Node { plan, transformer, reads, writes, labels, filters });
    }

    fn read(&mut self, name: &str, accept: Accept, needed_by: &str) -> Option<SlotId> {
        let slot = self.resolve(name, needed_by)?;
        let Slot { column, origin, .. } = &self.slots[slot];
        let kind_is_known =
            matches!((origin, self.open), (Origin::Step, _) | (Origin::Input(_), false));
        if !kind_is_known || accept.allows(column.kind) {
            return Some(slot);
        }
        let origin = Origin::WrongKind { needed_by: needed_by.to_owned(), wanted: accept };
        Some(self.add_slot(column.clone(), origin, true))
    }

    fn resolve(&mut self, name: &str, needed_by: &str) -> Option<SlotId> {
        if self.withheld.contains(name) {
            return None;
        }
        if let Some(&slot) = self.visible.get(name) {
            return Some(slot);
        }
        let column = Column::new(name, Kind::Other);
        if !self.open {
            return Some(self.add_slot(
                column,
                Origin::Absent { needed_by: needed_by.to_owned() },
                true,
            ));
        }
        let slot = self.add_slot(column, Origin::Input(self.slots.len()), true);
        self.visible.insert(name.to_owned(), slot);
        Some(slot)
    }

    /// Gives a name to a slot, or with none, withholds the name.
    fn name(&mut self, name: &str, slot: Option<SlotId>) {
        if let Some(slot) = slot {
            self.withheld.remove(name);
            self.visible.insert(name.to_owned(), slot);
        } else if self.withheld.insert(name.to_owned()) {
            self.visible.shift_remove(name);
        }
    }

    fn rename(&mut self, naming: &Naming, needed_by: &str) {
        match naming {
            Naming::Select(names) => {
                let kept = names.iter().filter_map(|name| {
                    let slot =
                        self.resolve(name, needed_by).or_else(|| self.visible.get(name).copied());
                    Some((name.clone(), slot?))
                });
                self.visible = kept.collect();
            }
            Naming::Drop(names) => {
                for name in names {
                    if self.visible.shift_remove(name).is_none() && !self.open {
                        // Nothing depends on this fault, so only the check before fitting sees it.
                        self.resolve(name, needed_by);
                    }
                }
            }
            Naming::Copy { from, to } => {
                let slot = self.resolve(from, needed_by);
                self.name(to, slot);
            }
        }
    }

    fn add_slot(&mut self, column: Column, origin: Origin, settled: bool) -> SlotId {
        self.slots.push(Slot { column, origin, settled });
        self.slots.len() - 1
    }

    /// Whether everything that a step reads can be made.
    pub(crate) fn can_fit(&self, step: usize) -> bool {
        self.nodes[step].fitting_slots().all(|slot| self.slots[slot].settled)
    }

    /// The name and slot of every column after the last step.
    pub(crate) fn outputs(&self) -> Vec<(String, SlotId)> {
        self.visible.iter().map(|(name, &slot)| (name.clone(), slot)).collect()
    }

    /// The name and slot of some columns after the last step.
    pub(crate) fn outputs_named(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<(String, SlotId)>> {
        let find = |name: &str| match self.visible.get(name) {
            Some(&slot) => Ok((name.to_owned(), slot)),
            None => Err(Error::missing_column(
                "the caller",
                name,
                self.visible.keys().map(String::as_str),
            )),
        };
        names.into_iter().map(|name| find(name.as_ref())).collect()
    }

    /// The names of the input columns.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &str> {
        let inputs = self.slots.iter().filter(|slot| matches!(slot.origin, Origin::Input(_)));
        inputs.map(|slot| slot.column.name.as_str())
    }

    /// The columns of some slots, under the given names.
    pub(crate) fn shape(&self, outputs: &[(String, SlotId)]) -> Shape {
        let column = |(name, slot): &(String, SlotId)| Column {
            name: name.clone(),
            ..self.slots[*slot].column.clone()
        };
        outputs.iter().map(column).collect()
    }

    /// Reports the first fault, whatever depends on it.
    pub(crate) fn check(&self) -> Result<()> {
        (0..self.slots.len()).try_for_each(|slot| self.check_slot(slot))
    }

    pub(super) fn check_slot(&self, slot: SlotId) -> Result<()> {
        let Slot { column, origin, .. } = &self.slots[slot];
        match origin {
            Origin::Input(_) | Origin::Step => Ok(()),
            Origin::Absent { needed_by } => {
                let earlier = self.slots[..slot]
                    .iter()
                    .filter(|slot| !matches!(slot.origin, Origin::Absent { .. }));
                let names = earlier
                    .map(|slot| slot.column.name.as_str())
                    .filter(|&name| name != column.name);
                Err(Error::missing_column(needed_by, &column.name, names.unique()))
            }
            Origin::WrongKind { needed_by, wanted } => Err(Error::WrongKind {
                needed_by: needed_by.clone(),
                column: column.name.clone(),
                wanted: *wanted,
                found: column.kind,
            }),
        }
    }
}
