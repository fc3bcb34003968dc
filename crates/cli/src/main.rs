//! The `mlkit` command. It translates flags into calls and results into text, and holds no logic.

mod commands;
mod output;
mod reading;
mod text;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// The CPU side of machine learning.
#[derive(Parser)]
#[command(name = "mlkit", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
