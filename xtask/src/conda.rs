//! Programs from conda-forge.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::workspace::cache;

/// The folder of these packages. They are installed once, into the cache.
pub(crate) fn install(sh: &Shell, packages: &[&str]) -> Result<PathBuf> {
    let name = format!("conda-{}", packages.concat().replace(['=', '.', '*'], ""));
    let folder = sh.create_dir(cache()?)?.join(name);
    let lock = File::create(folder.with_extension("lock"))?;
    lock.lock()?;
    if !folder.join("installed").exists() {
        sh.remove_path(&folder)?;
        let create = cmd!(sh, "micromamba create -y -q -p {folder} -c conda-forge {packages...}");
        create.run().context("this needs micromamba")?;
        sh.write_file(folder.join("installed"), "")?;
    }
    Ok(folder)
}

/// What `JAVA_HOME` must be for Spark.
pub(crate) fn java(sh: &Shell) -> Result<PathBuf> {
    Ok(install(sh, &["openjdk=21"])?.join("lib/jvm"))
}

/// A Python with PyTorch for the CPU, in 200 MB. PyPI's PyTorch for Linux needs gigabytes of CUDA.
pub(crate) fn python_with_torch(sh: &Shell) -> Result<PathBuf> {
    let packages = ["python=3.11", "pytorch=2.13.0=cpu_generic*", "numpy=2.4.6", "pytest=9.1.1"];
    Ok(install(sh, &packages)?.join("bin/python"))
}
