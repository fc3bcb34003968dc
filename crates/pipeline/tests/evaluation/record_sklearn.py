"""Record scikit-learn's metrics on seeded inputs, for the Rust tests beside this file.

With --check, write nothing, and fail unless scikit-learn still gives the recorded values.
"""

from __future__ import annotations

import argparse
import json
import math
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Case = dict[str, Any]

RECORDING = Path(__file__).with_name("sklearn.jsonl")
ROWS = 40
CLASSES = 4


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def case(name: str, inputs: list[NDArray[Any]], expected: dict[str, Any]) -> Case:
    labels, predictions, weights = (array.tolist() for array in inputs)
    return {
        "name": name,
        "labels": labels,
        "predictions": predictions,
        "weights": weights,
        "expected": expected,
    }


def binary(name: str, labels: Ints, scores: Floats, weights: Floats) -> Case:
    guesses = (scores > 0.5).astype(np.int64)
    ranked = {"y_true": labels, "y_score": scores, "sample_weight": weights}
    guessed = {"y_true": labels, "y_pred": guesses, "sample_weight": weights}
    tn, fp, fn, tp = metrics.confusion_matrix(**guessed, labels=[0, 1]).ravel().tolist()
    log_loss = None
    if scores.min() >= 0 and scores.max() <= 1:
        log_loss = metrics.log_loss(labels, scores, sample_weight=weights, labels=[0, 1])
    expected = {
        "rows": len(labels),
        "auc": defined(metrics.roc_auc_score(**ranked)),
        # With no positive row, scikit-learn warns and says 0.
        "pr_auc": metrics.average_precision_score(**ranked) if labels.any() else None,
        "accuracy": metrics.accuracy_score(**guessed),
        "log_loss": log_loss,
        "precision": defined(metrics.precision_score(**guessed, zero_division=np.nan)),
        "recall": defined(metrics.recall_score(**guessed, zero_division=np.nan)),
        "f1": defined(metrics.f1_score(**guessed, zero_division=np.nan)),
        "confusion": {
            "true_positives": tp,
            "false_positives": fp,
            "false_negatives": fn,
            "true_negatives": tn,
        },
    }
    return case(f"binary/{name}", [labels, scores, weights], expected)


def multiclass(name: str, labels: Ints, scores: Floats, weights: Floats) -> Case:
    # A class that the model never saw has a column of zeros, which no top k reaches.
    padded = np.pad(scores, [(0, 0), (0, max(0, labels.max() + 1 - CLASSES))])
    every = np.arange(padded.shape[1])
    known = {"sample_weight": weights, "labels": every}
    guessed = {"y_true": labels, "y_pred": scores.argmax(axis=1), "sample_weight": weights}
    matrix = metrics.confusion_matrix(**guessed, labels=every)
    present = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    by_class = metrics.precision_recall_fscore_support(
        **guessed, labels=present, zero_division=np.nan
    )
    columns = ["class", "precision", "recall", "f1", "support"]
    expected = {
        "rows": len(labels),
        "accuracy": metrics.accuracy_score(**guessed),
        "macro_accuracy": metrics.balanced_accuracy_score(**guessed),
        "macro_f1": metrics.f1_score(**guessed, average="macro", zero_division=np.nan),
        "log_loss": metrics.log_loss(labels, padded, **known),
        "top_k": [
            metrics.top_k_accuracy_score(labels, padded, k=k, **known)
            for k in range(1, CLASSES + 1)
        ],
        "classes": [
            dict(zip(columns, map(defined, row), strict=True))
            for row in zip(present, *by_class, strict=True)
        ],
        "confusion": [
            {"truth": truth, "predicted": predicted, "weight": float(matrix[truth, predicted])}
            for truth, predicted in np.argwhere(matrix).tolist()
        ],
    }
    return case(f"multiclass/{name}", [labels, scores, weights], expected)


def regression(name: str, labels: Floats, guesses: Floats, weights: Floats) -> Case:
    guessed = {"y_true": labels, "y_pred": guesses, "sample_weight": weights}
    expected = {
        "rows": len(labels),
        "r2": defined(metrics.r2_score(**guessed, force_finite=False)),
        "rmse": metrics.root_mean_squared_error(**guessed),
        "mae": metrics.mean_absolute_error(**guessed),
    }
    return case(f"regression/{name}", [labels, guesses, weights], expected)


def record() -> list[Case]:
    rng = np.random.default_rng(0)
    ones = np.ones(ROWS)
    weights = rng.choice([0, 0.25, 1, 3.5], ROWS)

    chance = rng.random(ROWS).round(3)
    clicked = (rng.random(ROWS) < chance).astype(np.int64)

    def shares(parts: int) -> Floats:
        """Rows of positive probabilities that a 32-bit float holds exactly."""
        counts = rng.multinomial(parts - CLASSES, rng.dirichlet(np.ones(CLASSES), ROWS))
        return (counts + 1) / parts

    fine, coarse = shares(256), shares(8)
    kinds = np.array([rng.choice(CLASSES, p=row) for row in fine])

    amounts = rng.normal(5, 2, ROWS).round(2)
    guesses = (amounts + rng.normal(0, 1, ROWS)).round(2)

    return [
        binary("plain", clicked, chance, ones),
        binary("ties", clicked, chance.round(1), ones),
        binary("weights", clicked, chance.round(1), weights),
        binary("certain_and_wrong", clicked, chance.round(), ones),
        binary("constant_score", clicked, ones / 2, ones),
        binary("only_positives", np.ones_like(clicked), chance, ones),
        binary("only_negatives", np.zeros_like(clicked), chance, ones),
        binary("no_positive_in_sight", np.zeros_like(clicked), chance / 2, ones),
        binary("margins", clicked, (6 * chance - 3).round(), weights),
        multiclass("plain", kinds, fine, ones),
        multiclass("ties", kinds, coarse, ones),
        multiclass("weights", kinds, coarse, weights),
        multiclass("one_class", np.ones_like(kinds), fine, ones),
        multiclass("unseen_classes", np.concatenate([[4, 5, 4], kinds[3:]]), fine, ones),
        regression("plain", amounts, guesses, ones),
        regression("weights", amounts, guesses, weights),
        regression("far_from_zero", amounts + 1e9, guesses + 1e9, weights),
        regression("worse_than_the_mean", amounts, -guesses, ones),
        regression("constant_labels", 5 * ones, guesses, weights),
        regression("one_row", amounts[:1], guesses[:1], ones[:1]),
    ]


def agree(recorded: object, fresh: object) -> bool:
    """Equal, but for the last digits, which depend on the processor."""
    if isinstance(recorded, dict) and isinstance(fresh, dict):
        return agree([*map(list, recorded.items())], [*map(list, fresh.items())])
    if isinstance(recorded, list) and isinstance(fresh, list):
        return len(recorded) == len(fresh) and all(map(agree, recorded, fresh))
    if isinstance(recorded, float) and isinstance(fresh, float):
        return math.isclose(recorded, fresh, rel_tol=1e-12)
    return recorded == fresh


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    with warnings.catch_warnings(action="ignore"):  # Undefined metrics are recorded on purpose.
        cases = record()
    if not check:
        lines = (json.dumps(case, separators=(",", ":"), allow_nan=False) for case in cases)
        RECORDING.write_text("".join(f"{line}\n" for line in lines))
        return
    recorded = map(json.loads, RECORDING.read_text().splitlines())
    differing = [
        new["name"] for old, new in zip(recorded, cases, strict=True) if not agree(old, new)
    ]
    if differing:
        sys.exit(f"{RECORDING}: scikit-learn now differs on {', '.join(differing)}")


if __name__ == "__main__":
    main()
