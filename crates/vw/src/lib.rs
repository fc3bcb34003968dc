//! Vowpal Wabbit's text format, flags and model files, over [`mlkit_learner`].
//!
//! A [`Run`] is an [`Input`] and the [`Job`]s that learn from it. Write one as typed settings, or
//! let [`Run::from_flags`] make the same from Vowpal Wabbit's flags.
//!
//! ```
//! use mlkit_learner::{Crosses, Loss};
//! use mlkit_vw::{Input, Job, Run, Settings};
//!
//! let folder = tempfile::tempdir()?;
//! let (data, model) = (folder.path().join("clicks.vw"), folder.path().join("clicks.model"));
//! let lines = "1 |user oslo |ad skis\n-1 |user lima |ad skis\n1 |user lima |ad fans\n";
//! std::fs::write(&data, lines.repeat(200))?;
//!
//! let mut settings = Settings::default();
//! settings.linear.loss = Loss::Logistic;
//! settings.linear.crosses = Crosses::new(["ua"]);
//! let mut job = Job::new(settings);
//! job.output.model = Some(model.clone());
//! Run::new(Input::files([&data]), job).execute(&mut std::io::sink())?;
//!
//! let test = Run::from_flags(["-t".as_ref(), "-i".as_ref(), model.as_path(), &data])?;
//! let summary = &test.execute(&mut std::io::sink())?[0];
//! assert!(summary.average_loss.is_some_and(|loss| loss < 0.05));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To work on lines in memory, use a [`Workspace`], or hand bytes to a [`Parser`] and its examples
//! to the learner that [`SavedModel::into_model`] gives. [`OffPolicy`] judges a bandit by a log, and
//! [`merge`] averages models.
//!
//! Invariant: nothing here does a learner's arithmetic, and data never names a file to write.

mod answer;
mod batch;
mod error;
mod flags;
mod input;
mod label;
mod merge;
mod model;
mod report;
mod run;
mod settings;
mod task;
mod text;
mod workspace;

pub use answer::Answer;
pub use batch::{Batch, Notice, NoticeKind};
pub use error::{Error, Fault, Result};
pub use input::{CacheSettings, Input};
pub use label::{Label, LabelFormat};
pub use merge::merge;
pub use model::SavedModel;
pub use report::{Interval, Output};
pub use run::{Job, OffPolicy, Run, Summary, Validation};
pub use settings::{
    Bandit, BanditForm, ClassOutput, Exploration, FtrlChoice, Indexing, Layers, LineMethod,
    Settings, Strategy, Task,
};
pub use text::{Affix, Format, Parser, PerNamespace, TextSettings};
pub use workspace::Workspace;
