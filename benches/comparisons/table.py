"""From a CSV file of clicks to a fitted model: `mlkit train` beside polars with scikit-learn."""

from __future__ import annotations

import json

from harness import Outcome, compare, generated, workload
from training import mlkit_train

TRAIN = generated("table.csv", "make_table.py", "--rows", "1000000")
TEST = generated("table.test.csv", "make_table.py", "--rows", "200000", "--seed", "1")


def mlkit(*options: str) -> Outcome:
    return mlkit_train(TRAIN, TEST, "label", "auc", *options)


def polars() -> Outcome:
    return Outcome(**json.loads(workload("table_polars.py", TRAIN, TEST).stdout))


compare(
    "table: 1,000,000 rows of 13 numbers and 26 categories (Python's imports are not timed)",
    "test AUC",
    peers={"polars + scikit-learn, one pass": polars},
    ours={"mlkit train --passes 1": lambda: mlkit("--passes", "1"), "mlkit train": mlkit},
)
