//! The saved place in an epoch, and what it must match.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::Dataset;
use super::census::Census;
use super::draw::Place;
use crate::{Error, Result};

/// Raised whenever the same settings would give another order.
const FORMAT: u32 = 1;

/// One worker's place in an epoch, shuffle buffer included. Save it with any `serde` format.
///
/// It holds no payload and no secret. It takes under a kilobyte, and a few bytes more for each
/// shard if the samples were counted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub(super) identity: Arc<Identity>,
    pub(super) census: Option<Arc<Census>>,
    pub(super) epoch: u64,
    pub(super) given: u64,
    pub(super) place: Place,
}

impl State {
    /// The epoch that it is in.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many samples the worker had been given in that epoch.
    pub fn samples(&self) -> u64 {
        self.given
    }
}

/// All that decides the order of the samples.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Identity {
    format: u32,
    /// A hash of the shards' names, and of the sizes of local ones.
    shards: String,
    /// A JSON object, kept as text for formats that do not describe themselves.
    settings: String,
}

impl Identity {
    pub(super) fn of(dataset: &Dataset) -> Result<Self> {
        let mut hash = Xxh3::new();
        for shard in dataset.shards() {
            for part in &shard.parts {
                let facts = (&part.location.shown, part.location.size()?, shard.listed);
                hash.update(json!(facts).to_string().as_bytes());
            }
        }
        let sets: Vec<_> =
            dataset.sets.iter().map(|(shards, weight)| (shards.0.len(), weight)).collect();
        let parts = [json!(dataset.order), json!(dataset.options), json!({ "weights": sets })];
        let settings: Map<_, _> =
            parts.iter().filter_map(Value::as_object).flat_map(Map::clone).collect();
        let shards = format!("{:016x}", hash.digest());
        Ok(Self { format: FORMAT, shards, settings: Value::from(settings).to_string() })
    }

    pub(super) fn ensure_same(&self, saved: &Self) -> Result<()> {
        if saved.format != self.format {
            return Err(Error::State("another version of mlkit saved it".into()));
        }
        if saved.shards != self.shards {
            return Err(Error::State("the shards' names, order or sizes have changed".into()));
        }
        let [now, then] = [self, saved].map(|identity| {
            serde_json::from_str::<Map<_, _>>(&identity.settings).unwrap_or_default()
        });
        now.iter().try_for_each(|(name, value)| match then.get(name) {
            Some(old) if old == value => Ok(()),
            Some(old) => Err(Error::State(format!("`{name}` was {old}, and is now {value}"))),
            None => Err(damaged()),
        })
    }
}

pub(super) fn damaged() -> Error {
    Error::State("it was edited or damaged".into())
}
