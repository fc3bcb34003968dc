//! One module for each command.

mod describe;
mod eval;
mod inspect;
mod predict;
mod train;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum Command {
    Train(train::Train),
    Predict(predict::Predict),
    Eval(eval::Eval),
    Inspect(inspect::Inspect),
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Train(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Eval(command) => command.run(),
            Self::Inspect(command) => command.run(),
        }
    }
}
