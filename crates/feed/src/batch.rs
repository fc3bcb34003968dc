//! What a trainer gets for one step.

use mlkit_collate::{CausalBatch, NetInput, PackedBatch, Seq2SeqBatch};
use mlkit_stream::Key;
use ndarray::{Array1, ArrayD, ArrayViewD};

/// What a trainer gets for one step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch {
    /// The sample of each sequence, row by row: its index among the sequences, or among the samples
    /// that this worker has read from the shards. With no shuffling, it restores input order.
    pub id: Array1<i64>,
    /// The key of each of those samples, if they came from shards.
    pub keys: Vec<Key>,
    /// The tokens of both sides, without padding.
    pub tokens: usize,
    /// The arrays for the model.
    pub arrays: Arrays,
}

/// The arrays of the [`Format`](crate::Format) of the same name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each holds its collator's batch")]
#[allow(clippy::large_enum_variant, reason = "a feed gives one variant only")]
pub enum Arrays {
    Fairseq(mlkit_collate::Batch),
    Seq2Seq(Seq2SeqBatch),
    Causal(CausalBatch),
    Packed(PackedBatch),
}

/// Lists the arrays by their field names, owned or borrowed as the batch is. Those after a `;` are
/// optional.
macro_rules! named {
    ($batch:expr, $convert:ident) => {{
        let Batch { id, arrays, .. } = $batch;
        let mut list = Vec::new();
        named!(list, $convert: id;);
        match arrays {
            Arrays::Fairseq(mlkit_collate::Batch { net_input, target, tgt_lang_id, .. }) => {
                if let Some(input) = net_input {
                    let NetInput { src_tokens, src_lengths, prev_output_tokens, src_lang_id } = input;
                    named!(list, $convert: src_tokens src_lengths; prev_output_tokens src_lang_id);
                }
                named!(list, $convert: ; target tgt_lang_id);
            }
            Arrays::Seq2Seq(batch) => {
                let Seq2SeqBatch { input_ids, attention_mask, labels, decoder_input_ids } = batch;
                named!(list, $convert: input_ids attention_mask; labels decoder_input_ids);
            }
            Arrays::Causal(CausalBatch { input_ids, attention_mask, labels }) => {
                named!(list, $convert: input_ids attention_mask labels;);
            }
            Arrays::Packed(PackedBatch { input_ids, labels, position_ids, boundaries }) => {
                named!(list, $convert: input_ids labels position_ids boundaries;);
            }
        }
        list
    }};
    ($list:ident, $convert:ident: $($always:ident)*; $($optional:ident)*) => {
        $($list.push((stringify!($always), $always.$convert().into_dyn()));)*
        $(if let Some(array) = $optional {
            $list.push((stringify!($optional), array.$convert().into_dyn()));
        })*
    };
}

impl Batch {
    /// `id`, and then each array under the name that fairseq or transformers gives it.
    pub fn named_arrays(&self) -> Vec<(&'static str, ArrayViewD<'_, i64>)> {
        named!(self, view)
    }

    /// As [`named_arrays`](Self::named_arrays), but hands them over, with no copy.
    pub fn into_named_arrays(self) -> Vec<(&'static str, ArrayD<i64>)> {
        named!(self, into_owned)
    }

    /// The cells that hold its [`tokens`](Self::tokens), and their padding.
    pub fn cells(&self) -> usize {
        let (source, target) = match &self.arrays {
            Arrays::Fairseq(batch) => {
                (batch.net_input.as_ref().map(|input| &input.src_tokens), batch.target.as_ref())
            }
            Arrays::Seq2Seq(batch) => (Some(&batch.input_ids), batch.labels.as_ref()),
            Arrays::Causal(batch) => (Some(&batch.input_ids), None),
            Arrays::Packed(batch) => (Some(&batch.input_ids), None),
        };
        source.into_iter().chain(target).map(|array| array.len()).sum()
    }
}
