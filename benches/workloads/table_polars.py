"""Time CSV -> impute -> scale -> hash -> one pass of logistic SGD, in polars and scikit-learn.

The files are make_table.py's. Prints one JSON line. Seconds and peak memory run from opening the
training file to the fitted model: imports count towards memory but not time, and scoring the test
file counts towards neither.
"""

from __future__ import annotations

import argparse
import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import roc_auc_score

Scorer = Callable[[Path], NDArray[np.float64]]

LABEL = "label"
NUMERIC = [f"I{i}" for i in range(1, 14)]
CATEGORICAL = [f"C{i}" for i in range(1, 27)]
HASH_BUCKETS = 1 << 20


def learner() -> SGDClassifier:
    return SGDClassifier(
        loss="log_loss",
        alpha=1e-6,
        learning_rate="constant",
        eta0=0.005,
        max_iter=1,
        tol=None,
        shuffle=False,
    )


def hashed_matrix(frame: pl.DataFrame, scaled: list[pl.Expr]) -> sparse.csr_array:
    """Build the matrix directly: every row has exactly one entry per input column."""
    rows, dense, width = frame.height, len(NUMERIC), len(NUMERIC) + len(CATEGORICAL)
    buckets = [
        (pl.col(name).hash(i) % HASH_BUCKETS + dense).cast(pl.Int32)
        for i, name in enumerate(CATEGORICAL)
    ]
    values = np.ones((rows, width), np.float32)
    values[:, :dense] = frame.select(scaled).to_numpy()
    indices = np.empty((rows, width), np.int32)
    indices[:, :dense] = np.arange(dense)
    indices[:, dense:] = frame.select(buckets).to_numpy()
    starts = np.arange(0, rows * width + 1, width, dtype=np.int32)
    return sparse.csr_array(
        (values.ravel(), indices.ravel(), starts), shape=(rows, dense + HASH_BUCKETS)
    )


def fit(train: Path) -> Scorer:
    frame = pl.read_csv(train)
    scaled = []
    for name in NUMERIC:
        mean = frame[name].mean()
        deviation = frame[name].fill_null(mean).std()
        scaled.append(((pl.col(name) - mean) / deviation).fill_null(0).cast(pl.Float32))
    model = learner().fit(hashed_matrix(frame, scaled), frame[LABEL].to_numpy())
    return lambda test: model.decision_function(hashed_matrix(pl.read_csv(test), scaled))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    args = parser.parse_args()

    start = time.perf_counter()
    scorer = fit(args.train)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mib = peak >> (20 if sys.platform == "darwin" else 10)

    labels = pl.read_csv(args.test, columns=[LABEL])[LABEL]
    auc = roc_auc_score(labels, scorer(args.test))
    print(json.dumps({"seconds": seconds, "peak_mib": peak_mib, "quality": auc}))


if __name__ == "__main__":
    main()
