"""English translations as 1,984 lines and as three documents of 10,000 words, on one thread."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import MLKIT, WORKLOADS, run
from readback import SCORE_PEERS, SCORED_FILES, TEXT, report, timer, wall

LINES_IN_A_SEGMENT = {"lines": 1, "documents": 620}
# rouge-score fills a table of 100 million cells in Python for each.
TOO_SLOW = ("rougeLsum", "documents")


def write(source: str, group: int, out: Path) -> Path:
    lines = (TEXT / source).read_text(encoding="utf-8").split("\n")[:-1]
    starts = range(0, len(lines) - group + 1, group)
    out.write_text("".join(json.dumps("\n".join(lines[i : i + group])) + "\n" for i in starts))
    return out


def time_metric(metric: str, shape: str, files: list[Path]) -> None:
    script: list[str | Path] = [sys.executable, WORKLOADS / "score_peers.py"]
    theirs = {
        peer: json.loads(run(*script, peer, metric, *files).stdout) for peer in SCORE_PEERS[metric]
    }
    for way, ours in json.loads(run(timer(), "score", metric, *files).stdout).items():
        peers = {peer: times[way] for peer, times in theirs.items()}
        report(f"{metric}, {shape}, by {way}", peers, ours["seconds"])
    fastest = min(theirs, key=lambda peer: theirs[peer]["corpus"])
    report(
        f"{metric}, {shape}, command",
        {fastest: wall(*script, fastest, metric, *files, "--once")},
        wall(MLKIT, "score", *files, "--metric", metric, "--threads", "1"),
    )


print(f"\nscore: {__doc__}")
with TemporaryDirectory() as folder:
    for shape, group in LINES_IN_A_SEGMENT.items():
        files = [write(name, group, Path(folder, f"{name}.jsonl")) for name in SCORED_FILES]
        for metric in SCORE_PEERS:
            if (metric, shape) != TOO_SLOW:
                time_metric(metric, shape, files)
