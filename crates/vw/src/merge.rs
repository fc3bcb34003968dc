//! Averages model files.

use std::path::Path;

use crate::{Error, Result, SavedModel, Workspace};

/// The average of the models in these files, each weighted by the importance that it learned from.
/// If all went on from the model `start`, each is weighted by what it learned from since.
///
/// # Errors
///
/// If a file cannot be used, there is none, or the models differ. The error names the difference.
pub fn merge(
    paths: impl IntoIterator<Item: AsRef<Path>>,
    start: Option<&Path>,
) -> Result<Workspace> {
    let (start, mut merged) = (start.map(open).transpose()?, None::<Workspace>);
    for path in paths {
        let (path, part) = (path.as_ref(), open(path.as_ref())?);
        let Some(merged) = &mut merged else {
            merged = Some(part);
            continue;
        };
        let unlike = |error| Error::Model {
            path: path.to_owned(),
            problem: format!("does not fit the models before it: {error}"),
        };
        merged.merge(&part, start.as_ref()).map_err(unlike)?;
    }
    merged.ok_or_else(|| Error::Settings("there is no model to merge".into()))
}

fn open(path: &Path) -> Result<Workspace> {
    let refusal =
        |problem: &str| Err(Error::Model { path: path.to_owned(), problem: problem.into() });
    let saved = SavedModel::open(path)?;
    if !saved.knows_its_loss() {
        return refusal(
            "is Vowpal Wabbit's; convert it first, with `mlkit vw --no_stdin -i OLD --loss_function LOSS -f NEW`",
        );
    }
    let workspace = Workspace::resume(&saved)?;
    if workspace.progress().importance == 0.0 {
        return refusal("does not say how much it has learned from, so it cannot be weighted");
    }
    Ok(workspace)
}
