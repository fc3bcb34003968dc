"""The corpus's real tables: `mlkit train` with no settings, beside scikit-learn's best model."""

from __future__ import annotations

import json
import os
from functools import partial
from pathlib import Path

from harness import Outcome, compare, workload
from training import mlkit_train

TABLES = Path(os.environ.get("MLKIT_CORPUS", "../../shared"), "tables")


def sklearn(*args: str | Path) -> Outcome:
    return Outcome(**json.loads(workload("table_sklearn.py", *args).stdout))


for table in json.loads((TABLES / "baselines.json").read_text())["datasets"]:
    job = (TABLES / table["train"], TABLES / table["test"], table["label"], table["metric"])
    peer = "scikit-learn, tf-idf" if table["text_columns"] else "scikit-learn, boosting"
    compare(
        f"accuracy: {table['name']} (scikit-learn's fit alone is timed, on one thread)",
        f"test {table['metric']}",
        peers={peer: partial(sklearn, *job, *table["text_columns"])},
        ours={"mlkit train": partial(mlkit_train, *job)},
    )
