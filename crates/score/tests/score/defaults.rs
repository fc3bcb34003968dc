//! The defaults are right for every script, also where people have reported other tools wrong.

use mlkit_score::{Bleu, BleuTokenizer, Error, Metric, Score, Scorer};
use rstest::rstest;

use crate::{assert_close, metric};

fn sentence(name: &str, hypothesis: &str, reference: &str) -> Result<Score, Error> {
    Scorer::new(name.parse::<Metric>()?).sentence(hypothesis, &[reference])
}

#[rstest]
#[case::russian("Кот спит", "кот спит.", 100.0)]
#[case::only_the_digit_is_shared("кот спит 5 часов", "пёс лает 5 минут", 25.0)]
#[case::accents_stay_in_words("schön", "schon", 0.0)]
#[case::composed_or_not("café", "cafe\u{301}", 100.0)]
#[case::final_sigma("ΟΔΟΣ", "οδος", 100.0)]
#[case::dotted_capital("İzmir", "izmir", 100.0)]
#[case::vowel_signs_stay_in_words("किताब", "कातिब", 0.0)]
#[case::chinese_by_character("猫在睡觉", "狗在睡觉。", 75.0)]
#[case::latin_beside_japanese("新しいPC用", "PC", 100.0 / 3.0)]
#[case::thai_by_letter("แมวกิน", "แมว", 75.0)]
#[case::korean_by_word("고양이 잔다", "고양이 논다", 50.0)]
#[case::soft_hyphen("Donau\u{ad}schiff", "Donauschiff", 100.0)]
#[case::emoji_are_no_words("ok ❤\u{fe0f}", "ok", 100.0)]
fn rouge_sees_every_script(#[case] hypothesis: &str, #[case] reference: &str, #[case] wanted: f64) {
    assert_close(sentence("rouge1", hypothesis, reference).unwrap().score, wanted, hypothesis);
}

#[test]
fn rouge_scores_tokeniser_counts_the_letters_that_it_loses() {
    let score = Scorer::new(metric("rouge1")).sentence("кот спит", &["кот спит"]).unwrap();
    assert_eq!((score.score, score.lost_letters), (0.0, 14));
    assert_eq!(sentence("scrolls", "naïve", "naive").unwrap().lost_letters, 1);
}

#[rstest]
#[case::with_a_newline("we sail at\nfirst light", "first light\nwe sail at", 100.0)]
#[case::without("we sail at first light", "first light we sail at", 60.0)]
fn rouge_lsum_splits_at_newlines(
    #[case] hypothesis: &str,
    #[case] reference: &str,
    #[case] wanted: f64,
) {
    assert_close(sentence("rougeLsum", hypothesis, reference).unwrap().score, wanted, hypothesis);
}

#[rstest]
#[case("bleu", "case:mixed|eff:yes|tok:13a|smooth:exp")]
#[case("chrf++", "case:mixed|eff:yes|nc:6|nw:2|space:no|beta:2")]
#[case("rougeLsum", "case:lc|tok:unicode|stem:no|split:newline")]
#[case("scrolls", "case:lc|tok:rouge-score|stem:no")]
#[case("f1", "case:lc|norm:squad")]
fn a_score_carries_its_settings(#[case] name: &str, #[case] settings: &str) {
    let signature = sentence(name, "a", "b").unwrap().signature.to_string();
    assert_eq!(signature, format!("nrefs:1|{settings}|mlkit:{}", env!("CARGO_PKG_VERSION")));
}

#[rstest]
#[case::chinese("渡轮中午从 Oslo 出发。", Some(BleuTokenizer::Zh))]
#[case::japanese("フェリーは正午に出発します。", Some(BleuTokenizer::Char))]
#[case::a_quoted_name("The ferry to 上海 leaves at noon.", None)]
#[case::korean("배는 정오에 떠난다.", None)]
fn bleu_names_the_tokeniser_to_choose(#[case] text: &str, #[case] advice: Option<BleuTokenizer>) {
    match sentence("bleu", text, text) {
        Err(Error::ChooseTokenizer { choose, .. }) => assert_eq!(Some(choose), advice),
        result => assert_eq!((result.unwrap().score, advice), (100.0, None)),
    }
    let chosen = Scorer::new(Bleu::default().tokenizer(BleuTokenizer::V13a));
    assert_eq!(chosen.sentence(text, &[text]).unwrap().score, 100.0);
}

#[test]
fn transposed_or_missing_references_are_errors() {
    let scorer = Scorer::new(Bleu::default());
    let transposed = scorer.corpus(&["a b c d", "x y z w"], &[["a b c d"], ["e f g h"]]);
    assert!(matches!(transposed, Err(Error::UnequalLengths { hypotheses: 2, references: 1, .. })));
    assert!(matches!(scorer.sentence("a", &[]), Err(Error::NoReference { .. })));
    assert!(matches!(scorer.corpus(&[""; 0], &[[""; 0]]), Err(Error::Empty)));
}

#[test]
fn rouge_lsum_refuses_a_table_that_would_not_fit() {
    let long = "word ".repeat(70_000) + "\nend";
    assert!(matches!(sentence("rougeLsum", &long, &long), Err(Error::TooLong { .. })));
}
