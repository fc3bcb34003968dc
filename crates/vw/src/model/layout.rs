//! The parts of a Vowpal Wabbit 9 model file that come before its weights.

use bytemuck::Pod;
use mlkit_learner::{Hashing, NormSums, Penalties, Tally};

use crate::report::Counters;

/// Enough of a file to tell whose it is.
pub(super) const SIGNATURE_BYTES: u64 = 8;

pub(super) const CUT_SHORT: &str = "the model is cut short; copy it again";

/// A file opens with the length of its version, and then that version.
pub(super) fn has_signature(bytes: &[u8]) -> bool {
    matches!(bytes, [4..=16, 0, 0, 0, b'0'..=b'9', ..])
}

#[derive(Debug)]
pub(super) struct Header {
    pub(super) label_range: (f32, f32),
    /// The options that it was trained with, as flags.
    pub(super) flags: Vec<String>,
}

/// What a model holds unless it was saved to predict only.
#[derive(Debug)]
pub(super) struct TrainingState {
    pub(super) initial_t: f32,
    /// `initial_t`, and the importance of every example since.
    pub(super) time: f64,
    /// Those of the first sub-problem. The others' are not saved.
    pub(super) norms: NormSums,
    pub(super) penalties: Penalties,
    pub(super) counters: Counters,
}

/// Takes fields in turn. The header's checksum is a hash of each, seeded by that of the last.
pub(super) struct Fields<'a> {
    pub(super) rest: &'a [u8],
    checksum: u32,
}

impl<'a> Fields<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, checksum: 0 }
    }

    pub(super) fn header(&mut self) -> Result<Header, String> {
        let version = self.text()?;
        if !version.starts_with("9.") {
            let version = version.escape_debug();
            return Err(format!("Vowpal Wabbit {version} wrote it; save it again with version 9"));
        }
        self.checksum = 0;
        let (_id, _mark, label_range) = (self.text()?, self.bytes(1)?, (self.get()?, self.get()?));
        let (bits, _topics): (u32, u32) = (self.get()?, self.get()?);
        let mut flags = vec![format!("--bit_precision={bits}")];
        for flag in ["ngram", "skips"] {
            for _ in 0..self.get::<u32>()? {
                flags.push(format!("--{flag}={}", until_nul(self.bytes(3)?)));
            }
        }
        flags.extend(self.text()?.split(' ').filter(|word| !word.is_empty()).map(str::to_owned));
        let expected = self.checksum;
        if self.get::<[u32; 2]>()? != [4, expected] {
            return Err("the model's header is damaged; copy it again".into());
        }
        Ok(Header { label_range, flags })
    }

    pub(super) fn training_state(&mut self) -> Result<Option<TrainingState>, String> {
        if self.get::<u8>()? == 0 {
            return Ok(None);
        }
        let initial_t = self.get()?;
        let [norm, time, loss, _loss_since_last_row]: [f64; 4] = self.get()?;
        let [next_row, _min_label, _max_label]: [f32; 3] = self.get()?;
        let [labelled_importance, label_sum, unlabelled]: [f64; 3] = self.get()?;
        let [examples, features]: [u64; 2] = self.get()?;
        let [importance, _importance_at_last_row]: [f64; 2] = self.get()?;
        let passes = self.get()?;
        let [threshold, shrink] = self.get()?;

        let (norms, penalties) = (NormSums { importance, norm }, Penalties { threshold, shrink });
        let importance = labelled_importance + unlabelled;
        let seen = Tally { examples, features, importance, labelled_importance, loss };
        let counters = Counters { seen, label_sum, passes, next_row: next_row.into() };
        Ok(Some(TrainingState { initial_t, time, norms, penalties, counters }))
    }

    fn bytes(&mut self, len: usize) -> Result<&'a [u8], String> {
        let bytes = self.rest.split_off(..len).ok_or(CUT_SHORT)?;
        if len > 0 {
            self.checksum = Hashing { seed: 0, hash_numbers: true }.feature(self.checksum, bytes);
        }
        Ok(bytes)
    }

    fn get<T: Pod>(&mut self) -> Result<T, String> {
        self.bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    fn text(&mut self) -> Result<String, String> {
        let len = self.get::<u32>()?;
        self.bytes(len as usize).map(until_nul)
    }
}

fn until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into_owned()
}
