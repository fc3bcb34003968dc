"""A table's text and label as a fastText file, shuffled, since fastText reads lines in order."""

from __future__ import annotations

import argparse
import csv
import gzip
import random
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("table", type=Path)
parser.add_argument("label")
parser.add_argument("text")
args = parser.parse_args()

opener = gzip.open if args.table.suffix == ".gz" else open
with opener(args.table, "rt", newline="") as file:
    rows = [(row[args.label], " ".join(row[args.text].split())) for row in csv.DictReader(file)]
random.Random(0).shuffle(rows)
args.out.write_text("".join(f"__label__{label} {text}\n" for label, text in rows))
