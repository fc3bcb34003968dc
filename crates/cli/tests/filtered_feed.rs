//! A model's filter inside a feed. The command's crate is the one that builds both.

use mlkit::collate::{CausalCollator, Dictionary, Limits};
use mlkit::feed::{Batch, Feed, Format, Settings, ShardInput};
use mlkit::stream::{Dataset, ShardWriter, json_lines_samples};
use mlkit::train::shards::{Filter, Outputs};
use mlkit::train::{Files, Trainer};

fn feed(input: ShardInput) -> Feed {
    let input = input.tokenizer(Dictionary::from_lines(["the with a garden."]));
    Feed::new(input, Settings::new(Format::Causal(CausalCollator::new(1)), Limits::tokens(24)))
        .unwrap()
}

fn rest(batches: impl Iterator<Item = mlkit::feed::Result<Batch>>) -> Vec<mlkit::feed::Arrays> {
    batches.map(|batch| batch.unwrap().arrays).collect()
}

#[test]
fn a_filter_in_a_feed_gives_the_batches_of_the_filtered_shards_and_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let [all, kept] = ["all.tar", "kept.tar"].map(|name| folder.path().join(name));
    let mut writer = ShardWriter::builder(&all).build().unwrap();
    let samples = json_lines_samples("../train/samples/crawl.jsonl".as_ref()).unwrap();
    samples.for_each(|sample| writer.write(&sample.unwrap()).unwrap());
    writer.finish().unwrap();

    let model = Trainer::new("label").fit(&Files::new(["../train/samples/languages.txt"])).unwrap();
    let (english, all) = (Filter::new(&model, ["en"]).unwrap(), Dataset::open([all]).unwrap());
    english.write(&all, &Outputs::new().kept(&kept)).unwrap();
    let of_shards = feed(ShardInput::new(Dataset::open([kept]).unwrap(), "txt"));
    let want = rest(of_shards.epoch(0).unwrap());

    let filtered = feed(ShardInput::new(all, "txt").filter(english.predicate()));
    let mut batches = filtered.epoch(0).unwrap();
    assert_eq!(rest(batches.by_ref().take(1)), want[..1]);
    assert_eq!((batches.tally().filtered, want.len() > 1), (6, true));
    assert_eq!(rest(filtered.resume(&batches.state()).unwrap()), want[1..]);
}
