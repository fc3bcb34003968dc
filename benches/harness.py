"""Time mlkit and its peers side by side. `cargo xtask compare` runs the scripts that use this.

Import nothing heavy here or in a comparison: a child's peak memory starts at its parent's.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

MLKIT = Path(os.environ["MLKIT"])
CACHE = Path(os.environ["MLKIT_WORKLOADS"])
WORKLOADS = Path(__file__).with_name("workloads")
RUNS = 3


@dataclass(frozen=True)
class Process:
    """What a finished command took and printed."""

    seconds: float
    peak_mib: float
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Outcome:
    """What one run of a job took, and how good its result was."""

    seconds: float
    peak_mib: float
    quality: float


Job = Callable[[], Outcome]


def run(*command: str | Path) -> Process:
    """Run a command. If it fails, show its messages and exit."""
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode:
            sys.exit(f"{stderr.read()}`{' '.join(map(str, command))}` gave {child.returncode}")
        peak_mib = usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
        return Process(seconds, peak_mib, stdout.read(), stderr.read())


def workload(script: str, *args: str | Path) -> Process:
    """Run a script of the workloads folder."""
    return run(sys.executable, WORKLOADS / script, *args)


def generated(name: str, script: str, *args: str) -> Path:
    """The file or folder that `script OUT ARGS...` writes, cached until either of them changes."""
    recipe = repr([name, (WORKLOADS / script).read_text(), args])
    path = CACHE / f"{hashlib.sha256(recipe.encode()).hexdigest()[:12]}-{name}"
    if not path.exists():
        print(f"Writing {path}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as scratch:
            workload(script, Path(scratch, name), *args)
            Path(scratch, name).rename(path)
    return path


def compare(
    title: str, quality: str, peers: Mapping[str, Job], ours: Mapping[str, Job], runs: int = RUNS
) -> None:
    """Print each job's fastest run. The jobs take turns, so that a busy spell hits them alike."""
    jobs = {**peers, **ours}
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(runs)]
    best = {name: min((turn[name] for turn in rounds), key=lambda o: o.seconds) for name in jobs}
    bar = min(best[name].seconds for name in peers)

    width = max(map(len, jobs))
    print(
        f"\n{title}\nBest of {runs} on {os.cpu_count()} cores. Speed is against the fastest peer."
    )
    print(f"{'':{width}} {'wall s':>9} {'speed':>9} {'peak MiB':>9} {quality:>12}")
    for name, outcome in best.items():
        print(
            f"{name:{width}} {outcome.seconds:9.2f} {bar / outcome.seconds:8.2f}x"
            f" {outcome.peak_mib:9.0f} {outcome.quality:12.4f}"
        )
