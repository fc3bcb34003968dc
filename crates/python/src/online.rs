//! Online learners and bandits, built from Vowpal Wabbit's flags.

use std::borrow::Cow;
use std::path::PathBuf;

use itertools::Itertools;
use mlkit::learner::prediction::ActionValue;
use mlkit::vw::{Answer, Format, Workspace};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};

use crate::calls::{held, released, warn};
use crate::error::{Failure, Result};

type Take = fn(&mut Workspace, &str) -> mlkit::vw::Result<Answer>;

/// An online learner or a bandit: `OnlineLearner("--cb_explore_adf -q ua")`.
///
/// The flags are Vowpal Wabbit's, as one string or a list. An example is a line of its text format, a
/// list of the lines of one event, or under `--json` and `--dsjson` a dictionary.
#[pyclass(module = "mlkit")]
pub(crate) struct OnlineLearner(Workspace);

#[derive(FromPyObject)]
enum Flags {
    #[pyo3(annotation = "str")]
    Line(String),
    #[pyo3(annotation = "list[str]")]
    Words(Vec<PathBuf>),
}

#[pymethods]
impl OnlineLearner {
    #[new]
    #[pyo3(signature = (flags = Flags::Words(Vec::new())), text_signature = "(flags='')")]
    fn new(py: Python<'_>, flags: Flags) -> PyResult<Self> {
        let words = match flags {
            Flags::Line(line) => py.import("shlex")?.call_method1("split", (line,))?.extract()?,
            Flags::Words(words) => words,
        };
        Self::noting(py, released(py, || Ok(Workspace::from_flags(words)?))?)
    }

    /// Opens a model that `save`, `mlkit vw -f` or Vowpal Wabbit wrote. To add flags, pass `-i` instead.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::new(py, Flags::Words(vec!["-i".into(), path]))
    }

    /// Writes a model that can go on learning, whole or not at all.
    fn save(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        released(py, || Ok(self.0.save(path)?))
    }

    /// Learns from one example, and gives the prediction from before it did.
    fn learn<'py>(&mut self, example: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.take_one(example, Workspace::learn_one)
    }

    /// Predicts for one example, and learns nothing.
    fn predict<'py>(&mut self, example: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.take_one(example, Workspace::predict_one)
    }

    /// `learn` for each example in turn. After an error, those before its `row` have been learned.
    fn learn_many<'py>(
        &mut self,
        examples: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.take_many(examples, Workspace::learn_one)
    }

    /// `predict` for each example in turn.
    fn predict_many<'py>(
        &mut self,
        examples: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.take_many(examples, Workspace::predict_one)
    }

    /// Says that a pass over the data has ended, which `--decay_learning_rate` goes by.
    fn end_pass(&mut self) {
        self.0.end_pass();
    }

    /// Becomes the average of itself and `other`, each weighted by what it has learned from.
    fn merge(&mut self, other: PyRef<'_, Self>) -> PyResult<()> {
        held(|| Ok(self.0.merge(&other.0, None)?))
    }

    /// The mean loss of the labelled examples since it was built or opened, each before it was learned.
    #[getter]
    fn average_loss(&self) -> Option<f64> {
        self.0.seen().average_loss()
    }

    fn __reduce__<'py>(mut this: PyRefMut<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (py, workspace) = (this.py(), &mut this.0);
        let mode = held(|| Ok(serde_json::to_string(&(workspace.format(), workspace.learns()))?))?;
        let bytes = released(py, || Ok(workspace.to_bytes()?))?;
        (py.get_type::<Self>().getattr("_unpickle")?, (bytes, mode)).into_bound_py_any(py)
    }

    #[classmethod]
    fn _unpickle(class: &Bound<'_, PyType>, bytes: &[u8], mode: &str) -> PyResult<Self> {
        released(class.py(), || {
            let (format, learns): (Format, bool) = serde_json::from_str(mode)?;
            Ok(Self(Workspace::from_bytes(bytes)?.with_format(format).with_learning(learns)))
        })
    }
}

impl OnlineLearner {
    fn noting(py: Python<'_>, workspace: Workspace) -> PyResult<Self> {
        let mut learner = Self(workspace);
        learner.pass_warnings_on(py).map(|()| learner)
    }

    fn pass_warnings_on(&mut self, py: Python<'_>) -> PyResult<()> {
        self.0.take_warnings().lines().try_for_each(|line| warn(py, line.to_owned(), 1))
    }

    fn take_one<'py>(
        &mut self,
        example: &Bound<'py, PyAny>,
        take: Take,
    ) -> PyResult<Bound<'py, PyAny>> {
        let text = text_of(example)?;
        let answer = held(|| Ok(take(&mut self.0, &text)?))?;
        self.pass_warnings_on(example.py())?;
        to_python(example.py(), answer)
    }

    fn take_many<'py>(
        &mut self,
        examples: &Bound<'py, PyAny>,
        take: Take,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        const AT_ONCE: usize = 1024;
        if examples.is_instance_of::<PyString>() {
            Err(Failure::data(
                "give a list of examples, or an open file of them, and not one string",
            ))?;
        }
        let (py, mut examples, mut answers) = (examples.py(), examples.try_iter()?, Vec::new());
        loop {
            let some: Vec<_> = examples.by_ref().take(AT_ONCE).try_collect()?;
            let texts: Vec<_> = some.iter().map(text_of).try_collect()?;
            let mut done = Vec::new();
            let outcome = released(py, || -> Result<()> {
                for text in &texts {
                    done.push(take(&mut self.0, text)?);
                }
                Ok(())
            });
            if let Err(error) = outcome {
                error.value(py).setattr("row", answers.len() + done.len())?;
                return Err(error);
            }
            for answer in done {
                answers.push(to_python(py, answer)?);
            }
            py.check_signals()?;
            if some.len() < AT_ONCE {
                return self.pass_warnings_on(py).map(|()| answers);
            }
        }
    }
}

fn text_of<'a>(example: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, str>> {
    if let Ok(text) = example.cast::<PyString>() {
        return text.to_cow();
    } else if example.is_instance_of::<PyDict>() {
        return example
            .py()
            .import("json")?
            .call_method1("dumps", (example,))?
            .extract()
            .map(Cow::Owned);
    }
    let lines: Vec<pyo3::pybacked::PyBackedStr> = example.extract()?;
    Ok(lines.iter().map(|line| line.trim_end_matches(['\r', '\n'])).join("\n").into())
}

fn to_python(py: Python<'_>, answer: Answer) -> PyResult<Bound<'_, PyAny>> {
    let pairs =
        |actions: Vec<ActionValue>| actions.iter().map(|it| (it.action, it.value)).collect_vec();
    match answer {
        Answer::Scalar(number) | Answer::Prob(number) => number.into_bound_py_any(py),
        Answer::Scalars(each) | Answer::MulticlassProbs(each) => each.into_bound_py_any(py),
        Answer::ActionScores(each) | Answer::ActionProbs(each) => pairs(each).into_bound_py_any(py),
        Answer::Multiclass(class) => class.into_bound_py_any(py),
        Answer::Multilabels(classes) => classes.into_bound_py_any(py),
        Answer::DecisionProbs(slots) => {
            slots.into_iter().map(pairs).collect_vec().into_bound_py_any(py)
        }
    }
}
