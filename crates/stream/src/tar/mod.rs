//! From the bytes of a tar to samples.
//!
//! Invariant: no I/O happens here.

mod decoder;
mod groups;
mod headers;
mod members;
mod names;
mod seen;

pub(crate) use decoder::Placed;
pub use decoder::{Decoded, Decoder};
pub(crate) use groups::key_hash;
pub(crate) use members::{BLOCK, Content, MAX_MEMBER_SIZE, Members, Next};
pub use names::KeyRule;
pub(crate) use names::field_name;
