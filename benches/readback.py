"""What the comparisons on text share: the corpus's text, and the Rust timers."""

from __future__ import annotations

import json
import os
import timeit
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from harness import RUNS, run

TEXT = Path(os.environ.get("MLKIT_CORPUS", Path(__file__).parents[2] / "shared"), "text")
MODELS = [
    "openai-community/gpt2",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
    "FacebookAI/xlm-roberta-base",
]
SCORED_FILES = ["de-en.hyp.Online-B.en", "de-en.ref.A.en"]
# rouge-rust always works out ROUGE-1, -2 and -L, which is what `scrolls` does.
SCORE_PEERS = {
    "bleu": ["bleuscore", "sacreBLEU"],
    "chrf": ["fastchrf", "sacreBLEU"],
    "chrf++": ["sacreBLEU"],
    "scrolls": ["rouge-rust"],
    "rougeLsum": ["rouge-score"],
}


def all_text(folder: Path) -> Path:
    """Write each line of the corpus's text once, and give the file."""
    files = [path for path in sorted(TEXT.iterdir()) if path.suffix not in {".md", ".tsv"}]
    lines = (line for path in files for line in path.read_bytes().splitlines(keepends=True))
    (folder / "text").write_bytes(b"".join(dict.fromkeys(lines)))
    return folder / "text"


@cache
def timer(name: str = "readback") -> str:
    """The program `timing/NAME.rs`, built for release."""
    build = ["build", "--release", "--locked", "--package", "mlkit-benches", "--bin", name]
    messages = run("cargo", *build, "--message-format", "json").stdout.splitlines()
    return str(next(filter(None, (json.loads(line).get("executable") for line in messages))))


def wall(*command: str | Path) -> float:
    """The least time that a whole process takes."""
    return min(run(*command).seconds for _ in range(RUNS))


def best(job: Callable[[], object]) -> float:
    """The least time that a call takes."""
    return min(timeit.repeat(job, number=1, repeat=RUNS))


def report(job: str, peers: Mapping[str, float], seconds: float) -> None:
    """Print mlkit's time beside the peers', and its speed against the fastest."""
    others = ", ".join(f"{name} {1000 * taken:.1f}" for name, taken in peers.items())
    speed = min(peers.values()) / seconds
    print(f"{job:46} {1000 * seconds:8.1f} ms {speed:7.1f}x   ({others})", flush=True)
