//! Shards or parallel text into padded token batches. They are prepared ahead on all cores, every
//! rank gets the same number of them, and one small [`State`] resumes the whole chain.
//!
//! ```
//! use mlkit_collate::{CausalCollator, Dictionary, Limits};
//! use mlkit_feed::{Feed, Format, Settings, ShardInput};
//! use mlkit_stream::{Dataset, Sample, ShardWriter, Split};
//!
//! let folder = tempfile::tempdir()?;
//! let mut writer = ShardWriter::builder(folder.path().join("train-%06d.tar")).build()?;
//! for number in 0..100 {
//!     writer.write(&Sample::new(format!("{number:03}")).with("txt", "la ".repeat(number % 10)))?;
//! }
//! writer.finish()?;
//!
//! let input = ShardInput::new(Dataset::open([folder.path()])?, "txt")
//!     .tokenizer(Dictionary::from_lines(["la"]))
//!     .filter(|sample| Ok(!sample.text("txt")?.is_empty()));
//! let settings = Settings::new(Format::Causal(CausalCollator::new(1)), Limits::tokens(64));
//! let feed = Feed::new(input, settings)?.shuffle(7).split(Split::rank(0, 2));
//!
//! let mut batches = feed.epoch(0)?;
//! let first = batches.next().expect("there is a batch")?;
//! assert!(first.cells() <= 64);
//! assert_eq!(batches.tally().filtered, 10);
//!
//! // A later run gets the very batches that this one would have.
//! let resumed: Vec<_> = feed.resume(&batches.state())?.collect::<Result<_, _>>()?;
//! assert_eq!(resumed, batches.collect::<Result<Vec<_>, _>>()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Read text or ids from shards, with steps of your own | [`ShardInput`] |
//! | Read `.bin` files, parallel text or ids in memory | [`SequenceInput`] |
//! | Choose the arrays, limits and language tags | [`Settings`] |
//! | Shuffle, split over ranks and resume | [`Feed`] |
//! | Count, or save for NumPy | [`Totals`], [`NpzWriter`] |

mod batch;
mod batches;
mod bucket;
mod collating;
mod deal;
mod error;
mod feed;
mod fields;
mod npz;
mod rows;
mod sequences;
mod settings;
mod shards;
mod state;
mod totals;
mod window;

pub use batch::{Arrays, Batch};
pub use batches::Batches;
pub use error::{Error, Result};
pub use feed::{Feed, Input};
pub use npz::NpzWriter;
pub use sequences::SequenceInput;
pub use settings::{Format, Settings, Tag, TooLong};
pub use shards::ShardInput;
pub use state::{State, Tally};
pub use totals::Totals;
