"""Two million ids of real text in five languages, on one thread: beside tokenizers and kitoken."""

from __future__ import annotations

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import MLKIT, generated, run
from readback import MODELS, all_text, report, timer, wall

PEERS = ["tokenizers", "kitoken"]
WIDTHS = {"rows of 30": "30", "documents": "16000"}


def time_crate(job: str, tokenizer: Path, ids: Path) -> None:
    times = json.loads(run(timer(), "decode", tokenizer, ids).stdout)
    peers = {peer: times.pop(peer)["seconds"] for peer in PEERS}
    for way, outcome in times.items():
        report(f"{job},{way.removeprefix('mlkit,')}", peers, outcome["seconds"])


def time_command(job: str, tokenizer: Path, ids: Path) -> None:
    peers = {peer: wall(timer(), "command", peer, tokenizer, ids) for peer in PEERS}
    ours = wall(MLKIT, "decode", ids, "--tokenizer", tokenizer, "--threads", "1")
    report(f"{job}, command", peers, ours)


def main(scratch: Path) -> None:
    print(f"\ndecode: {__doc__}")
    text, ids = all_text(scratch), scratch / "ids.npy"
    for model in MODELS:
        name = model.split("/")[1]
        tokenizer = generated(f"{name}.json", "fetch_tokenizer.py", model)
        for shape, width in WIDTHS.items():
            run(timer(), "ids", tokenizer, text, width, "2000000", ids)
            time_crate(f"{name}, {shape}", tokenizer, ids)
            time_command(f"{name}, {shape}", tokenizer, ids)
        run(timer(), "ids", tokenizer, text, "30", "15", ids)
        time_command(f"{name}, one row", tokenizer, ids)


with TemporaryDirectory() as folder:
    main(Path(folder))
