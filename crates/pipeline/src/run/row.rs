//! Runs a program on one row at a time, without Arrow and without allocating.

use std::sync::Arc;

use indexmap::IndexMap;

use super::graph::{Graph, SlotId};
use super::program::{Call, Program};
use crate::step::rows::Place;
use crate::{Accept, Column, Error, Kind, Output, Result, Rows, Value};

/// Takes single rows through a fitted chain, with the kernels that its batches go through.
///
/// A mapper owns its buffers and shares the model, so give each thread a clone.
#[doc(alias = "PredictionEngine")]
#[derive(Debug)]
pub struct RowMapper {
    bound: Arc<Bound>,
    /// The inputs, and then the output of each call.
    buffers: Vec<Output>,
    given: Vec<bool>,
}

#[derive(Debug)]
struct Bound {
    /// Each input, with what each step that reads it accepts there.
    inputs: IndexMap<String, Vec<(String, Accept)>, foldhash::fast::RandomState>,
    calls: Vec<(Call, Vec<Option<Place>>)>,
    outputs: Vec<Place>,
}

impl RowMapper {
    pub(crate) fn new(graph: &Graph, outputs: &[(String, SlotId)]) -> Result<Self> {
        let program =
            Program::new(graph, outputs.iter().map(|&(_, slot)| slot), graph.nodes.len())?;
        let mut places = vec![None; program.slot_count];
        let mut inputs = IndexMap::<_, Vec<_>, _>::default();
        for (column, &(_, slot)) in program.inputs.iter().enumerate() {
            places[slot] = Some(Place { output: 0, column });
            inputs.insert(graph.slots[slot].column.name.clone(), Vec::new());
        }

        let mut calls = Vec::new();
        for (output, call) in (1..).zip(program.calls) {
            for read in call.reads.iter().flatten() {
                if let Some(Place { output: 0, column }) = places[read.slot] {
                    inputs[column].push((call.step().to_owned(), read.accept));
                }
            }
            let reads = call.reads.iter().map(|read| places[read.as_ref()?.slot]).collect();
            for (column, slot) in call.writes.iter().enumerate() {
                if let &Some(slot) = slot {
                    places[slot] = Some(Place { output, column });
                }
            }
            calls.push((call, reads));
        }
        let outputs = outputs.iter().filter_map(|&(_, slot)| places[slot]).collect();
        Ok(Self::with_buffers(Arc::new(Bound { inputs, calls, outputs })))
    }

    fn with_buffers(bound: Arc<Bound>) -> Self {
        let inputs = Output::new(&vec![Column::new("", Kind::Other); bound.inputs.len()]);
        let buffers =
            [inputs].into_iter().chain(bound.calls.iter().map(|(call, _)| call.new_output()));
        Self { buffers: buffers.collect(), given: vec![false; bound.inputs.len()], bound }
    }

    /// The columns that the wanted outputs depend on, in the order that [`map`](Self::map) takes.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.bound.inputs.keys().map(String::as_str)
    }

    /// Maps one value for each of [`inputs`](Self::inputs). A row that a filter drops gives `None`.
    ///
    /// # Errors
    ///
    /// If a value is of the wrong kind, their count is wrong, or a step fails.
    pub fn map(&mut self, values: &[Value<'_>]) -> Result<Option<Row<'_>>> {
        if values.len() != self.given.len() {
            return Err(Error::RowLength { wanted: self.given.len(), found: values.len() });
        }
        for (input, &value) in values.iter().enumerate() {
            self.set(input, value)?;
        }
        self.run()
    }

    /// Maps named values, in any order. Those that the outputs do not depend on are ignored.
    ///
    /// # Errors
    ///
    /// If an input is not given or is of the wrong kind, or a step fails.
    pub fn map_named(&mut self, values: &[(&str, Value<'_>)]) -> Result<Option<Row<'_>>> {
        self.given.fill(false);
        for &(name, value) in values {
            if let Some(input) = self.bound.inputs.get_index_of(name) {
                self.set(input, value)?;
                self.given[input] = true;
            }
        }
        if let Some((name, _)) = self.inputs().zip(&self.given).find(|(_, given)| !**given) {
            return Err(Error::missing_column(
                "the model",
                name,
                values.iter().map(|&(name, _)| name),
            ));
        }
        self.run()
    }

    #[inline]
    fn set(&mut self, input: usize, value: Value<'_>) -> Result<()> {
        let (name, readers) = self.bound.inputs.get_index(input).expect("the input was counted");
        if let Some(found) = value.kind()
            && let Some((step, wanted)) = readers.iter().find(|(_, accept)| !accept.allows(found))
        {
            let needed_by = format!("step `{step}`");
            return Err(Error::WrongKind {
                needed_by,
                column: name.clone(),
                wanted: *wanted,
                found,
            });
        }
        self.buffers[0].column(input).set(value);
        Ok(())
    }

    fn run(&mut self) -> Result<Option<Row<'_>>> {
        for (index, (call, reads)) in (1..).zip(&self.bound.calls) {
            let (earlier, later) = self.buffers.split_at_mut(index);
            later[0].clear();
            call.run(&Rows::single(earlier, reads), &mut later[0])?;
            if !later[0].dropped.is_empty() {
                return Ok(None);
            }
        }
        Ok(Some(Row { buffers: &self.buffers, places: &self.bound.outputs }))
    }
}

impl Clone for RowMapper {
    fn clone(&self) -> Self {
        Self::with_buffers(Arc::clone(&self.bound))
    }
}

/// The outputs for one row, which lie in the mapper's buffers.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    buffers: &'a [Output],
    places: &'a [Place],
}

impl<'a> Row<'a> {
    /// One output, numbered in the order in which they were asked for.
    ///
    /// # Panics
    ///
    /// If fewer outputs were asked for.
    pub fn get(&self, output: usize) -> Value<'a> {
        self.places[output].cells(self.buffers).get(0)
    }
}
