//! The built-in steps.
//!
//! | Step | Reads | Writes |
//! | --- | --- | --- |
//! | [`Select`], [`DropColumns`], [`CopyColumn`] | anything | the same values |
//! | [`FilterRows`] | anything | fewer rows |
//! | [`Impute`], [`Scale`] | numbers | numbers, in place |
//! | [`Bin`] | numbers | features |
//! | [`OneHot`], [`Hash`](struct@Hash) | categories | features |
//! | [`TextFeatures`] | text | features |
//! | [`Concatenate`] | numbers, vectors, features | features |
//! | [`LabelToIndex`], [`IndexToLabel`] | categories; keys | keys; text |
//! | [`Function`] | what you say | what you say |

mod bin;
mod concatenate;
mod encode;
mod filter;
mod function;
mod hash;
mod impute;
mod label;
mod naming;
mod one_hot;
mod scale;
mod statistics;
mod tally;
mod text;

pub use self::bin::{Bin, Bins};
pub use self::concatenate::{Concatenate, Concatenated};
pub use self::encode::{Encoded, Encoder};
pub use self::filter::{FilterRows, FittedFilter};
pub use self::function::{FittedFunction, Function};
pub use self::hash::{Buckets, Hash};
pub use self::impute::{FittedImpute, Impute};
pub use self::label::{
    FittedIndexToLabel, FittedLabelToIndex, IndexToLabel, LabelCounts, LabelToIndex,
};
pub use self::naming::{CopyColumn, DropColumns, Renaming, Select};
pub use self::one_hot::{Categories, OneHot};
pub use self::scale::{FittedScale, Scale, Scaling};
pub use self::statistics::Moments;
pub use self::text::{FittedTextFeatures, TextFeatures};
use crate::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    naming::register(registry)
        .with::<Concatenated>(concatenate::NAME)
        .with::<Encoded<Bins>>(Bins::NAME)
        .with::<Encoded<Buckets>>(Buckets::NAME)
        .with::<Encoded<Categories>>(Categories::NAME)
        .with::<FittedFilter>(filter::NAME)
        .with::<FittedImpute>(impute::NAME)
        .with::<FittedIndexToLabel>(label::TO_LABEL)
        .with::<FittedLabelToIndex>(label::TO_INDEX)
        .with::<FittedScale>(scale::NAME)
        .with_loader(text::NAME, FittedTextFeatures::from_bytes)
}

fn names(columns: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    columns.into_iter().map(Into::into).collect()
}
