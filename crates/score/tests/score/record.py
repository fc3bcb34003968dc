"""Record what sacreBLEU, rouge-score and SQuAD's definitions give for awkward texts of our own.

With `--check`, fail if the recording would change.
"""

from __future__ import annotations

import json
import logging
import random
import re
import string
import sys
from collections import Counter
from pathlib import Path

from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import BLEU, CHRF

RECORDING = Path(__file__).with_name("recorded.jsonl")
WORDS = [
    *("the", "The", "a", "an", "ferry", "ferries", "sailing", "sailed", "dying", "skies", "news"),
    *("generously", "internationalization", "internationalisation", "it's", "(hi)", "a_b", "x"),
    *("1", "20", "3.5", ".", ".", ",", "-", "...", "!", "$", "&amp;", "&amp;lt;", "<skipped>"),
    *("Кот", "ΟΔΟΣ", "İ", "\u212a", "é", "e\u0301", "猫", "。", "—", "€", "٣", "«", "𠀀", "\0"),
]
GAPS = [" "] * 8 + [""] * 5 + ["\n", "\n", "\t", "\xa0", "\x1c", "\u3000"]
KINDS = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


def texts(seed: int) -> list[str]:
    """A hypothesis and its references, which are edits of one text."""
    rng = random.Random(seed)
    words, length = rng.sample(WORDS, 12), rng.choice([0, 2, 5, 12, 12, 30] * 3 + [250])
    gaps = GAPS if length < 100 else [" "] * 150 + ["\n"]
    base = [rng.choice(words) + rng.choice(gaps) for _ in range(length)]
    return [
        "".join(part if rng.random() < 0.7 else rng.choice(["", *words]) for part in base)
        for _ in range(rng.choice([2, 2, 3, 4]))
    ]


def answer(text: str) -> list[str]:
    kept = "".join(letter for letter in text.lower() if letter not in string.punctuation)
    return re.sub(r"\b(?:a|an|the)\b", " ", kept).split()


def f1(given: list[str], wanted: list[str]) -> float:
    shared = (Counter(given) & Counter(wanted)).total()
    return shared and 200 * shared / (len(given) + len(wanted))


def scores(hypothesis: str, references: list[str]) -> dict[str, float]:
    metrics = {
        **{
            f"bleu {name}": BLEU(tokenize=name, effective_order=True)
            for name in ["13a", "intl", "zh", "char", "none"]
        },
        **{
            f"bleu 13a {name}": BLEU(smooth_method=name, lowercase=True, effective_order=True)
            for name in ["floor", "add-k", "none"]
        },
        "chrf": CHRF(),
        "chrf++": CHRF(word_order=2),
        "chrf++ lc": CHRF(word_order=2, lowercase=True, beta=1),
    }
    found = {name: m.sentence_score(hypothesis, references).score for name, m in metrics.items()}
    for suffix in ["", " stem"]:
        rouge = RougeScorer(KINDS, use_stemmer=bool(suffix)).score_multi(references, hypothesis)
        found |= {kind + suffix: 100 * rouge[kind].fmeasure for kind in KINDS}
    found["f1"] = max(f1(answer(hypothesis), answer(text)) for text in references)
    found["exact_match"] = 100 * any(answer(hypothesis) == answer(text) for text in references)
    return {name: round(score, 10) for name, score in found.items()}


def main() -> None:
    logging.disable()
    cases = [texts(seed) for seed in range(120)]
    lines = "".join(json.dumps([case, scores(case[0], case[1:])]) + "\n" for case in cases)
    if "--check" not in sys.argv:
        RECORDING.write_text(lines)
    elif RECORDING.read_text() != lines:
        sys.exit(f"{RECORDING} is not what the peers give now")


if __name__ == "__main__":
    main()
