"""Online learning: `mlkit vw` beside Vowpal Wabbit, with the same flags on the same files.

Names of workloads as arguments run only those.
"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import CACHE, MLKIT, Outcome, compare, generated, run

VW = (sys.executable, "-m", "vowpalwabbit")
OURS = (str(MLKIT), "vw")
LOGISTIC = "--loss_function logistic"
CLICKS = f"{LOGISTIC} -b 24"


@dataclass(frozen=True)
class Workload:
    """Data, and the flags that are timed on it. A word such as `@model` is a scratch file."""

    kind: str
    rows: int
    flags: str
    setup: str | None = None


WORKLOADS = {
    "clicks": Workload("clicks", 2_000_000, CLICKS),
    "crosses": Workload("clicks", 2_000_000, f"{CLICKS} -q ua"),
    "documents": Workload("documents", 500_000, f"{LOGISTIC} -b 22"),
    "classes": Workload("classes", 300_000, "--oaa 100 -b 24"),
    "scoring": Workload(
        "clicks", 2_000_000, f"{LOGISTIC} -t -i @model -p @predictions", f"{CLICKS} -f @model"
    ),
    "passes": Workload(
        "clicks", 2_000_000, f"{CLICKS} --cache_file @cache -k --passes 3 --holdout_off"
    ),
    "cached": Workload(
        "clicks", 2_000_000, f"{CLICKS} --cache_file @cache", f"{CLICKS} --cache_file @cache"
    ),
    "dense": Workload("dense", 3_000_000, ""),
    "cubic": Workload("triples", 400_000, f"{LOGISTIC} -b 26 --cubic abc"),
    "tiny": Workload("clicks", 100, f"{LOGISTIC} -f @model -p @predictions"),
}


def learn(command: tuple[str, ...], data: Path, folder: Path, flags: str) -> Outcome:
    folder.mkdir(exist_ok=True)
    words = [folder / word[1:] if word.startswith("@") else word for word in flags.split()]
    process = run(*command, "-d", data, *words)
    loss = re.findall(r"^average loss = (\S+)", process.stderr, re.MULTILINE)[-1]
    return Outcome(process.seconds, process.peak_mib, float(loss))


def time_both(name: str, workload: Workload) -> None:
    data = generated(f"{workload.kind}.vw", "make_vw.py", workload.kind, str(workload.rows))
    with TemporaryDirectory(dir=CACHE) as scratch:
        theirs = partial(learn, VW, data, Path(scratch, "vw"))
        ours = partial(learn, OURS, data, Path(scratch, "mlkit"))
        if workload.setup:
            theirs(workload.setup)
            ours(workload.setup)
        compare(
            f"{name}: {workload.rows:,} rows of {workload.kind}; {workload.flags or 'no flags'}",
            "average loss",
            peers={"Vowpal Wabbit 9.11.9": partial(theirs, workload.flags)},
            ours={"mlkit vw": partial(ours, workload.flags)},
        )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or WORKLOADS:
        time_both(chosen, WORKLOADS[chosen])
