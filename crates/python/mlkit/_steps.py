"""The steps of a shard stream that run in Python. Each takes an iterator and gives one.

Invariant: no step holds a sample between two items, so the reader's place is that of the chain.
They are generators, since `map` and `filter` would take a function's `StopIteration` for the end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

from mlkit import _native
from mlkit._fields import LABELS, Sample

Step: TypeAlias = Callable[[Iterator[Any]], Iterator[Any]]


def chained(steps: Sequence[Step], items: Iterator[Any]) -> Iterator[Any]:
    for step in steps:
        items = step(items)
    return items


def mapped(function: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Any]:
    return (result for item in items if (result := function(item)) is not None)


def filtered(keep: Callable[[Any], object], items: Iterator[Any]) -> Iterator[Any]:
    return (item for item in items if keep(item))


def batched(size: int, collate: Callable[[list[Any]], Any], items: Iterator[Any]) -> Iterator[Any]:
    while batch := list(islice(items, size)):
        yield collate(batch)


def renamed(step: Any, samples: Iterator[Sample]) -> Iterator[Sample]:
    """A native step that needs only the names of the fields."""
    steps = _native.Steps([step])
    for sample in samples:
        labels = {label: sample[label] for label in LABELS if label in sample}
        place = (str(labels.get(label, "")).encode(errors="replace").decode() for label in LABELS)
        names = steps.names(next(place), next(place), [it for it in sample if it not in LABELS])
        yield labels | {new: sample[old] for new, old in names}


def tupled(names: Sequence[str], samples: Iterator[Sample]) -> Iterator[tuple[Any, ...]]:
    for sample in samples:
        values = []
        for name in names:
            values.append(sample[name] if name in sample else _alternative(sample, name))
        yield tuple(values)


def _alternative(sample: Sample, names: str) -> Any:
    *_, value = next(renamed({"select": [names]}, iter([sample]))).values()
    return value
