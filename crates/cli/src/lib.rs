//! The `mlkit` command. It translates flags into calls and results into text, and holds no logic.

mod commands;
mod output;
mod reading;
mod text;

use std::ffi::OsString;
use std::io;

use clap::Parser;

/// The CPU side of machine learning.
#[derive(Parser)]
#[command(name = "mlkit", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command whose name and arguments these are, and gives its exit status. On wrong usage, and
/// after `--help`, it ends the process.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::parse_from(words).command.run() {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            1
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
