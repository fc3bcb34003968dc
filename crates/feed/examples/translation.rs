//! From parallel text to shards to language-tagged batches. It stops halfway, and resumes.
//!
//! ```text
//! cargo run --release -p mlkit-feed --example translation -- [LANGUAGE SOURCE_FILE TARGET_FILE]...
//! ```
//!
//! With no arguments, it translates numbers from English into German and French.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use mlkit_collate::{Dictionary, Limits, PairCollator};
use mlkit_feed::{Arrays, Feed, Format, Settings, ShardInput, Tag};
use mlkit_stream::{Dataset, Sample, ShardWriter};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Two texts that are aligned line by line, and the language of the second.
struct ParallelText {
    language: String,
    source: String,
    target: String,
}

fn main() -> Result<()> {
    let (texts, folder) = (texts()?, tempfile::tempdir()?);
    write_shards(&texts, folder.path())?;

    let lines = texts.iter().flat_map(|text| text.source.lines().chain(text.target.lines()));
    let mut dictionary = Dictionary::from_lines(lines);
    let mut tag = |language: &str| dictionary.add(&format!("__{language}__"));
    let ids: BTreeMap<_, _> =
        texts.iter().map(|text| (text.language.clone(), tag(&text.language))).collect();
    let settings = Settings {
        source_tag: Some(Tag::Id(tag("source"))),
        target_tag: Some(Tag::Field { field: "language".into(), ids }),
        ..Settings::new(Format::Fairseq(PairCollator::default()), Limits::tokens(512))
    };
    let input = ShardInput::new(Dataset::open([folder.path()])?, "source").target("target");
    let feed = Feed::new(input.tokenizer(dictionary.clone()), settings)?.shuffle(7);

    let unbroken = feed.epoch(0)?.collect::<mlkit_feed::Result<Vec<_>>>()?;
    let checkpoint = folder.path().join("checkpoint.json");
    let mut batches = feed.epoch(0)?;
    let mut seen = Vec::new();
    for batch in batches.by_ref().take(unbroken.len() / 2) {
        seen.push(batch?);
    }
    fs::write(&checkpoint, serde_json::to_vec(&batches.state())?)?;
    drop(batches);
    println!(
        "Stopped after {} batches, with a state of {} bytes.",
        seen.len(),
        checkpoint.metadata()?.len()
    );

    for batch in feed.resume(&serde_json::from_slice(&fs::read(&checkpoint)?)?)? {
        seen.push(batch?);
    }
    assert_eq!(seen, unbroken);
    println!("Resumed: all {} batches are those of an unbroken run. The last starts:", seen.len());

    if let Some(Arrays::Fairseq(last)) = seen.last().map(|batch| &batch.arrays)
        && let Some(input) = &last.net_input
    {
        for array in [&input.src_tokens].into_iter().chain(&input.prev_output_tokens) {
            let row = array.row(0);
            let words: Vec<_> = row.iter().filter_map(|&id| dictionary.word(id as u32)).collect();
            println!("  {}", words.join(" "));
        }
    }
    Ok(())
}

fn write_shards(texts: &[ParallelText], folder: &Path) -> Result<()> {
    let mut writer = ShardWriter::builder(folder.join("train-%06d.tar")).max_count(500).build()?;
    for ParallelText { language, source, target } in texts {
        if source.lines().count() != target.lines().count() {
            return Err(format!("the two files for {language} differ in their lines").into());
        }
        for (line, (source, target)) in source.lines().zip(target.lines()).enumerate() {
            let sample = Sample::new(format!("{language}-{line:09}"))
                .with("source", source.to_owned())
                .with("target", target.to_owned())
                .with("language", language.clone());
            writer.write(&sample)?;
        }
    }
    writer.finish()?;
    Ok(())
}

fn texts() -> Result<Vec<ParallelText>> {
    let args: Vec<_> = env::args().skip(1).collect();
    let read = |[language, source, target]: &[String; 3]| {
        let (source, target) = (fs::read_to_string(source)?, fs::read_to_string(target)?);
        Ok(ParallelText { language: language.clone(), source, target })
    };
    match args.as_chunks() {
        ([], []) => Ok(vec![numbers("de", ["null", "eins"]), numbers("fr", ["zéro", "un"])]),
        (triples, []) => triples.iter().map(read).collect(),
        _ => Err("give a language, a source file and a target file for each pair".into()),
    }
}

/// Binary numbers, digit by digit.
fn numbers(language: &str, digits: [&str; 2]) -> ParallelText {
    let spell = |[zero, one]: [&str; 2]| {
        let word = |digit| if digit == '0' { zero } else { one };
        let line =
            |number: u32| format!("{number:b}").chars().map(word).collect::<Vec<_>>().join(" ");
        (0..1000).map(line).collect::<Vec<_>>().join("\n")
    };
    ParallelText {
        language: language.into(),
        source: spell(["zero", "one"]),
        target: spell(digits),
    }
}
