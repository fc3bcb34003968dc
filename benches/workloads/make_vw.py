"""Write seeded, learnable examples in Vowpal Wabbit's text format."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

ROWS_AT_ONCE = 10_000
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


KINDS: dict[str, Callable[[Generator, int], Iterator[str]]] = {
    kind.__name__: kind for kind in (clicks, documents, classes, dense, triples)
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
