//! The tests of `mlkit-score`, in one program.

mod corpus;
mod defaults;
mod files;
mod recorded;
mod statistics;

use mlkit_score::{Metric, RougeTokenizer};

/// A metric from its name and settings, with spaces between. ROUGE tokenises as rouge-score does.
fn metric(settings: &str) -> Metric {
    match settings
        .split(' ')
        .collect::<Vec<_>>()
        .split_first()
        .map(|(name, rest)| (name.parse().unwrap(), rest))
        .unwrap()
    {
        (Metric::Bleu(bleu), [tokenizer]) => {
            bleu.tokenizer(Some(tokenizer.parse().unwrap())).into()
        }
        (Metric::Bleu(bleu), [tokenizer, smoothing]) => {
            let bleu = bleu.tokenizer(Some(tokenizer.parse().unwrap())).lowercase(true);
            bleu.smoothing(smoothing.parse().unwrap()).into()
        }
        (Metric::Chrf(chrf), ["lc"]) => chrf.lowercase(true).beta(1).into(),
        (Metric::Rouge(rouge), rest) => {
            rouge.tokenizer(RougeTokenizer::RougeScore).stem(rest == ["stem"]).into()
        }
        (metric, _) => metric,
    }
}

#[track_caller]
fn assert_close(found: f64, wanted: f64, case: impl std::fmt::Debug) {
    assert!((found - wanted).abs() < 1e-9, "{found} is not {wanted} for {case:?}");
}
