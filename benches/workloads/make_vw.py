"""Write seeded, learnable examples in Vowpal Wabbit's formats."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

ROWS_AT_ONCE = 10_000
ACTIONS = 10
SLOTS = 3
Ids = NDArray[np.int64]
Floats = NDArray[np.float64]


def skewed(rng: Generator, vocabulary: float | Floats, *shape: int) -> Ids:
    """Ids whose logarithms are spread evenly, as those of words roughly are."""
    return np.exp(rng.random(shape) * np.log(vocabulary)).astype(np.int64)


def mixed(ids: Ids) -> Ids:
    return ids * 0x9E3779B1 % 2**32


def pull(ids: Ids) -> Floats:
    """What each id adds to the log-odds, between -1 and 1."""
    return mixed(ids) / 2**31 - 1


def outcomes(rng: Generator, log_odds: Floats) -> Ids:
    return np.where(rng.logistic(size=len(log_odds)) < log_odds, 1, -1)


def lines(template: str, *columns: Ids | Floats) -> Iterator[str]:
    for row in np.column_stack([column.astype(object) for column in columns]):
        yield template % tuple(row)


def numbered(prefix: str, count: int) -> str:
    return "".join(f" {prefix}{n}:%g" for n in range(count))


def clicks(rng: Generator, rows: int) -> Iterator[str]:
    """13 numbers, and 26 categories of 8 to 2 million values, in three namespaces."""
    numbers = rng.lognormal(size=(rows, 13)).round(2)
    ids = 26 * skewed(rng, np.geomspace(8, 2e6, 26), rows, 26) + np.arange(26)
    log_odds = 0.4 * pull(ids).sum(axis=1) + 0.2 * (numbers[:, 0] - numbers[:, 1]) - 1
    template = f"%d |i{numbered('n', 13)} |u{' %08x' * 13} |a{' %08x' * 13}\n"
    return lines(template, outcomes(rng, log_odds), numbers, mixed(ids))


def documents(rng: Generator, rows: int) -> Iterator[str]:
    """From 40 to 120 weighted words."""
    lengths = rng.integers(40, 120, rows, endpoint=True)
    words = skewed(rng, 200_000, lengths.sum())
    weights = rng.uniform(0.01, 0.21, len(words)).round(4)
    starts = lengths.cumsum() - lengths
    labels = outcomes(rng, 3 * np.add.reduceat(pull(words) * weights, starts))
    features = list(map("w{}:{}".format, words.tolist(), weights.tolist()))
    for label, start, length in zip(labels, starts, lengths, strict=True):
        yield f"{label} |f {' '.join(features[start : start + length])}\n"


def classes(rng: Generator, rows: int) -> Iterator[str]:
    """40 words, of which five tell of one of 100 classes."""
    labels = rng.integers(1, 100, rows, endpoint=True)
    telling = skewed(rng, 300, rows, 5) + 150 * labels[:, None]
    return lines(f"%d |t{' w%d' * 40}\n", labels, telling, skewed(rng, 50_000, rows, 35))


def dense(rng: Generator, rows: int) -> Iterator[str]:
    """A number to predict from five others."""
    numbers = rng.normal(size=(rows, 5))
    labels = numbers @ np.linspace(-1, 1, 5) + rng.normal(size=rows)
    return lines(f"%g |{numbered('x', 5)}\n", labels, numbers)


def triples(rng: Generator, rows: int) -> Iterator[str]:
    """Three namespaces of five categories, for crosses that spread over a large table."""
    ids = 15 * skewed(rng, 100_000, rows, 15) + np.arange(15)
    template = "%d" + "".join(f" |{name}{' k%d' * 5}" for name in "abc") + "\n"
    return lines(template, outcomes(rng, 0.5 * pull(ids).sum(axis=1)), ids)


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


def ten_classes(rng: Generator, rows: int) -> Iterator[str]:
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
        *(clicks, documents, classes, dense, triples),
        *(bandit, decisions, conditional, slates, candidates),
        *(ten_classes, arms, costs, tags, ratings),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("rows", type=int)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    with options.out.open("w", encoding="ascii") as out:
        for done in range(0, options.rows, ROWS_AT_ONCE):
            out.writelines(KINDS[options.kind](rng, min(ROWS_AT_ONCE, options.rows - done)))


if __name__ == "__main__":
    main()
