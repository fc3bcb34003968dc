//! The Rust side of the comparisons `decode` and `score`. Everything runs on one thread.
//!
//! | Arguments | Does |
//! | --- | --- |
//! | `ids TOKENIZER TEXT WIDTH COUNT OUT` | Writes the ids of a text as a padded `.npy` |
//! | `decode TOKENIZER IDS` | Prints each library's seconds and bytes of text, as JSON |
//! | `command PEER TOKENIZER IDS` | Does with a peer what `mlkit decode` does |
//! | `score METRIC HYPOTHESES REFERENCES` | Prints the seconds and score of each way to call, as JSON |

use std::fs;
use std::hint::black_box;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use kitoken::Kitoken;
use mlkit_decode::ndarray::{Array2, Axis};
use mlkit_decode::tokenizers::{self, DecodeOptions, EncodeOptions};
use mlkit_decode::{Decoder, IGNORE_ID, Options, Texts, Tokenizer};
use mlkit_score::{Metric, Scorer};
use serde_json::{Value, json};

const RUNS: usize = 3;
/// About as many ids as one step of an evaluation loop gives.
const BATCH_IDS: usize = 1 << 15;

type Peer = Box<dyn Fn(&[u32]) -> Result<String>>;

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let report = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ids", tokenizer, text, width, count, out] => {
            return write_ids(tokenizer, text, width.parse()?, count.parse()?, out);
        }
        ["command", name, tokenizer, ids] => return command(&peer(name, tokenizer)?, ids),
        ["decode", tokenizer, ids] => time_decoding(tokenizer, ids)?,
        ["score", metric, hypotheses, references] => {
            time_scoring(metric.parse()?, hypotheses, references)?
        }
        _ => bail!("run this through `cargo xtask compare decode score`"),
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}

/// Lays shuffled lines end to end, and cuts them into rows of half the width or more. So a row may
/// start or end inside a character, as a model's output does when it is cut short.
fn write_ids(tokenizer: &str, text: &str, width: usize, count: usize, out: &str) -> Result<()> {
    let tokenizer = tokenizers::from_file(tokenizer).map_err(|error| anyhow!(error))?;
    let (text, mut random) = (fs::read_to_string(text)?, fastrand::Rng::with_seed(0));
    let mut lines: Vec<_> = text.lines().collect();
    random.shuffle(&mut lines);
    let mut ids = Vec::new();
    for line in lines.into_iter().take(count) {
        let encoded = tokenizer.encode(line, &EncodeOptions::default()).wait();
        ids.extend_from_slice(encoded.map_err(|error| anyhow!(error))?[0].ids());
    }
    let mut ids = ids.into_iter().map(i64::from).cycle().take(count).peekable();
    let mut cells = Vec::new();
    while ids.peek().is_some() {
        cells.extend(ids.by_ref().take(random.usize(width.div_ceil(2)..=width)));
        cells.resize(cells.len().next_multiple_of(width), IGNORE_ID);
    }
    Ok(ndarray_npy::write_npy(out, &Array2::from_shape_vec((cells.len() / width, width), cells)?)?)
}

fn peer(name: &str, tokenizer: &str) -> Result<Peer> {
    if name == "kitoken" {
        let tokenizer = Kitoken::from_tokenizers_file(tokenizer)?;
        return Ok(Box::new(move |ids| {
            let text = String::from_utf8(tokenizer.decode(ids, false)?);
            Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
        }));
    }
    let tokenizer = tokenizers::from_file(tokenizer).map_err(|error| anyhow!(error))?;
    Ok(Box::new(move |ids| {
        tokenizer.decode(ids, &DecodeOptions::default()).map_err(|error| anyhow!(error))
    }))
}

fn unpadded(ids: &Array2<i64>) -> impl Iterator<Item = Vec<u32>> {
    ids.outer_iter().map(|row| row.iter().filter_map(|&id| id.try_into().ok()).collect())
}

fn command(peer: &Peer, ids: &str) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    for row in unpadded(&ndarray_npy::read_npy(ids)?) {
        serde_json::to_writer(&mut out, peer(&row)?.trim())?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}

/// The peers get rows without padding, and neither clean up nor strip. mlkit does all of that.
fn time_decoding(tokenizer: &str, ids: &str) -> Result<Value> {
    let ids: Array2<i64> = ndarray_npy::read_npy(ids)?;
    let rows: Vec<_> = unpadded(&ids).collect();
    let options = Options::default().threads(NonZeroUsize::MIN);
    let (decoder, mut texts) = (Decoder::new(&Tokenizer::open(tokenizer)?, options)?, Texts::new());
    let row_by_row = |decode: &dyn Fn(&[u32]) -> Result<String>| {
        fastest(|| rows.iter().map(|row| Ok(black_box(decode(row)?).len() as f64)).sum())
    };
    let batches = ids.axis_chunks_iter(Axis(0), BATCH_IDS.div_ceil(ids.ncols()));
    let mut decode_batch = |batch| {
        decoder.decode_array(batch, &mut texts)?;
        Ok(texts.iter().map(str::len).sum::<usize>() as f64)
    };
    Ok(json!({
        "tokenizers": row_by_row(&peer("tokenizers", tokenizer)?)?,
        "kitoken": row_by_row(&peer("kitoken", tokenizer)?)?,
        "mlkit, batches": fastest(|| batches.clone().map(&mut decode_batch).sum())?,
        "mlkit, row by row": row_by_row(&|row| Ok(decoder.decode(row)?))?,
    }))
}

fn time_scoring(metric: Metric, hypotheses: &str, references: &str) -> Result<Value> {
    let read = |path| -> Result<Vec<String>> {
        fs::read_to_string(path)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    };
    let (hypotheses, references) = (read(hypotheses)?, read(references)?);
    let scorer = Scorer::new(metric).threads(NonZeroUsize::MIN);
    let share = |(hypothesis, reference): (&String, &String)| {
        Ok(scorer.sentence(hypothesis, &[reference])?.score / hypotheses.len() as f64)
    };
    Ok(json!({
        "corpus": fastest(|| Ok(scorer.corpus(&hypotheses, &[&references])?.score))?,
        "sentence": fastest(|| hypotheses.iter().zip(&references).map(share).sum())?,
    }))
}

/// The least time that a job takes, and the number that it gives.
fn fastest(mut job: impl FnMut() -> Result<f64>) -> Result<Value> {
    let (mut seconds, mut quality) = (f64::INFINITY, 0.0);
    for _ in 0..RUNS {
        let start = Instant::now();
        quality = job()?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    Ok(json!({ "seconds": seconds, "quality": quality }))
}
