"""Write seeded, learnable data for Vowpal Wabbit's bandits, costs, labels and ratings."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from make_vw import ROWS_AT_ONCE, Ids, lines, outcomes, pull, skewed
from numpy.random import Generator

ACTIONS = 10
SLOTS = 3


class Event(NamedTuple):
    """A user of 8 features, who was shown one of 10 items of 5 features at random."""

    user: list[int]
    items: list[list[int]]
    shown: int
    cost: int


def events(rng: Generator, rows: int) -> Iterator[Event]:
    users = 8 * skewed(rng, 2_000, rows, 8) + np.arange(8)
    items = 5 * skewed(rng, 500, rows, ACTIONS, 5) + np.arange(5)
    shown = rng.integers(0, ACTIONS, rows)
    liked = outcomes(rng, 2 * pull(users[:, 0] * items[np.arange(rows), shown, 0]) - 1)
    costs = np.where(liked > 0, -1, 0)
    return map(Event, users.tolist(), items.tolist(), shown.tolist(), costs.tolist())


def namespace(name: str, ids: list[int]) -> str:
    return f"|{name} " + " ".join(f"{name}{n}" for n in ids) + "\n"


def bandit(rng: Generator, rows: int) -> Iterator[str]:
    for user, items, shown, cost in events(rng, rows):
        yield "shared " + namespace("u", user)
        for at, item in enumerate(items):
            yield (f"0:{cost}:{1 / ACTIONS} " if at == shown else "") + namespace("a", item)
        yield "\n"


def decisions(rng: Generator, rows: int) -> Iterator[str]:
    """The events of `bandit`, as DSJSON."""
    for user, items, shown, cost in events(rng, rows):
        context = {
            "u": {f"u{n}": 1 for n in user},
            "_multi": [{"a": {f"a{n}": 1 for n in item}} for item in items],
        }
        event = {
            "_label_cost": cost,
            "_label_probability": 1 / ACTIONS,
            "_label_Action": shown + 1,
            "_labelIndex": shown,
            "a": [(shown + at) % ACTIONS + 1 for at in range(ACTIONS)],
            "c": context,
            "p": [1 / ACTIONS] * ACTIONS,
        }
        yield json.dumps(event, separators=(",", ":")) + "\n"


def conditional(rng: Generator, rows: int) -> Iterator[str]:
    """Three slots, filled from the same items. Only the first has a cost."""
    for user, items, shown, cost in events(rng, rows):
        yield "ccb shared " + namespace("u", user)
        yield from ("ccb action " + namespace("a", item) for item in items)
        for slot in range(SLOTS):
            outcome = f"{(shown + slot) % ACTIONS}:{0 if slot else cost}:{1 / (ACTIONS - slot):g}"
            yield f"ccb slot {outcome} |s s{slot}\n"
        yield "\n"


def slates(rng: Generator, rows: int) -> Iterator[str]:
    """Two slots of five items each."""
    for user, items, shown, cost in events(rng, rows):
        yield f"slates shared {cost} " + namespace("u", user)
        for at, item in enumerate(items):
            yield f"slates action {at // 5} " + namespace("a", item)
        yield from (f"slates slot {shown % 5}:0.2 |s s{slot}\n" for slot in range(2))
        yield "\n"


def candidates(rng: Generator, rows: int) -> Iterator[str]:
    """Every item has a known cost."""
    for user, items, _, _ in events(rng, rows):
        yield "shared " + namespace("u", user)
        for at, item in enumerate(items):
            yield f"{at + 1}:{user[0] * item[0] % 3 / 2} " + namespace("a", item)
        yield "\n"


def topics(rng: Generator, rows: int, count: int) -> tuple[Ids, Ids]:
    """Classes counted from 0, and 40 words for each, of which five tell of it."""
    labels = rng.integers(0, count, rows)
    telling = skewed(rng, 300, rows, 5) + 150 * labels[:, None]
    return labels, np.column_stack([telling, skewed(rng, 50_000, rows, 35)])


WORDS = f"|t{' w%d' * 40}\n"


def classes(rng: Generator, rows: int) -> Iterator[str]:
    labels, words = topics(rng, rows, ACTIONS)
    return lines(f"%d {WORDS}", labels + 1, words)


def arms(rng: Generator, rows: int) -> Iterator[str]:
    """One of ten fixed actions was tried, and costs nothing if it is the class."""
    labels, words = topics(rng, rows, ACTIONS)
    tried = rng.integers(0, ACTIONS, rows)
    return lines(f"%d:%d:{1 / ACTIONS} {WORDS}", tried + 1, (tried != labels) * 1, words)


def costs(rng: Generator, rows: int) -> Iterator[str]:
    """Each class costs its distance from the right one."""
    labels, words = topics(rng, rows, ACTIONS)
    listed = "".join(f"{n + 1}:%d " for n in range(ACTIONS))
    return lines(listed + WORDS, abs(labels[:, None] - np.arange(ACTIONS)), words)


def tags(rng: Generator, rows: int) -> Iterator[str]:
    """Two of 100 labels."""
    labels, words = topics(rng, rows, 50)
    return lines(f"%d,%d {WORDS}", labels, 50 + labels // 2, words)


def ratings(rng: Generator, rows: int) -> Iterator[str]:
    """What a user of four features thinks of an item of four."""
    ids = 8 * skewed(rng, 20_000, rows, 8) + np.arange(8)
    stars = 3 + 2 * pull(ids[:, 0]) * pull(ids[:, 4]) + pull(ids[:, 5])
    return lines(f"%.1f |u{' u%d' * 4} |i{' i%d' * 4}\n", stars, ids)


KINDS: dict[str, Callable[[Generator, int], Iterator[str]]] = {
    kind.__name__: kind
    for kind in (
        *(bandit, decisions, conditional, slates, candidates),
        *(classes, arms, costs, tags, ratings),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("rows", type=int)
    options = parser.parse_args()
    seeded = np.random.default_rng(0)
    with options.out.open("w", encoding="ascii") as out:
        for done in range(0, options.rows, ROWS_AT_ONCE):
            out.writelines(KINDS[options.kind](seeded, min(ROWS_AT_ONCE, options.rows - done)))
