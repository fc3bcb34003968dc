"""Train or predict with fasttext-new, the fastest port of fastText found, on all cores.

`train FILE MODEL [-SETTING VALUE]...` saves MODEL. `predict MODEL FILE OUT` writes each line's
label and probability, and prints the seconds that it took but for reading and writing text.
"""

import json
import os
import sys
import time
from itertools import islice
from pathlib import Path

import fasttext_new

BATCH = 50_000


def train(lines: str, model: str, *words: str) -> None:
    pairs = zip(words[::2], words[1::2], strict=True)
    settings = {name[1:]: value if value.isalpha() else json.loads(value) for name, value in pairs}
    trained = fasttext_new.train_supervised(lines, thread=os.cpu_count(), verbose=0, **settings)
    trained.save_model(model)


def predict(path: str, lines: str, out: str) -> None:
    start = time.perf_counter()
    model = fasttext_new.load_model(path)
    seconds = time.perf_counter() - start
    with Path(lines).open() as texts, Path(out).open("w") as file:
        while batch := [text.rstrip("\n") for text in islice(texts, BATCH)]:
            start = time.perf_counter()
            labels, probabilities = model.predict_batch(batch)
            seconds += time.perf_counter() - start
            rows = zip(labels, probabilities, strict=True)
            file.writelines(f"{label[0]} {probability[0]}\n" for label, probability in rows)
    print(seconds)


if sys.argv[1] == "train":
    train(*sys.argv[2:])
else:
    predict(*sys.argv[2:])
