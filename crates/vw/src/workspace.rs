//! A model that is given its examples as text in memory.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use mlkit_files::Container;
use mlkit_learner::{Notes, Progress, Role, Tally, check_same};

use crate::input::Stretch;
use crate::model::{self, Purpose};
use crate::report::{Counters, Log};
use crate::task::{self, Engine};
use crate::{
    Answer, Batch, Error, Format, Indexing, NoticeKind, Parser, Result, SavedModel, Settings, flags,
};

/// What errors call the text.
const ORIGIN: &str = "text";

/// A model of any task, with the parser for its examples.
///
/// ```
/// use mlkit_vw::{Answer, Workspace};
///
/// let mut bandit = Workspace::from_flags("--cb_explore_adf -q ua --epsilon 0.2".split(' '))?;
/// bandit.learn("shared |user oslo\n0:-1:0.5 |ad skis\n|ad fans")?;
///
/// let mut copy = Workspace::from_bytes(&bandit.to_bytes()?)?;
/// let answers = copy.predict("shared |user oslo\n|ad fans\n|ad skis")?;
/// let [Answer::ActionProbs(actions)] = &answers[..] else { panic!() };
/// assert_eq!(actions[0].action, 1);
/// # Ok::<(), mlkit_vw::Error>(())
/// ```
pub struct Workspace {
    engine: Box<dyn Engine>,
    settings: Settings,
    parser: Parser,
    batch: Batch,
    learns: bool,
    warnings: Vec<u8>,
}

impl Workspace {
    /// An untrained model that reads the text format.
    ///
    /// # Errors
    ///
    /// If the settings are not valid.
    pub fn new(settings: Settings) -> Result<Self> {
        Self::start(settings, None, Purpose::Learn)
    }

    /// Goes on from a saved model, with its settings.
    ///
    /// # Errors
    ///
    /// If its weights are not valid.
    pub fn resume(saved: &SavedModel) -> Result<Self> {
        Self::start(saved.settings().clone(), Some(saved), Purpose::Copy)
    }

    /// The model that Vowpal Wabbit's flags describe. Of those on files it takes only `-i`, `-t`,
    /// `--json`, `--dsjson` and `--quiet`.
    ///
    /// # Errors
    ///
    /// [`Error::Usage`] if a flag is unknown or wrong; others as for [`resume`](Self::resume).
    pub fn from_flags(flags: impl IntoIterator<Item: Into<OsString> + Clone>) -> Result<Self> {
        let (job, format) = flags::for_workspace(flags)?;
        let purpose = if job.test_only { Purpose::Copy } else { Purpose::Learn };
        let mut workspace = Self::start(job.settings.clone(), job.initial.as_ref(), purpose)?;
        Log(&mut workspace.warnings).warn_of(&job);
        Ok(Self { learns: !job.test_only, ..workspace.with_format(format) })
    }

    fn start(settings: Settings, saved: Option<&SavedModel>, purpose: Purpose) -> Result<Self> {
        let parser = Parser::new(settings.text.clone(), settings.task.label_format())?;
        let engine = task::start(&settings, saved, purpose)?;
        Ok(Self {
            engine,
            settings,
            parser,
            batch: Batch::default(),
            learns: true,
            warnings: Vec::new(),
        })
    }

    /// The same, for examples in another format.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { parser: self.parser.with_format(format), ..self }
    }

    /// The same, where [`learn`](Self::learn) only predicts unless it `learns`, as under `-t`.
    #[must_use]
    pub fn with_learning(self, learns: bool) -> Self {
        Self { learns, ..self }
    }

    /// Whether [`learn`](Self::learn) does. A saved model does not hold this.
    pub fn learns(&self) -> bool {
        self.learns
    }

    /// The format of the examples. A saved model does not hold it.
    pub fn format(&self) -> Format {
        self.parser.format
    }

    /// Learns from each labelled example of `text`, and gives every example's answer from before
    /// it did. An example is a line, or the lines of an event up to a blank one or the end.
    ///
    /// # Errors
    ///
    /// If a line is malformed, in which case nothing is learned, or if the model refuses an example.
    pub fn learn(&mut self, text: impl AsRef<[u8]>) -> Result<Vec<Answer>> {
        self.take(text.as_ref(), Role::new(self.learns, false))
    }

    /// Gives the answer to each example of `text`, and learns nothing. Labels still give the loss.
    ///
    /// # Errors
    ///
    /// As for [`learn`](Self::learn).
    pub fn predict(&mut self, text: impl AsRef<[u8]>) -> Result<Vec<Answer>> {
        self.take(text.as_ref(), Role::Test)
    }

    /// As [`learn`](Self::learn), for text that must hold exactly one example.
    ///
    /// # Errors
    ///
    /// Also if it holds none or several, in which case nothing is learned.
    pub fn learn_one(&mut self, text: &str) -> Result<Answer> {
        self.take_one(text, Role::new(self.learns, false))
    }

    /// As [`predict`](Self::predict), for text that must hold exactly one example.
    ///
    /// # Errors
    ///
    /// As for [`learn_one`](Self::learn_one).
    pub fn predict_one(&mut self, text: &str) -> Result<Answer> {
        self.take_one(text, Role::Test)
    }

    fn take(&mut self, text: &[u8], role: Role) -> Result<Vec<Answer>> {
        self.parse(text)?;
        self.answers(role).collect()
    }

    fn take_one(&mut self, text: &str, role: Role) -> Result<Answer> {
        let examples = self.parse(text.as_bytes())?;
        let answer = self.answers(role).take(usize::from(examples == 1)).next();
        answer.unwrap_or(Err(Error::NotOne { examples }))
    }

    /// Gives the number of examples.
    fn parse(&mut self, text: &[u8]) -> Result<usize> {
        Error::unless(
            u32::try_from(text.len()).is_ok(),
            "the text is over 4 GiB; give it in parts",
        )?;
        self.parser.parse(text, &mut self.batch);
        let stretch = Stretch::whole(&self.batch, Path::new(ORIGIN));
        for notice in &self.batch.notices {
            if let NoticeKind::Bad(fault) = &notice.kind {
                return Err(stretch.error(notice.line, fault.clone()));
            }
        }
        Ok(self.batch.examples.len())
    }

    /// Takes the examples that were parsed, as their answers are asked for.
    fn answers(&mut self, role: Role) -> impl Iterator<Item = Result<Answer>> {
        let Self { batch, engine, warnings, .. } = self;
        let stretch = Stretch::whole(batch, Path::new(ORIGIN));
        batch.examples.iter().zip(&batch.places).map(move |(example, &place)| {
            let taken = engine.take(&example, role, false, &mut Log(warnings));
            taken.map_err(|refusal| stretch.refusal(place, refusal))?;
            Ok(engine.answer())
        })
    }

    /// Tells the model that a pass over the data has ended.
    pub fn end_pass(&mut self) {
        self.engine.end_pass();
    }

    /// What the layers added to the latest answer, such as its confidence.
    pub fn notes(&self) -> Notes {
        self.engine.notes()
    }

    /// The count and the loss of the examples that it has been given since it was built.
    pub fn seen(&self) -> Tally {
        self.engine.totals().seen
    }

    /// How much the model has learned from in all.
    pub fn progress(&self) -> Progress {
        self.engine.progress()
    }

    /// The warnings since the last call, one on each line.
    pub fn take_warnings(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.warnings)).into_owned()
    }

    /// Its settings, with what the data has settled.
    pub fn settings(&self) -> Settings {
        let mut settings = self.settings.clone();
        self.engine.settle(&mut settings.task);
        settings
    }

    /// Becomes the average of itself and `other`, each weighted by the importance that it has
    /// learned from, or that it has since `start` if both went on from there.
    ///
    /// # Errors
    ///
    /// If they differ in anything but their seeds. The error names the difference.
    pub fn merge(&mut self, other: &Self, start: Option<&Self>) -> Result<()> {
        let compared = |workspace: &Self| {
            let mut settings = Settings { seed: 0, ..workspace.settings() };
            settings
                .task
                .indexing_mut()
                .into_iter()
                .for_each(|it| _ = it.get_or_insert(Indexing::One));
            serde_json::to_value(settings).unwrap_or_default()
        };
        [other]
            .into_iter()
            .chain(start)
            .try_for_each(|it| check_same("settings", &compared(self), &compared(it)))?;
        self.engine.merge(&*other.engine, start.map(|start| &*start.engine))
    }

    fn to_container(&self) -> Result<Container> {
        let counters = Counters { seen: self.seen(), ..Counters::default() };
        model::to_container(self.engine.to_container()?, &self.settings(), &counters)
    }

    /// The bytes that [`save`](Self::save) writes.
    ///
    /// # Errors
    ///
    /// If a weight is not finite.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.to_container()?.to_bytes())
    }

    /// Goes on from the bytes of a model file.
    ///
    /// # Errors
    ///
    /// As for [`SavedModel::open`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::resume(&SavedModel::from_bytes(bytes.to_vec(), Path::new("the model"), false)?)
    }

    /// Replaces the file at `path`, whole or not at all, by a model that `-i` opens.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or a weight is not finite.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(self.to_container()?.save(path.as_ref())?)
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Workspace").field(&self.engine.stack()).finish()
    }
}
