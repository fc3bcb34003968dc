use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use itertools::Itertools;
use mlkit::score::{
    self, BleuTokenizer, Bootstrap, Comparison, DEFAULT_MAX_LINE_BYTES, Files, Format, Interval,
    Metric, RougeTokenizer, Smoothing,
};
use serde_json::json;

use crate::output::{note, print, write_to};
use crate::text::{counted, plain, table};

/// Score text against references: BLEU, chrF, ROUGE, F1 or exact match
#[derive(Args)]
#[command(after_help = "Example:\n  mlkit score system.de human.de --metric bleu,chrf --interval")]
pub(crate) struct Score {
    /// The texts to score: one a line, or what `mlkit decode` wrote
    #[arg(value_name = "HYP")]
    hypotheses: PathBuf,
    /// One or more files of references
    #[arg(value_name = "REF", required = true)]
    references: Vec<PathBuf>,
    /// What to measure; may be a list
    #[arg(long, value_name = "NAME", required = true, value_delimiter = ',', ignore_case = true, value_parser = metric_names())]
    metric: Vec<Metric>,
    /// Print a line of JSON for each score, in place of a table
    #[arg(long)]
    json: bool,
    /// Score each segment by itself
    #[arg(long, conflicts_with_all = ["interval", "baseline"])]
    by_sentence: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    resampling: Resampling,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Settings (the signature shows them)")]
struct Settings {
    /// BLEU's tokeniser: 13a, intl, zh, char or none [default: 13a]
    #[arg(long, value_name = "NAME", alias = "tokenizer")]
    tokenize: Option<BleuTokenizer>,
    /// BLEU's smoothing: exp, floor, add-k or none [default: exp]
    #[arg(long, value_name = "NAME")]
    smooth: Option<Smoothing>,
    /// Ignore case in BLEU and chrF, as the other metrics always do
    #[arg(long)]
    lowercase: bool,
    /// ROUGE's tokeniser: unicode or rouge-score [default: unicode; rouge-score for scrolls]
    #[arg(long, value_name = "NAME")]
    rouge_tokenize: Option<RougeTokenizer>,
    /// Stem English words for ROUGE
    #[arg(long)]
    stem: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Resampling")]
struct Resampling {
    /// Give a 95% bootstrap interval
    #[arg(long)]
    interval: bool,
    /// Test the difference from another system's texts, by paired bootstrap
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How many corpora to draw
    #[arg(long, value_name = "N", default_value = "1000")]
    resamples: NonZeroUsize,
    /// The seed of the draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Args)]
#[group(id = "formats")]
#[command(
    next_help_heading = "Reading (by default, .jsonl and .json are JSON, and other files text)"
)]
struct Reading {
    /// The format of HYP, and of references that start alike: text, jsonl or json
    #[arg(long)]
    format: Option<Format>,
    /// The format of the references
    #[arg(long, value_name = "FORMAT")]
    reference_format: Option<Format>,
    /// The size of the longest line
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_LINE_BYTES)]
    max_line_bytes: usize,
    /// How many threads work; no result depends on it [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

fn metric_names() -> impl TypedValueParser<Value = Metric> {
    PossibleValuesParser::new(Metric::all().map(Metric::name)).try_map(|name| name.parse())
}

/// What is printed for one metric.
struct Report {
    score: score::Score,
    interval: Option<Interval>,
    comparison: Option<Comparison>,
}

impl Score {
    pub(crate) fn run(self) -> Result<()> {
        let metrics = self.settings.apply(&self.metric);
        if self.by_sentence {
            return self.print_sentences(&metrics);
        }
        let reports = self.reports(&metrics)?;
        note_lost_letters(reports.iter().map(|report| report.score));
        if self.json {
            return print(reports.iter().map(Report::json).join("\n"));
        }
        print(table("", reports.iter().map(Report::cells)))
    }

    fn files(&self, hypotheses: &Path) -> Files {
        Files::new(hypotheses, &self.references)
            .format(self.reading.format)
            .reference_format(self.reading.reference_format)
            .max_line_bytes(self.reading.max_line_bytes)
            .threads(self.reading.threads)
    }

    fn reports(&self, metrics: &[Metric]) -> Result<Vec<Report>> {
        let Resampling { interval, ref baseline, resamples, seed } = self.resampling;
        let files = self.files(&self.hypotheses);
        if !interval && baseline.is_none() {
            let report = |score| Report { score, interval: None, comparison: None };
            return files
                .statistics(metrics)?
                .iter()
                .map(|sums| Ok(report(sums.score()?)))
                .collect();
        }
        ensure!(
            baseline.is_none()
                || self
                    .references
                    .iter()
                    .all(|path| path.is_file() || !path.exists() && path != "-"),
            "`--baseline` reads the references twice; put them in files"
        );
        let bootstrap = Bootstrap::default().resamples(resamples).seed(seed);
        let (ours, _) = files.segments(metrics)?;
        let theirs =
            baseline.as_ref().map(|path| self.files(path).segments(metrics)).transpose()?;
        let report = |(index, ours): (usize, &score::Segments)| {
            let comparison =
                theirs.as_ref().map(|(theirs, _)| ours.compare(&theirs[index], bootstrap));
            Ok(Report {
                score: ours.statistics().score()?,
                interval: interval.then(|| ours.interval(bootstrap)).transpose()?,
                comparison: comparison.transpose()?,
            })
        };
        ours.iter().enumerate().map(report).collect()
    }

    fn print_sentences(&self, metrics: &[Metric]) -> Result<()> {
        let (measured, ids) = self.files(&self.hypotheses).segments(metrics)?;
        let totals: Vec<_> = measured.iter().map(|all| all.statistics().score()).try_collect()?;
        note_lost_letters(totals.into_iter());
        let mut columns: Vec<_> = measured.iter().map(score::Segments::scores).try_collect()?;
        write_to(None, |out| {
            for index in 0..columns[0].len() {
                let id = ids.as_ref().map(|ids| ids[index].as_str());
                for score in columns.iter_mut().filter_map(Iterator::next) {
                    if self.json {
                        let mut line = json!(score);
                        line["id"] = id.map_or(json!(index + 1), |id| json!(id));
                        writeln!(out, "{line}")?;
                    } else {
                        let id = id.map_or((index + 1).to_string(), plain);
                        writeln!(
                            out,
                            "{id}\t{}\t{:.2}\t{}",
                            score.metric, score.score, score.signature
                        )?;
                    }
                }
            }
            Ok(())
        })
    }
}

impl Settings {
    fn apply(&self, metrics: &[Metric]) -> Vec<Metric> {
        let Self { tokenize, smooth, lowercase, rouge_tokenize, stem } = *self;
        let settings = score::Settings { tokenize, smooth, lowercase, rouge_tokenize, stem };
        settings.apply(metrics).unwrap_or_else(|unused| {
            clap::Error::raw(ErrorKind::ArgumentConflict, format!("{unused}\n")).exit()
        })
    }
}

impl Report {
    fn json(&self) -> serde_json::Value {
        let mut line = json!(self.score);
        if let Some(interval) = self.interval {
            line["interval"] = json!(interval);
        }
        if let Some(comparison) = self.comparison {
            line["comparison"] = json!(comparison);
        }
        line
    }

    fn cells(&self) -> [String; 3] {
        let Self { score, interval, comparison } = self;
        let interval =
            interval.map(|Interval { low, high, .. }| format!(" (95%: {low:.2} to {high:.2})"));
        let comparison = comparison.map(|Comparison { baseline, difference, p_value, .. }| {
            format!(", {difference:+.2} from {baseline:.2} (p = {p_value:.3})")
        });
        let figures = format!(
            "{:.2}{}{}",
            score.score,
            interval.unwrap_or_default(),
            comparison.unwrap_or_default()
        );
        [score.metric.to_owned(), figures, score.signature.to_string()]
    }
}

fn note_lost_letters(scores: impl Iterator<Item = score::Score>) {
    if let Some(lost @ 1..) = scores.map(|score| score.lost_letters).max() {
        note(format_args!(
            "note: rouge-score's tokeniser left out {} beyond a to z; `--rouge-tokenize unicode` keeps them",
            counted(lost, "letter")
        ));
    }
}
