"""Time small calls of mlkit beside those of webdataset and transformers.

Usage: python python_feed_calls.py FOLDER
"""

from __future__ import annotations

import random
import sys
import timeit
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import mlkit
import numpy as np
import webdataset
from tokenizers import Tokenizer, models
from transformers import DataCollatorForSeq2Seq, PreTrainedTokenizerFast

folder, rng, files = Path(sys.argv[1]), random.Random(0), count()


def report(job: str, peer: str, theirs: Callable[[], object], ours: Callable[[], object]) -> None:
    timers = [timeit.Timer(call) for call in (theirs, ours)]
    calls = [max(timer.autorange()[0] // 4, 1) for timer in timers]
    slow, fast = (min(it.repeat(5, n)) / n * 1e6 for it, n in zip(timers, calls, strict=True))
    print(f"{job:44} {fast:10.1f} µs {slow / fast:7.1f}x   ({peer} {slow:.1f})")


def ids() -> list[int]:
    return [rng.randrange(1, 32000) for _ in range(rng.randrange(5, 60))]


def write(writer: Any, samples: int) -> str:
    with writer(path := str(folder / f"{next(files)}.tar")) as shard:
        for key in range(samples):
            shard.write({"__key__": str(key), "txt": "word " * 60, "json": {"id": key}})
    return path


def read(shards: Any, path: str) -> list[Any]:
    return list(shards(path))


def first(shards: Any, path: str) -> Any:
    return next(iter(shards(path)))


words = Tokenizer(models.WordLevel({"<pad>": 0}, "<pad>"))
tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>")
theirs = DataCollatorForSeq2Seq(tokenizer, return_tensors="np")
ours = mlkit.Seq2SeqCollator(0, 0, return_tensors="np")
for rows in (1, 8, 256):
    pairs = [{"input_ids": ids(), "labels": ids()} for _ in range(rows)]
    assert all(np.array_equal(array, ours(pairs)[name]) for name, array in theirs(pairs).items())
    report(f"collate {rows} pairs", "transformers", partial(theirs, pairs), partial(ours, pairs))

peer, ten = partial(webdataset.WebDataset, shardshuffle=False), write(mlkit.ShardWriter, 10)
for job, call, path in [
    ("open and read a shard of 10 samples", read, ten),
    ("the first sample of 10,000", first, write(mlkit.ShardWriter, 10_000)),
]:
    report(job, "webdataset", partial(call, peer, path), partial(call, mlkit.Shards, path))
writers = (partial(write, it, 5000) for it in (webdataset.TarWriter, mlkit.ShardWriter))
report("write 5,000 samples", "webdataset", *writers)
