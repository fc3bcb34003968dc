"""An epoch beside fairseq, and arrays beside those of transformers. This needs `python3.8`."""

from __future__ import annotations

import json
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import CACHE, MLKIT, WORKLOADS, Outcome, compare, run

# fairseq 0.12.2 installs only with an old Python and its old pip, so it has its own environment.
PACKAGES = [
    "fairseq==0.12.2",
    "torch==1.12.1",
    "torchaudio==0.12.1",
    "numpy==1.23.5",
    "transformers==4.46.3",
]
MODELS = ["google-t5/t5-small", "facebook/bart-large-cnn"]
STAGES = {"ordered_indices", "batch_by_size", "fetch", "collate", "eos_transform"}
FLAGS = "--max-tokens 4096 --multiple 8 --source-tag 32000 --target-tag 32001 --seed 0 --json"


def old_python() -> Path:
    folder = CACHE / "fairseq-0.12.2"
    python, installed = folder / "bin" / "python", folder / "installed"
    if not installed.exists():
        run("python3.8", "-m", "venv", "--clear", folder)
        run(python, "-m", "pip", "install", "--quiet", *PACKAGES)
        installed.touch()
    return python


@cache
def fairseq(prefix: Path) -> Outcome:
    done = run(old_python(), WORKLOADS / "fairseq_batches.py", "--save", prefix)
    *stages, totals = map(json.loads, done.stdout.splitlines())
    # It works on one thread, so its CPU time is its wall time on an idle machine.
    seconds = sum(min(s["cpu_s"], s["wall_s"]) for s in stages if s["stage"] in STAGES)
    return Outcome(seconds, done.peak_mib, 100 * totals["padding"])


def ours(prefix: Path, *flags: str) -> Outcome:
    sides = ["--source", f"{prefix}.src", "--target", f"{prefix}.tgt"]
    done = run(MLKIT, "batch", *sides, *FLAGS.split(), *flags)
    return Outcome(done.seconds, done.peak_mib, 100 * json.loads(done.stdout)["padding"])


def main(prefix: Path) -> None:
    compare(
        "batches: 1,000,000 pairs (fairseq runs once, and its imports and loading are not timed)",
        "padding %",
        peers={"fairseq": partial(fairseq, prefix)},
        ours={
            "mlkit batch": partial(ours, prefix),
            "mlkit batch, one thread": partial(ours, prefix, "--threads", "0"),
        },
    )
    packing = ["--source", f"{prefix}.src", "--pack", "2048", "--max-sentences", "8", "--json"]
    done = run(MLKIT, "batch", *packing)
    waste = json.loads(done.stdout)["padding"]
    print(f"Packing the sources into rows of 2,048 wastes {waste:.4%}, in {done.seconds:.2f} s")
    for model in MODELS:
        print(run(old_python(), WORKLOADS / "transformers_batches.py", MLKIT, model).stdout, end="")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch, "pairs"))
