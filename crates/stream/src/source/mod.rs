//! Where the bytes of a shard come from.

mod location;
mod names;
#[cfg(feature = "remote")]
mod remote;
mod settings;
mod window;

pub(crate) use location::Location;
pub(crate) use names::{is_url, join, redact};
#[cfg(feature = "remote")]
pub(crate) use remote::list_objects;
pub use settings::{Credentials, Remote};
pub(crate) use window::{Traffic, Window};
