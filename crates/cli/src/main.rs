//! The `mlkit` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    mlkit_cli::run(std::env::args_os()).into()
}
