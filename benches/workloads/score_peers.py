"""Time one peer on one thread: `score_peers.py PEER METRIC HYPOTHESES REFERENCES [--once]`.

The files are JSON Lines. It prints the seconds for the corpus in one call, and for a call a
segment. With `--once` it only scores the corpus, as a command would.
"""

from __future__ import annotations

import json
import os
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

Scorer = Callable[[list[str], list[str]], object]


def scorer(peer: str, metric: str) -> Scorer:
    """Import only the peer that is asked for, so that a whole process is timed fairly."""
    if peer == "sacreBLEU":
        from sacrebleu import BLEU, CHRF

        # A new metric each time, since its tokeniser remembers the lines that it has seen.
        order = 2 * metric.endswith("++")
        make = BLEU if metric == "bleu" else lambda: CHRF(word_order=order)
        return lambda given, wanted: make().corpus_score(given, [wanted])
    if peer == "bleuscore":
        import bleuscore

        return lambda given, wanted: bleuscore.compute([[text] for text in wanted], given)
    if peer == "fastchrf":
        from fastchrf import pairwise_chrf

        return lambda given, wanted: pairwise_chrf([[t] for t in given], [[t] for t in wanted])
    if peer == "rouge-rust":
        from fast_rouge import score, score_batch_flat

        return lambda given, wanted: (
            score_batch_flat(wanted, given) if len(given) > 1 else score(wanted[0], given[0])
        )
    from rouge_score.rouge_scorer import RougeScorer

    rouge = RougeScorer([metric])
    return lambda given, wanted: list(map(rouge.score, wanted, given))


def main() -> None:
    os.environ["RAYON_NUM_THREADS"] = "1"
    score = scorer(*sys.argv[1:3])
    given, wanted = (
        [json.loads(line) for line in Path(path).read_text().splitlines()] for path in sys.argv[3:5]
    )
    if "--once" in sys.argv:
        score(given, wanted)
        return
    jobs = {
        "corpus": lambda: score(given, wanted),
        "sentence": lambda: [score([a], [b]) for a, b in zip(given, wanted, strict=True)],
    }
    print(json.dumps({way: min(timeit.repeat(f, number=1, repeat=3)) for way, f in jobs.items()}))


if __name__ == "__main__":
    main()
