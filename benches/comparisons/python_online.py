"""Learning from Python, an example at a time: beside the `vowpalwabbit` package."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import mlkit
import vowpalwabbit
from harness import generated
from readback import best, report

COUNT = 20_000
WORKLOADS = {
    "dense": ("dense", ""),
    "clicks": ("clicks", "--loss_function logistic -b 24"),
    "classes": ("classes", "--oaa 100 -b 24"),
    "bandit": ("bandit", "--cb_explore_adf -q ua -b 22"),
}


def each(call: Callable[[Any], object], examples: Sequence[Any]) -> float:
    return best(lambda: deque(map(call, examples), maxlen=0))


print(f"\npython_online: {__doc__} The times are for {COUNT:,} examples.")
for name, (kind, flags) in WORKLOADS.items():
    text = generated(f"{kind}.vw", "make_vw.py", kind, str(COUNT)).read_text()
    examples: list[Any] = text.splitlines()
    if kind == "bandit":
        examples = [event.splitlines() for event in islice(text.split("\n\n"), COUNT)]
    theirs, ours = vowpalwabbit.Workspace(flags, quiet=True), mlkit.OnlineLearner(flags)
    learning = {"vowpalwabbit": each(theirs.learn, examples)}
    report(f"{name}, learn", learning, each(ours.learn, examples))
    report(f"{name}, learn_many", learning, best(partial(ours.learn_many, examples)))
    predicting = {"vowpalwabbit": each(theirs.predict, examples)}
    report(f"{name}, predict", predicting, each(ours.predict, examples))
