"""Tune the `fasttext` command on a part of its training file, and write its accuracy as JSON.

A fixed search, unlike `-autotune-duration`, gives the same result on a busy machine. Each setting
in turn tries its other values, and keeps the best. The text is in lower case, with punctuation set
apart, as fastText's tutorial advises.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CHOICES = [
    ["-minn 0 -maxn 0", "-minn 2 -maxn 4", "-minn 3 -maxn 6"],
    ["-wordNgrams 2", "-wordNgrams 1", "-wordNgrams 3"],
    ["-epoch 25", "-epoch 8", "-epoch 60"],
    ["-lr 1.0", "-lr 0.3", "-lr 2.0"],
    ["-loss softmax", "-loss ova"],
    ["-dim 32", "-dim 100"],
]


def prepared(path: Path) -> list[str]:
    rows = (line.partition(" ") for line in path.read_text().split("\n") if line)
    apart = re.compile(r"""([.!?,'/()":;])""")
    return [f"{label} " + apart.sub(r" \1 ", text.lower()) + "\n" for label, _, text in rows]


def measure(settings: list[str], train: list[str], test: list[str]) -> tuple[float, float]:
    """The accuracy, and the seconds that training took."""
    with TemporaryDirectory() as scratch:
        Path(scratch, "train").write_text("".join(train))
        command = "fasttext supervised -input train -output model -thread 1 -bucket 500000"
        start = time.perf_counter()
        words = " ".join([command, *settings]).split()
        # Too high a rate ends in NaN.
        if subprocess.run(words, cwd=scratch, capture_output=True, check=False).returncode:
            return 0.0, 0.0
        seconds = time.perf_counter() - start
        predict = ["fasttext", "predict", "model.bin", "-"]
        labels = subprocess.check_output(predict, cwd=scratch, input="".join(test), text=True)
    pairs = zip(labels.split(), test, strict=True)
    return sum(label == line.split()[0] for label, line in pairs) / len(test), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("out", "train", "test"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    train = prepared(args.train)
    held = len(train) * 15 // 100
    tried: dict[tuple[str, ...], float] = {}
    best = tuple(choices[0] for choices in CHOICES)
    for position, choices in enumerate(CHOICES):
        for choice in choices:
            settings = (*best[:position], choice, *best[position + 1 :])
            if settings not in tried:
                tried[settings] = measure(list(settings), train[held:], train[:held])[0]
                print(*settings, tried[settings], file=sys.stderr)
        best = max(tried, key=tried.__getitem__)
    accuracy, seconds = measure(list(best), train, prepared(args.test))
    found = {"settings": " ".join(best), "accuracy": accuracy, "seconds": seconds}
    args.out.write_text(json.dumps(found))


if __name__ == "__main__":
    main()
