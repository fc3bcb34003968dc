"""`mlkit train` as a job of a comparison."""

from __future__ import annotations

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import MLKIT, Outcome, run


def mlkit_train(train: Path, test: Path, label: str, metric: str, *options: str) -> Outcome:
    """Time the whole command, and measure its model on `test`."""
    with TemporaryDirectory() as scratch:
        model = Path(scratch, "model.mlkit")
        trained = run(MLKIT, "train", train, "--label", label, *options, "--out", model)
        report = json.loads(run(MLKIT, "eval", model, test, "--json").stdout)
    return Outcome(trained.seconds, trained.peak_mib, report[metric])
