//! Real translations, against the scores that sacreBLEU, rouge-score and NLTK gave for them.

use std::path::PathBuf;
use std::{env, fs};

use mlkit_score::{BleuTokenizer, Details, Metric, Score, Scorer, Segments};
use serde_json::{Value, json};

use crate::{assert_close, metric};

fn lines(path: &str) -> Vec<String> {
    let corpus = PathBuf::from(env::var_os("MLKIT_CORPUS").expect("MLKIT_CORPUS is set"));
    let text = fs::read_to_string(corpus.join(path)).unwrap();
    assert!(!text.is_empty());
    text.split_terminator('\n').map(str::to_owned).collect()
}

fn cases(name: &str) -> impl Iterator<Item = Value> {
    lines(&format!("score/{name}.jsonl"))
        .into_iter()
        .map(|line| serde_json::from_str(&line).unwrap())
}

/// The hypotheses of a case, and then each set of references.
fn texts(case: &Value) -> Vec<Vec<String>> {
    let number = |key: &str| case[key].as_u64().map(|number| number as usize);
    let items = |name: &Value| {
        let mut lines = lines(&format!("text/{}", name.as_str().unwrap()));
        lines.truncate(
            number("lines").or(case["scores"].as_array().map(Vec::len)).unwrap_or(usize::MAX),
        );
        let items = lines.chunks(number("group").unwrap_or(1)).map(|group| group.join("\n"));
        items
            .skip(number("item").unwrap_or(0))
            .take(number("item").map_or(usize::MAX, |_| 1))
            .collect()
    };
    [&case["hyp"]].into_iter().chain(case["refs"].as_array().unwrap()).map(items).collect()
}

fn measure(metric: Metric, texts: &[Vec<String>]) -> Segments {
    Scorer::new(metric).segments(&texts[0], &texts[1..]).unwrap()
}

fn corpus(settings: &str, texts: &[Vec<String>]) -> Score {
    measure(metric(settings), texts).statistics().score().unwrap()
}

fn signed_metric(case: &Value) -> Metric {
    let signature = case["signature"].as_str().unwrap();
    match signature.split('|').find_map(|setting| setting.strip_prefix("tok:")) {
        Some(tokenizer) if signature.contains("case:lc") => {
            metric(&format!("bleu {tokenizer} exp"))
        }
        Some(tokenizer) => metric(&format!("bleu {tokenizer}")),
        None => metric(case["metric"].as_str().unwrap()),
    }
}

#[track_caller]
fn check(found: f64, wanted: &Value, case: &Value) {
    assert_close(found, wanted.as_f64().unwrap(), (&case["hyp"], &case["refs"]));
}

/// Checks ROUGE, F1 and exact match: a corpus's from 0 to 100, or an item's from 0 to 1.
fn check_summary(case: &Value, texts: &[Vec<String>], scale: f64) {
    for (key, suffix) in [("rouge", ""), ("rouge_stem", " stem")] {
        for (kind, wanted) in case[key].as_object().unwrap() {
            let Score { score, details, .. } = corpus(&format!("{kind}{suffix}"), texts);
            let Details::Overlap { precision, recall } = details else { panic!("{details:?}") };
            let wanted = wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice);
            for (found, wanted) in [score, recall, precision].into_iter().zip(wanted.iter().rev()) {
                check(found / scale, wanted, case);
            }
        }
    }
    for name in ["f1", "exact_match"] {
        check(corpus(name, texts).score / scale, &case[name], case);
    }
}

#[test]
#[ignore = "needs the corpus; `cargo xtask ci readback` runs it"]
fn translations() {
    for case in cases("mt-corpus") {
        let score = measure(signed_metric(&case), &texts(&case)).statistics().score().unwrap();
        check(score.score, &case["score"], &case);
        let (settings, _) = case["signature"].as_str().unwrap().split_once("version").unwrap();
        assert!(score.signature.to_string().starts_with(settings));
        if let Details::Bleu {
            counts,
            totals,
            brevity_penalty,
            hypothesis_length,
            reference_length,
        } = score.details
        {
            let wanted = ["counts", "totals", "sys_len", "ref_len"].map(|key| &case[key]);
            assert_eq!(json!([counts, totals, hypothesis_length, reference_length]), json!(wanted));
            check(brevity_penalty, &case["bp"], &case);
        }
    }
    for case in cases("mt-sentence") {
        let segments = measure(signed_metric(&case), &texts(&case));
        for (index, score) in segments.scores().unwrap().enumerate() {
            check(score.score, &case["scores"][index], &case);
        }
    }
}

#[test]
#[ignore = "needs the corpus; `cargo xtask ci readback` runs it"]
fn summaries() {
    for case in cases("summary-corpus") {
        let texts = texts(&case);
        check_summary(&case, &texts, 1.0);
        check(corpus("scrolls", &texts).score, &case["geometric_mean"], &case);
    }
    cases("summary-items").for_each(|case| check_summary(&case, &texts(&case), 100.0));
}

#[test]
#[ignore = "needs the corpus; `cargo xtask ci readback` runs it"]
fn edge_cases() {
    for case in cases("edge-cases") {
        let texts = [&case["hyp"]].into_iter().chain(case["refs"].as_array().unwrap());
        let texts: Vec<_> = texts.map(|text| vec![text.as_str().unwrap().to_owned()]).collect();
        check_summary(&case, &texts, 100.0);
        for name in ["chrf", "chrf++"] {
            check(corpus(name, &texts).score, &case[name], &case);
        }
        for tokenizer in [BleuTokenizer::V13a, BleuTokenizer::Zh] {
            let (wanted, settings) =
                (&case[format!("bleu_{tokenizer}")], format!("bleu {tokenizer}"));
            let sentence = measure(metric(&settings), &texts).scores().unwrap().next().unwrap();
            check(sentence.score, &wanted["sentence"], &case);
            check(corpus(&settings, &texts).score, &wanted["corpus"], &case);
            assert_eq!(tokenizer.tokenize(&texts[0][0]).join(" "), wanted["tokens"]);
        }
    }
}

#[test]
#[ignore = "needs the corpus; `cargo xtask ci readback` runs it"]
fn stems() {
    let stemmer = nltk_porter::PorterStemmer::new(nltk_porter::Mode::Nltk);
    for line in lines("score/stems.tsv") {
        let (word, stem) = line.split_once('\t').unwrap();
        assert_eq!(stemmer.stem(word), stem);
    }
}
