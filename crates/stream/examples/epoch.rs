//! Reads one epoch, and prints how many samples and bytes it had.
//!
//! ```text
//! cargo run --release -p mlkit-stream --example epoch -- [SHARDS [SHUFFLE_BUFFER]]
//! ```
//!
//! With no arguments, it first writes a few shards to read.

use std::env;
use std::error::Error;
use std::path::PathBuf;

use mlkit_stream::{Dataset, Sample, ShardWriter};

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let mut args = env::args().skip(1);
    let shards = match args.next() {
        Some(pattern) => PathBuf::from(pattern),
        None => {
            let pattern = scratch.path().join("squares-%02d.tar");
            let mut writer = ShardWriter::builder(pattern).max_count(100).build()?;
            for number in 0..250 {
                let square = (number * number).to_string();
                writer.write(&Sample::new(format!("{number:03}")).with("txt", square))?;
            }
            writer.finish()?;
            scratch.path().to_owned()
        }
    };

    let mut dataset = Dataset::open([shards])?;
    if let Some(buffer) = args.next() {
        dataset = dataset.shuffle(0).shuffle_buffer(buffer.parse()?);
    }
    let (mut samples, mut bytes) = (0, 0);
    for sample in dataset.epoch(0)? {
        samples += 1;
        bytes += sample?.size();
    }
    println!(r#"{{"samples": {samples}, "bytes": {bytes}}}"#);
    Ok(())
}
