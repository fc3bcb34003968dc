//! Tar shards as a table, and models as filters of them.
//!
//! ```
//! use mlkit_pipeline::table::Input;
//! use mlkit_stream::{Dataset, Sample, ShardWriter, Stream};
//! use mlkit_train::shards::{Filter, FilterByModel, Outputs};
//! use mlkit_train::Trainer;
//!
//! let lines = "__label__en the cat sat on the mat\n__label__de die Katze sitzt auf der Matte\n";
//! let model = Trainer::new("label").fit(&Input::bytes("lines", lines.repeat(5)).into())?;
//! let english = Filter::new(&model, ["en"])?;
//!
//! let folder = tempfile::tempdir()?;
//! let mut writer = ShardWriter::builder(folder.path().join("all.tar")).build()?;
//! writer.write(&Sample::new("a").with("txt", "the mat"))?;
//! writer.write(&Sample::new("b").with("txt", "die Matte"))?;
//! writer.finish()?;
//! let dataset = Dataset::open([folder.path().join("all.tar")])?;
//!
//! // As a lazy step of a stream:
//! let keys = dataset.epoch(0)?.filter_by(&english).map_samples(|it| Ok(it.key().to_string()));
//! assert_eq!(keys.collect::<Result<Vec<_>, _>>()?, ["a"]);
//!
//! // Into new shards, on all cores:
//! let report = english.write(&dataset, &Outputs::new().kept(folder.path().join("en-%06d.tar")))?;
//! assert_eq!((report.samples, report.kept), (2, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The columns of a sample
//!
//! | The sample has | The column is |
//! | --- | --- |
//! | A field of text, such as `txt` or `cls` | Its name. `txt` and `text` stand in for each other |
//! | An object in `json` or `*.json` | Each key, as `lang` or `meta.source`. One whose name is taken has its field before it, as in `json.cls` |
//! | A binary field | None |
//! | Its key and its shard | `__key__` and `__url__`, which are never learned from |

mod columns;
mod filter;
mod journal;
mod judge;
mod outputs;
mod report;
mod run;
mod table;

pub use self::filter::{Filter, FilterByModel, Verdict};
pub use self::outputs::Outputs;
pub use self::report::{FilterReport, ScoreCount};
pub(crate) use self::table::ShardTable;
