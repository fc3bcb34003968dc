"""Decoding and scoring from Python, on one thread: many rows in one call, and a call a row."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlkit
import numpy as np
from harness import generated, run
from readback import MODELS, SCORE_PEERS, SCORED_FILES, TEXT, all_text, best, report, timer
from workloads.score_peers import scorer

PACKAGES = ["tokenizers==1.0.1", "fastokens==0.3.5", "tokie==0.1.4", "kitoken==0.11.1"]
Rows = list[list[int]]
Decode = tuple[Callable[[Rows], object], Callable[[list[int]], object]]


def each(call: Callable[..., object], *columns: Any) -> list[object]:
    return list(map(call, *columns))


def peer_decoder(peer: str, path: str) -> Decode:
    """What decodes a list of rows, and what decodes one."""
    module = import_module("fastokens._native" if peer == "fastokens" else peer)
    if peer == "kitoken":
        loaded = module.Kitoken.from_tokenizers_file(path)
        return (
            lambda rows: [text.decode(errors="replace") for text in loaded.decode_all(rows, False)],
            lambda row: loaded.decode(row, False).decode(errors="replace"),
        )
    loaded = (
        module.Tokenizer.from_json(path) if peer == "tokie" else module.Tokenizer.from_file(path)
    )
    loaded = loaded.compile() if peer == "tokenizers" else loaded
    return getattr(loaded, "decode_batch", partial(each, loaded.decode)), loaded.decode


def peer_decoders(path: Path) -> Mapping[str, Decode]:
    found = {}
    for peer in (package.split("=")[0] for package in PACKAGES):
        try:
            found[peer] = peer_decoder(peer, str(path))
        except (ValueError, RuntimeError, OSError):
            print(f"({peer} does not load {path.name})")
    return found


def time_decoding(model: str, scratch: Path) -> None:
    name, ids = model.split("/")[1], scratch / "ids.npy"
    tokenizer = generated(f"{name}.json", "fetch_tokenizer.py", model)
    run(timer(), "ids", tokenizer, all_text(scratch), "30", "1000000", ids)
    array = np.load(ids)
    rows = [row[row >= 0].tolist() for row in array]
    peers, ours = peer_decoders(tokenizer), mlkit.Decoder(tokenizer, threads=1).decode
    many = {peer: best(partial(calls[0], rows)) for peer, calls in peers.items()}
    report(f"{name}, an array", many, best(partial(ours, array)))
    report(f"{name}, lists", many, best(partial(ours, rows)))
    one = {peer: best(partial(each, calls[1], rows)) for peer, calls in peers.items()}
    report(f"{name}, a call a row", one, best(partial(each, ours, rows)))


def time_scoring(metric: Any) -> None:
    given, wanted = ((TEXT / name).read_text("utf-8").split("\n")[:-1] for name in SCORED_FILES)
    peers = {peer: scorer(peer, metric) for peer in SCORE_PEERS[metric]}
    ours = partial(mlkit.score, metric=metric, threads=1)
    many = {peer: best(partial(call, given, wanted)) for peer, call in peers.items()}
    report(f"{metric}, one call", many, best(partial(ours, given, wanted)))
    alone = [[text] for text in given], [[text] for text in wanted]
    one = {peer: best(partial(each, call, *alone)) for peer, call in peers.items()}
    report(f"{metric}, a call a line", one, best(partial(each, ours, given, wanted)))


print(f"\npython_readback: {__doc__}")
os.environ |= {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
sys.path.insert(0, str(generated("decoders", "install_packages.py", *PACKAGES)))
with TemporaryDirectory() as folder:
    for model in MODELS:
        time_decoding(model, Path(folder))
for metric in SCORE_PEERS:
    time_scoring(metric)
