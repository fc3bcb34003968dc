//! The scores that `record.py` got from sacreBLEU and rouge-score.

use std::collections::BTreeMap;

use mlkit_score::{Metric, Scorer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_close, metric};

#[test]
fn scores_equal_the_peers() {
    for line in include_str!("recorded.jsonl").lines() {
        let (texts, scores): (Vec<String>, BTreeMap<String, f64>) =
            serde_json::from_str(line).unwrap();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        for (settings, wanted) in scores {
            let found = Scorer::new(metric(&settings)).sentence(texts[0], &texts[1..]).unwrap();
            assert_close(found.score, wanted, (settings, &texts));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn rouge_tokenisers_agree_on_ascii(given in "([abAB1 \n]|[\0-\x7f]){0,40}", wanted in "([abAB1 \n]|[\0-\x7f]){0,40}") {
        for name in ["rouge1", "rouge2", "rougeL", "rougeLsum"] {
            let [unicode, ascii] = [name.parse::<Metric>().unwrap(), metric(name)]
                .map(|metric| Scorer::new(metric).sentence(&given, &[&wanted]).unwrap().score);
            prop_assert_eq!(unicode, ascii);
        }
    }
}
