//! Models of tables and of matrices.

mod files;
mod incremental;
mod model;
mod parts;
mod trainer;

use pyo3::prelude::*;

pub(crate) use self::files::Files;
pub(crate) use self::model::Model;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Files>()?;
    module.add_class::<Model>()?;
    module.add_class::<incremental::Incremental>()?;
    module.add_class::<parts::Census>()?;
    module.add_class::<parts::Refinement>()?;
    module.add_function(wrap_pyfunction!(trainer::train, module)?)
}
