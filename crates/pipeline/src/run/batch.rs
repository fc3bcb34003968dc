//! Runs a program on record batches.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_schema::{Fields, Schema, SchemaRef};
use arrow_select::filter::FilterBuilder;

use super::graph::{Graph, Origin, SlotId};
use super::program::{Program, Read};
use crate::data::new_batch;
use crate::step::output::all_but;
use crate::step::rows::{self, readable};
use crate::{Data, Result, Scan, Source, Tasks, task};

/// The named `outputs` of a graph over `data`, for the rows that pass its first `steps`.
pub(crate) fn view(
    data: &Data,
    graph: &Arc<Graph>,
    outputs: &[(String, SlotId)],
    steps: usize,
) -> Result<Data> {
    let slots: Vec<_> = outputs.iter().map(|&(_, slot)| slot).collect();
    Program::new(graph, slots.iter().copied(), steps)?;

    let input = data.schema();
    let fields = outputs.iter().map(|(name, slot)| match graph.slots[*slot].origin {
        Origin::Input(position) => input.field(position).clone().with_name(name),
        _ => graph.slots[*slot].column.to_field().with_name(name),
    });
    let schema = Arc::new(Schema::new(fields.collect::<Fields>()));
    Ok(data.derive(View { data: data.clone(), graph: Arc::clone(graph), slots, steps, schema }))
}

struct View {
    data: Data,
    graph: Arc<Graph>,
    slots: Vec<SlotId>,
    steps: usize,
    schema: SchemaRef,
}

impl Source for View {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn scan(&self, scan: &Scan) -> Result<Tasks> {
        let wanted: Vec<_> = scan.columns.iter().map(|&column| self.slots[column]).collect();
        let program = Program::new(&self.graph, wanted.iter().copied(), self.steps)?;
        let columns = program.inputs.iter().map(|&(position, _)| position).collect();
        let runner = Arc::new(Runner {
            program,
            wanted,
            schema: Arc::new(self.schema.project(&scan.columns)?),
        });

        let tasks = self.data.source().scan(&Scan { columns, threads: scan.threads })?;
        Ok(Box::new(tasks.map(move |read| {
            let (read, runner) = (read?, Arc::clone(&runner));
            Ok(task(move || runner.run(&read()?)))
        })))
    }
}

struct Runner {
    program: Program,
    wanted: Vec<SlotId>,
    schema: SchemaRef,
}

impl Runner {
    fn run(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let mut slots: Vec<Option<ArrayRef>> = vec![None; self.program.slot_count];
        for (&(_, slot), array) in self.program.inputs.iter().zip(batch.columns()) {
            slots[slot] = Some(Arc::clone(array));
        }
        let mut len = batch.num_rows();

        for call in &self.program.calls {
            let fetch =
                |Read { slot, kind, accept }| Some(readable(slots[slot].as_ref()?, kind, accept));
            let arrays = call.reads.iter().map(|read| read.and_then(fetch).transpose());
            let arrays = arrays.collect::<Result<Vec<_>>>()?;

            let mut output = call.new_output();
            rows::view(len, &arrays, |rows| call.run(rows, &mut output))?;
            for (slot, writer) in call.writes.iter().zip(output.columns) {
                if let &Some(slot) = slot {
                    slots[slot] = Some(writer.finish()?);
                }
            }

            if !output.dropped.is_empty() {
                let keep = BooleanArray::new(all_but(&output.dropped, len), None);
                let filter = FilterBuilder::new(&keep).optimize().build();
                for array in slots.iter_mut().flatten() {
                    *array = filter.filter(array)?;
                }
                len = filter.count();
            }
        }
        let columns = self.wanted.iter().filter_map(|&slot| slots[slot].clone()).collect();
        new_batch(Arc::clone(&self.schema), columns, len)
    }
}
