"""Time one pass of a loader from Python, and print the time and a total as JSON.

Usage: python python_feed.py {mlkit,webdataset} PATTERN {plain,shuffled,decoded}
       python python_feed.py batches PREFIX THREADS
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from typing import Any


def samples(library: str, pattern: str, how: str) -> Callable[[], float]:
    data: Any
    if library == "mlkit":
        import mlkit

        data = mlkit.Shards(pattern, seed=0 if how == "shuffled" else None)
    else:
        import webdataset

        data = webdataset.WebDataset(pattern, shardshuffle=False)
        data = data.shuffle(1000) if how == "shuffled" else data
    if how == "decoded":
        return lambda: sum(len(text) for text, _ in data.decode().to_tuple("txt", "json")) / 1e6
    return lambda: sum(len(sample["txt"]) for sample in data) / 1e6


def batches(prefix: str, threads: str) -> Callable[[], float]:
    import mlkit

    def padding() -> float:
        data = mlkit.TokenBatches(
            f"{prefix}.src",
            f"{prefix}.tgt",
            collator=mlkit.PairCollator(source_tag=32000, target_tag=32001),
            max_tokens=4096,
            multiple=8,
            seed=0,
            threads=int(threads),
        )
        tokens = cells = 0
        for batch in data:
            tokens += batch["ntokens"] + int(batch["net_input"]["src_lengths"].sum())
            cells += batch["target"].size + batch["net_input"]["src_tokens"].size
        return 100 * (1 - tokens / cells)

    return padding


job = batches(*sys.argv[2:]) if sys.argv[1] == "batches" else samples(*sys.argv[1:])
start, total = time.perf_counter(), job()
print(json.dumps({"seconds": time.perf_counter() - start, "total": total}))
