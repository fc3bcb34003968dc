use std::io;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mlkit::learner::off_policy::{Estimate, Estimates};
use mlkit::vw::{self, Format, Input, SavedModel};

use crate::output::{note, print};

/// Estimate from a log what a bandit's choices would have cost
#[derive(Args)]
#[command(
    after_help = "Example:\n  mlkit off-policy candidate.model last-week.json --format dsjson"
)]
pub(crate) struct OffPolicy {
    /// A model of `mlkit vw` with --cb, --cb_adf, --cb_explore or --cb_explore_adf
    model: PathBuf,
    /// Logged events that the model has not learned from, with their costs and probabilities
    #[arg(required = true)]
    log: Vec<PathBuf>,
    /// How the events are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The probability that an interval holds the true cost
    #[arg(long, value_name = "P", default_value_t = 0.95)]
    confidence: f64,
    /// Count bad lines and pass over them
    #[arg(long)]
    skip_bad_lines: bool,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
}

impl OffPolicy {
    pub(crate) fn run(self) -> Result<()> {
        let Self { model, log, format, confidence, skip_bad_lines, json } = self;
        let (policy, input) =
            (SavedModel::open(model)?, Input { format, skip_bad_lines, ..Input::files(log) });
        let estimates = vw::OffPolicy { policy, input, confidence }.execute(&mut io::stderr())?;
        estimates.doubt().into_iter().for_each(|doubt| note(format_args!("warning: {doubt}")));
        print(if json { serde_json::to_string(&estimates)? } else { table(&estimates, confidence) })
    }
}

fn table(estimates: &Estimates, confidence: f64) -> String {
    let Estimates { events, effective_sample_size, mean_weight, .. } = estimates;
    let rows = [
        ("logged choices", estimates.logged),
        ("inverse propensity", estimates.inverse_propensity),
        ("self-normalised", estimates.self_normalized),
        ("doubly robust", estimates.doubly_robust),
    ];
    let rows = rows.map(|(name, Estimate { cost, low, high })| {
        format!("{name:<21} {cost:>10.6}   {low:.6} to {high:.6}")
    });
    format!(
        "events                {events:>10}\neffective sample size {effective_sample_size:>10.1}\n\
         mean weight           {mean_weight:>10.3}\n\n{:>32}   {}% interval\n{}",
        "mean cost",
        (confidence * 100.0) as f32,
        rows.join("\n")
    )
}
