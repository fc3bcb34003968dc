"""Samples and batches in Python, beside webdataset and fairseq. This needs `python3.8`."""

from __future__ import annotations

import json
import os
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from comparisons.batches import fairseq
from comparisons.shards import NAMES
from harness import Outcome, compare, generated, workload


def timed(*args: str | Path) -> Outcome:
    done = workload("python_feed.py", *args)
    report = json.loads(done.stdout)
    return Outcome(report["seconds"], done.peak_mib, report["total"])


def samples(title: str, folder: Path, how: str) -> None:
    compare(
        f"Python, {title}, {how} (webdataset runs once; imports are not timed)",
        "text MB",
        peers={"webdataset": cache(partial(timed, "webdataset", folder / NAMES, how))},
        ours={"mlkit.Shards": partial(timed, "mlkit", folder / NAMES, how)},
    )


def main(scratch: Path) -> None:
    small = generated("small", "make_shards.py", "small")
    samples("200,000 small samples", small, "plain")
    samples("200,000 small samples", small, "shuffled")
    samples("200,000 small samples", generated("text", "make_text_shards.py"), "decoded")
    samples("8,000 samples of 100 KB", generated("large", "make_shards.py", "large"), "plain")
    batches = partial(timed, "batches", scratch / "pairs")
    compare(
        "Python, 1,000,000 pairs into batches (fairseq runs once; imports are not timed)",
        "padding %",
        peers={"fairseq": partial(fairseq, scratch / "pairs")},
        ours={
            "mlkit.TokenBatches": partial(batches, str(os.cpu_count())),
            "mlkit.TokenBatches, one thread": partial(batches, "0"),
        },
    )
    print(f"\nSmall calls\n{workload('python_feed_calls.py', scratch).stdout}", end="")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
