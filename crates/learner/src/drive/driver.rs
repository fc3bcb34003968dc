//! Runs models over one reading of the data.

use std::borrow::BorrowMut;
use std::fmt;
use std::num::{NonZeroU64, NonZeroUsize};

use mlkit_files::ParallelMap;

use crate::{Block, Error, Header, Model, Problem, Report, Result, Role, Tally, Totals};

/// Which labelled examples of each pass are only predicted, and accounted for apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holdout {
    /// None of them.
    #[default]
    None,
    /// With 10, the 10th, the 20th and so on.
    Every(NonZeroU64),
    /// All after this many examples.
    After(u64),
}

impl Holdout {
    /// Whether the example with this number, counted from 1 in its pass, is held out.
    #[inline]
    pub fn holds_out(self, number: u64) -> bool {
        match self {
            Self::None => false,
            Self::Every(period) => number % period == 0,
            Self::After(count) => number > count,
        }
    }
}

/// Takes the blocks that a [`Driver`] reads. A [`Session`] is one.
pub trait Consumer<Label> {
    /// Takes the next block.
    ///
    /// # Errors
    ///
    /// If an example in it cannot be used.
    fn consume(&mut self, block: &Block<Label>) -> Result<()>;
}

/// A model at work: it learns from the labelled examples, predicts all, and reports each.
///
/// It borrows the model or owns it, as `M` says.
pub struct Session<'a, P: Problem, M = &'a mut Model<P>> {
    model: M,
    report: Report<'a, P>,
    learning: bool,
    holdout: Holdout,
    examples_in_pass: u64,
}

impl<'a, P: Problem, M: BorrowMut<Model<P>>> Session<'a, P, M> {
    /// Starts a session that learns and holds nothing out, with the top layer's `init_driver`.
    ///
    /// # Errors
    ///
    /// If that hook fails.
    pub fn new(mut model: M, report: Report<'a, P>) -> Result<Self> {
        model.borrow_mut().stack_mut().init_driver()?;
        Ok(Self { model, report, learning: true, holdout: Holdout::None, examples_in_pass: 0 })
    }

    /// Learns nothing. Labels still give the loss.
    #[must_use]
    pub fn test_only(self) -> Self {
        Self { learning: false, ..self }
    }

    /// Holds some examples of each pass out from learning.
    #[must_use]
    pub fn with_holdout(self, holdout: Holdout) -> Self {
        Self { holdout, ..self }
    }

    /// The model as it stands.
    pub fn model(&self) -> &Model<P> {
        self.model.borrow()
    }

    /// The model, to change between examples.
    pub fn model_mut(&mut self) -> &mut Model<P> {
        self.model.borrow_mut()
    }

    /// The account so far.
    pub fn totals(&self) -> Totals {
        self.report.totals
    }

    /// Ends a pass, and gives the account of the examples that were held out in it.
    pub fn end_pass(&mut self) -> Tally {
        if self.learning {
            self.model_mut().end_pass();
        }
        self.examples_in_pass = 0;
        std::mem::take(&mut self.report.totals.held_out)
    }

    /// Tells every layer that there are no more examples, and gives the account.
    pub fn finish(mut self) -> Totals {
        self.model_mut().end_examples();
        self.report.totals
    }
}

impl<P: Problem, M: BorrowMut<Model<P>>> Consumer<P::Label> for Session<'_, P, M> {
    fn consume(&mut self, block: &Block<P::Label>) -> Result<()> {
        block.iter().try_for_each(|stored| {
            self.examples_in_pass += 1;
            let number = self.examples_in_pass;
            let Header { label, shape, .. } = stored.header();
            let role = Role::new(self.learning, self.holdout.holds_out(number));
            let taken = self.model.borrow_mut().take(&stored, shape, label, role, &mut self.report);
            taken.map(drop).map_err(|source| Error::Example { number, source: source.into() })
        })
    }
}

impl<P: Problem, M: fmt::Debug> fmt::Debug for Session<'_, P, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.model).field(&self.report).finish()
    }
}

/// Where chunks of input are parsed. The results are the same either way.
///
/// ```
/// use mlkit_learner::{Block, Driver, Header, Linear, LinearSettings, Model, Report, Session};
///
/// let parse = |line: &str| {
///     let mut block = Block::default();
///     let (label, word) = line.split_once(' ').ok_or("no label")?;
///     block.features.namespace("text").word(word);
///     block.end_example(Header::labelled(label.parse::<f32>()?));
///     Ok::<_, Box<dyn std::error::Error + Send + Sync>>(block)
/// };
/// let mut model = Model::new(Linear::new(LinearSettings::default())?);
/// let mut session = Session::new(&mut model, Report::default())?;
///
/// let lines = ["1 good", "-1 bad"].into_iter().cycle().take(200);
/// Driver::default().run(lines, parse, &mut [&mut session])?;
/// assert!(session.finish().seen.average_loss().is_some_and(|loss| loss < 0.1));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// On the thread that learns.
    #[doc(alias = "onethread")]
    OneThread,
    /// On this many other threads, a few chunks ahead of the one that learns.
    ParseBeside(NonZeroUsize),
}

impl Driver {
    /// The driver that uses this many threads in all.
    pub fn with_threads(threads: NonZeroUsize) -> Self {
        NonZeroUsize::new(threads.get() - 1).map_or(Self::OneThread, Self::ParseBeside)
    }

    /// Parses each chunk, and gives the results in order.
    pub fn parse<Chunk, Parsed: Send + 'static>(
        self,
        chunks: impl Iterator<Item = Chunk> + Send + 'static,
        parse: impl Fn(Chunk) -> Parsed + Send + Sync + 'static,
    ) -> ParallelMap<Parsed> {
        let workers = match self {
            Self::OneThread => 0,
            Self::ParseBeside(workers) => workers.get(),
        };
        mlkit_files::parallel_map(chunks, workers, parse)
    }

    /// Parses each chunk once, and gives its block to each consumer, in order. With several
    /// sessions, several models learn from one reading of the data.
    ///
    /// # Errors
    ///
    /// The first error, in the order of the input, of `parse` or of a consumer.
    pub fn run<Chunk, Label, E>(
        self,
        chunks: impl Iterator<Item = Chunk> + Send + 'static,
        parse: impl Fn(Chunk) -> Result<Block<Label>, E> + Send + Sync + 'static,
        consumers: &mut [&mut dyn Consumer<Label>],
    ) -> Result<(), E>
    where
        Label: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        for block in self.parse(chunks, parse) {
            let block = block?;
            consumers.iter_mut().try_for_each(|consumer| consumer.consume(&block))?;
        }
        Ok(())
    }
}

/// Uses every core.
impl Default for Driver {
    fn default() -> Self {
        Self::with_threads(mlkit_files::available_threads())
    }
}
