use std::ffi::OsString;
use std::io;

use anyhow::Result;
use clap::Args;
use mlkit::vw::{Error, Run};

/// Learn and predict with Vowpal Wabbit's flags, input and output
#[derive(Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Vw {
    /// `mlkit vw --help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<OsString>,
}

impl Vw {
    pub(crate) fn run(self) -> Result<()> {
        match Run::from_flags(self.flags) {
            Err(Error::Usage(usage)) => usage.exit(),
            run => Ok(run?.execute(&mut io::stderr()).map(drop)?),
        }
    }
}
