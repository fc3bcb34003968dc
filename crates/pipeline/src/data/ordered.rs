//! Views of data that depend on the rows before, and so must see the batches in order.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_schema::{Field, Schema, SchemaRef};
use arrow_select::filter::filter_record_batch;

use super::{Data, Scan, Source, Tasks, new_batch, task};
use crate::{Error, Result};

impl Data {
    /// Keeps the rows that a stateful test picks.
    ///
    /// `start` is called once a scan. The test that it returns sees the columns at `reads` of every
    /// batch, in order, and must pick the same rows each time.
    pub fn filter_in_order<F>(
        &self,
        reads: Vec<usize>,
        start: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: FnMut(&RecordBatch) -> Result<BooleanArray> + Send + 'static,
    {
        self.derive(Filtered { data: self.clone(), reads, start })
    }

    /// Adds a last column that a stateful function makes, called as in
    /// [`filter_in_order`](Self::filter_in_order).
    ///
    /// # Errors
    ///
    /// If there is a column of that name already.
    pub fn with_column_in_order<F>(
        &self,
        field: Field,
        reads: Vec<usize>,
        start: impl Fn() -> F + Send + Sync + 'static,
    ) -> Result<Self>
    where
        F: FnMut(&RecordBatch) -> Result<ArrayRef> + Send + 'static,
    {
        let mut fields = self.schema().fields().to_vec();
        if fields.iter().any(|other| other.name() == field.name()) {
            return Err(Error::DuplicateColumn { column: field.name().clone() });
        }
        fields.push(Arc::new(field));
        Ok(self.derive(Extended {
            data: self.clone(),
            schema: Arc::new(Schema::new(fields)),
            reads,
            start,
        }))
    }

    /// Reads two sets of columns in one scan.
    fn read_both(
        &self,
        scan: &Scan,
        also: &[usize],
    ) -> Result<impl Iterator<Item = Result<(RecordBatch, RecordBatch)>> + use<>> {
        let mut columns = [&scan.columns, also].concat();
        columns.sort_unstable();
        columns.dedup();
        let places = |wanted: &[usize]| -> Vec<_> {
            wanted.iter().map(|column| columns.partition_point(|other| other < column)).collect()
        };
        let (first, second) = (places(&scan.columns), places(also));
        let batches = self.read(&Scan { columns, threads: scan.threads })?;
        Ok(batches.map(move |batch| {
            let batch = batch?;
            Ok((batch.project(&first)?, batch.project(&second)?))
        }))
    }
}

struct Filtered<S> {
    data: Data,
    reads: Vec<usize>,
    start: S,
}

impl<S, F> Source for Filtered<S>
where
    S: Fn() -> F + Send + Sync + 'static,
    F: FnMut(&RecordBatch) -> Result<BooleanArray> + Send + 'static,
{
    fn schema(&self) -> SchemaRef {
        self.data.schema()
    }

    fn scan(&self, scan: &Scan) -> Result<Tasks> {
        let mut test = (self.start)();
        Ok(Box::new(self.data.read_both(scan, &self.reads)?.map(move |batches| {
            let (wanted, tested) = batches?;
            let keep = test(&tested)?;
            Ok(task(move || Ok(filter_record_batch(&wanted, &keep)?)))
        })))
    }
}

struct Extended<S> {
    data: Data,
    schema: SchemaRef,
    reads: Vec<usize>,
    start: S,
}

impl<S, F> Source for Extended<S>
where
    S: Fn() -> F + Send + Sync + 'static,
    F: FnMut(&RecordBatch) -> Result<ArrayRef> + Send + 'static,
{
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn scan(&self, scan: &Scan) -> Result<Tasks> {
        let added = self.schema.fields().len() - 1;
        let Some(place) = scan.columns.iter().position(|&column| column == added) else {
            return self.data.source().scan(scan);
        };
        let schema = Arc::new(self.schema.project(&scan.columns)?);
        let mut others = scan.clone();
        others.columns.remove(place);

        let mut make = (self.start)();
        Ok(Box::new(self.data.read_both(&others, &self.reads)?.map(move |batches| {
            let (wanted, read) = batches?;
            let mut columns = wanted.columns().to_vec();
            columns.insert(place, make(&read)?);
            let batch = new_batch(Arc::clone(&schema), columns, read.num_rows())?;
            Ok(task(|| Ok(batch)))
        })))
    }
}
