//! `cargo xtask compare`: runs the scripts of `benches/comparisons`, which time mlkit beside its peers.

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::workspace::{Workspace, cache};
use crate::{conda, python};

/// A comparison whose name starts so can import the `mlkit` module.
const NEEDS_WHEEL: &str = "python_";

pub(crate) fn run(workspace: &Workspace, names: &[String]) -> Result<()> {
    let scripts = workspace.files("benches/comparisons/*.py")?;
    let stems = scripts.iter().filter_map(|script| script.file_stem()?.to_str());
    let known: Vec<_> = stems.map(str::to_owned).collect();
    for name in names {
        ensure!(known.contains(name), "there is no comparison `{name}`; try {}", known.join(", "));
    }

    let (sh, python, mlkit) = (&workspace.sh, python::interpreter(workspace)?, workspace.mlkit()?);
    let (names, scratch) = (if names.is_empty() { &known } else { names }, sh.create_temp_dir()?);
    if names.iter().any(|name| name.starts_with(NEEDS_WHEEL)) {
        sh.set_var("JAVA_HOME", conda::java(sh)?);
        let wheel = python::wheel(workspace, scratch.path())?;
        sh.set_var("PYTHONPATH", python::install(workspace, &wheel, scratch.path())?);
    }
    let _benches = sh.push_dir("benches");
    for name in names {
        let script = cmd!(sh, "{python} -m comparisons.{name}").quiet();
        script.env("MLKIT", &mlkit).env("MLKIT_WORKLOADS", cache()?.join("workloads")).run()?;
    }
    Ok(())
}
