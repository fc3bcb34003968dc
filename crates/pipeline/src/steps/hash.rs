use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Encoded, Encoder, names};
use crate::{Accept, Estimator, Fitting, Plan, Shape, StepError, Value};

/// Hashes categories into features, with no list of values to learn or store.
///
/// Each column has its own buckets, and a missing value is a category like any other.
#[doc(alias = "FeatureHasher")]
#[derive(Clone, Debug)]
pub struct Hash {
    columns: Vec<String>,
    output: String,
    bits: u32,
}

impl Hash {
    /// Writes the features of `columns` to `output`.
    pub fn new(columns: impl IntoIterator<Item: Into<String>>, output: impl Into<String>) -> Self {
        Self { columns: names(columns), output: output.into(), bits: 16 }
    }

    /// Gives each column two to the power of `bits` buckets: from 1 to 31, by default 16.
    #[must_use]
    pub fn bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }
}

impl Estimator for Hash {
    type Transformer = Encoded<Buckets>;

    fn name(&self) -> &str {
        Buckets::NAME
    }

    fn plan(&self) -> Plan {
        Self::Transformer::plan_for(&self.columns, &self.output)
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Self::Transformer>, StepError> {
        if !(1..=31).contains(&self.bits) {
            return Err(format!("bits must be from 1 to 31, not {}", self.bits).into());
        }
        let encoders = vec![Buckets { mask: (1 << self.bits) - 1 }; self.columns.len()];
        Encoded::new(&self.columns, &self.output, encoders).map(Fitting::ready)
    }
}

/// The buckets of one column of a fitted [`Hash`](struct@Hash). The hash function is XXH3.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buckets {
    mask: u32,
}

impl Encoder for Buckets {
    const NAME: &str = "hash";
    const ACCEPT: Accept = Accept::Category;

    #[inline]
    fn size(&self) -> usize {
        self.mask as usize + 1
    }

    #[inline(always)]
    fn feature(&self, value: Value<'_>) -> u32 {
        hash_of(value).unwrap_or_default() as u32 & self.mask
    }
}

#[inline(always)]
pub(super) fn hash_of(value: Value<'_>) -> Option<u64> {
    value.with_category(
        #[inline(always)]
        |category| Some(xxh3_64(category?.as_bytes())),
    )
}
