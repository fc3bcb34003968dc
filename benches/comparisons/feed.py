"""A million English and German pairs from shards into batches, beside tokenising them alone."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

from harness import MLKIT, Outcome, compare, generated, run
from readback import TEXT, timer

MODELS = ["google-t5/t5-small", "FacebookAI/xlm-roberta-base", "facebook/bart-large-cnn"]


def timed(*args: str | Path) -> Outcome:
    done = run(timer("feed"), *args)
    report = json.loads(done.stdout)
    return Outcome(report["seconds"], done.peak_mib, 100 * report["padding"])


def main() -> None:
    folder = generated("parallel", "make_parallel.py", str(TEXT.resolve()), "1000000")
    shards, texts = folder / "shards.txt", [folder / "text.en", folder / "text.de"]
    if not shards.exists():
        pattern = folder / "%02d.tar"
        run(MLKIT, "shards", "write", folder / "pairs.jsonl", "--out", pattern, "--list", shards)
    for model in MODELS:
        name = model.split("/")[1]
        tokenizer = generated(f"{name}.json", "fetch_tokenizer.py", model)
        compare(
            f"feed, {name}: {__doc__}",
            "padding %",
            peers={"tokenizers, lines in memory": partial(timed, "alone", tokenizer, *texts)},
            ours={
                "mlkit, text files into ids": partial(timed, "files", tokenizer, *texts),
                "mlkit, shards into batches": partial(timed, "shards", tokenizer, shards),
            },
        )
    tenfold = timed("shards", tokenizer, *[shards] * 10)
    print(f"Ten times the shards: {tenfold.seconds:.2f} s, peak {tenfold.peak_mib:.0f} MiB")


if __name__ == "__main__":
    main()
