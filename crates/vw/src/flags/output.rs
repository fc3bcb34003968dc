//! The flags that say what is written.

use std::path::PathBuf;

use clap::Args;

use crate::{Interval, Output};

#[derive(Args)]
#[command(next_help_heading = "Output", rename_all = "snake_case")]
pub(super) struct OutputFlags {
    /// Write a prediction for each example; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Write the scores before clipping and the link
    #[arg(short, long, value_name = "FILE")]
    raw_predictions: Option<PathBuf>,
    /// Print each feature's name, slot, value and weight
    #[arg(short, long)]
    audit: bool,
    /// Save the model
    #[arg(short, long, value_name = "FILE")]
    final_regressor: Option<PathBuf>,
    /// Write the model as text
    #[arg(long, value_name = "FILE")]
    readable_model: Option<PathBuf>,
    /// Write the model as text, with the names of the features
    #[arg(long, value_name = "FILE")]
    invert_hash: Option<PathBuf>,
    /// Leave out of the model what only learning needs
    #[arg(long)]
    predict_only_model: bool,
    /// Accepted; a model keeps its training state by default
    #[arg(long, conflicts_with = "predict_only_model")]
    save_resume: bool,
    /// Also save the model after each pass, as FILE.0, FILE.1 and so on
    #[arg(long, requires = "final_regressor")]
    save_per_pass: bool,
    /// A row of progress every N examples, or with a point, each time they grow by that factor
    #[arg(short = 'P', long, value_name = "N", value_parser = interval)]
    progress: Option<Interval>,
    /// Say nothing but warnings and errors
    #[arg(long)]
    quiet: bool,
}

impl OutputFlags {
    pub(super) fn into_output(self) -> Output {
        Output {
            predictions: self.predictions,
            raw_predictions: self.raw_predictions,
            audit: self.audit.then(|| "-".into()),
            model: self.final_regressor,
            readable_model: self.readable_model,
            invert_hash: self.invert_hash,
            predict_only_model: self.predict_only_model,
            save_per_pass: self.save_per_pass,
            progress: self.progress.unwrap_or_default(),
            quiet: self.quiet,
        }
    }
}

fn interval(text: &str) -> Result<Interval, &'static str> {
    let number = text.parse::<f64>().ok().filter(|number| (0.0..=1e18).contains(number));
    let number = number.ok_or("give a count such as 1000, or a factor such as 2.0")?.max(1.0);
    Ok(if text.contains('.') { Interval::Multiply(number) } else { Interval::Add(number) })
}
