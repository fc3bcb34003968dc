//! Shards as the input of a table.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use mlkit_pipeline::table::{Input, Record};
use mlkit_stream::{Dataset, Origin, Result};

use super::columns::{Columns, Fields};

#[derive(Clone, Debug)]
pub(crate) struct ShardTable {
    patterns: Arc<[PathBuf]>,
    /// The patterns are expanded once, so that every scan reads the same shards.
    dataset: Arc<OnceLock<Dataset>>,
    pub(crate) fields: Fields,
}

impl ShardTable {
    pub(crate) fn at(patterns: Vec<PathBuf>) -> Self {
        Self { patterns: patterns.into(), dataset: Arc::default(), fields: Fields::new() }
    }

    pub(crate) fn of(dataset: Dataset) -> Self {
        Self { dataset: Arc::new(dataset.into()), ..Self::at(Vec::new()) }
    }

    pub(crate) fn dataset(&self) -> Result<&Dataset> {
        if let Some(known) = self.dataset.get() {
            return Ok(known);
        }
        let opened = Dataset::open(&*self.patterns)?;
        Ok(self.dataset.get_or_init(|| opened))
    }

    pub(crate) fn input(&self) -> Input {
        let (shards, fields) = (self.clone(), Arc::new(self.fields.clone()));
        Input::records(&self.name(), move || {
            let (samples, fields) = (shards.dataset()?.epoch(0)?, Arc::clone(&fields));
            Ok(Box::new(samples.map(move |sample| {
                Ok(Box::new(Columns::new(sample?, &fields)) as Box<dyn Record>)
            })))
        })
    }

    /// Patterns that cannot be expanded fail again when they are read.
    fn name(&self) -> String {
        let mut origins = self.dataset().into_iter().flat_map(Dataset::origins);
        let first = origins.next().map_or_else(|| "the shards".to_owned(), Origin::url);
        match origins.count() {
            0 => first,
            1 => format!("{first} and 1 more shard"),
            more => format!("{first} and {more} more shards"),
        }
    }
}
