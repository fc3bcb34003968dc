//! Turns the crates' errors into the exceptions of `mlkit.errors`.

mod places;

use std::any::Any;
use std::error::Error;
use std::fmt::Display;
use std::iter::successors;

use itertools::Itertools;
use places::Diagnosis;
use pyo3::prelude::*;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Any error, on its way to Python.
#[derive(Debug)]
pub(crate) enum Failure {
    Error(Box<dyn Error + Send + Sync>),
    Message(Class, String),
}

/// The subclasses of `mlkit.Error`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Class {
    #[default]
    Data,
    Setting,
    Model,
    File,
    MissingFile,
    Internal,
}

impl Failure {
    pub(crate) fn setting(message: impl Display) -> Self {
        Self::Message(Class::Setting, message.to_string())
    }

    pub(crate) fn data(message: impl Display) -> Self {
        Self::Message(Class::Data, message.to_string())
    }

    pub(crate) fn panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::Message(Class::Internal, format!("mlkit has a bug ({text}); please report it"))
    }
}

impl<E: Error + Send + Sync + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error(Box::new(error))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| match failure {
            Failure::Message(class, message) => raise(py, Diagnosis::of_class(class), message),
            Failure::Error(error) => {
                let causes = || successors(Some(&*error as &dyn Error), |&error| error.source());
                // An exception from the caller's own code comes back as it was.
                match causes().find_map(|cause| cause.downcast_ref::<PyErr>()) {
                    Some(raised) => raised.clone_ref(py),
                    None => raise(py, Diagnosis::of(causes()), causes().join(": ")),
                }
            }
        })
    }
}

fn raise(py: Python<'_>, diagnosis: Diagnosis, message: String) -> PyErr {
    let exception = || {
        let class = py.import("mlkit.errors")?.getattr(format!("{:?}Error", diagnosis.class))?;
        let exception = class.call1((message,))?;
        exception.getattr("__dict__")?.call_method1("update", (diagnosis.place,))?;
        Ok(PyErr::from_value(exception))
    };
    exception().unwrap_or_else(|error| error)
}
