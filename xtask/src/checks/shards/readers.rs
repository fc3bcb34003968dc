//! Python's webdataset and GNU tar read what the writer wrote, and mlkit reads what GNU tar writes.

use anyhow::{Result, ensure};
use xshell::cmd;

use super::{mlkit, write_shards};
use crate::python::interpreter;
use crate::workspace::Workspace;

const LIST_WITH_WEBDATASET: &str = "xtask/src/checks/shards/list_with_webdataset.py";

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let (sh, mlkit, python) = (&workspace.sh, mlkit(workspace)?, interpreter(workspace)?);
    ensure!(cmd!(sh, "tar --version").read()?.contains("GNU"), "this needs GNU tar");

    for ending in ["tar", "tar.gz"] {
        let scratch = sh.create_temp_dir()?;
        let (written, files) =
            (scratch.path().join("shards"), sh.create_dir(scratch.path().join("files"))?);
        write_shards(sh, &mlkit, &written, ending)?;
        let shards = sh.read_dir(&written)?;
        let ours = cmd!(sh, "{mlkit} shards list --json {written}").read()?;
        ensure!(ours.lines().count() == 900, "mlkit lost samples");
        let theirs = cmd!(sh, "{python} {LIST_WITH_WEBDATASET} {shards...}").read()?;
        ensure!(theirs == ours, "webdataset reads other samples from .{ending}");

        for shard in sh.read_dir(&written)? {
            let warnings = cmd!(sh, "tar --extract --touch --file {shard} --directory {files}")
                .read_stderr()?;
            ensure!(warnings.is_empty(), "GNU tar says: {warnings}");
        }
        let (top, repacked) = (sh.read_dir(&files)?, scratch.path().join("again.tar"));
        for dialect in ["gnu", "posix"] {
            let names = top.iter().filter_map(|path| path.file_name());
            let options = ["--create", "--sort=name", "--format", dialect];
            cmd!(sh, "tar {options...} --file {repacked} --directory {files} {names...}")
                .quiet()
                .run()?;
            let again = cmd!(sh, "{mlkit} shards list --json {repacked}").read()?;
            ensure!(
                fields(&again)? == fields(&ours)?,
                "GNU tar gives back other files from .{ending}"
            );
        }
    }
    Ok(())
}

/// Each field of a listing with its key, sorted.
fn fields(listing: &str) -> Result<Vec<String>> {
    let mut fields = Vec::new();
    for line in listing.lines() {
        let sample: serde_json::Value = serde_json::from_str(line)?;
        let own = sample["fields"].as_array().into_iter().flatten();
        fields.extend(own.map(|field| format!("{} {field}", sample["key"])));
    }
    fields.sort();
    Ok(fields)
}
