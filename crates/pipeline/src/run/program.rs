//! The part of a graph that some wanted slots depend on.

use std::sync::Arc;

use super::graph::{Graph, Origin, SlotId};
use crate::{Accept, Column, Error, Kind, Output, Result, Rows, Transformer};

#[derive(Debug)]
pub(super) struct Program {
    /// Each input that is needed, as its position among the inputs and its slot.
    pub(super) inputs: Vec<(usize, SlotId)>,
    pub(super) calls: Vec<Call>,
    pub(super) slot_count: usize,
}

#[derive(Debug)]
pub(super) struct Call {
    transformer: Arc<dyn Transformer>,
    /// None for a column that nothing wanted depends on; the step finds it missing.
    pub(super) reads: Vec<Option<Read>>,
    pub(super) writes: Vec<Option<SlotId>>,
    columns: Vec<Column>,
    filters: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub(super) slot: SlotId,
    pub(super) kind: Kind,
    pub(super) accept: Accept,
}

impl Program {
    /// Plans the making of `wanted` for the rows that pass the filters among the first `steps`.
    pub(super) fn new(
        graph: &Graph,
        wanted: impl IntoIterator<Item = SlotId>,
        steps: usize,
    ) -> Result<Self> {
        let mut live = vec![false; graph.slots.len()];
        wanted.into_iter().for_each(|slot| live[slot] = true);

        let mut calls = Vec::new();
        for (step, node) in graph.nodes.iter().enumerate().rev() {
            let filters = node.filters && step < steps;
            let writes: Vec<_> =
                node.writes.iter().map(|slot| slot.filter(|&slot| live[slot])).collect();
            if !filters && writes.iter().all(Option::is_none) {
                continue;
            }
            let is_needed =
                |read: usize| filters || !node.plan.column_wise || writes[read].is_some();
            let reads = node.reads.iter().zip(&node.plan.reads).enumerate().map(
                |(read, (slot, &(_, accept)))| {
                    let slot = slot.filter(|_| is_needed(read))?;
                    live[slot] = true;
                    Some(Read { slot, kind: graph.slots[slot].column.kind, accept })
                },
            );
            calls.push(Call {
                transformer: Arc::clone(
                    node.transformer.as_ref().expect("only settled slots are wanted"),
                ),
                reads: reads.collect(),
                writes,
                columns: node.plan.writes.clone(),
                filters: node.plan.filters,
            });
        }
        calls.reverse();

        let mut inputs = Vec::new();
        for slot in (0..live.len()).filter(|&slot| live[slot]) {
            graph.check_slot(slot)?;
            if let Origin::Input(position) = graph.slots[slot].origin {
                inputs.push((position, slot));
            }
        }
        Ok(Self { inputs, calls, slot_count: live.len() })
    }
}

impl Call {
    pub(super) fn step(&self) -> &str {
        self.transformer.name()
    }

    pub(super) fn new_output(&self) -> Output {
        Output::new(&self.columns)
    }

    /// The one place where a kernel is called, for batches and single rows alike.
    #[inline]
    pub(super) fn run(&self, rows: &Rows<'_>, output: &mut Output) -> Result<()> {
        self.transformer
            .apply(rows, output)
            .and_then(|()| output.check(rows.len(), self.filters))
            .map_err(|source| Error::in_step(self.step(), source))
    }
}
