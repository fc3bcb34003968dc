"""The Spark jobs of a training. Only statistics and weights reach the driver.

Each task gives one value and has no other effect, and Spark uses one value for each partition. So a
task that is retried, or run twice, counts once.
"""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql.functions import rand

from mlkit import _native
from mlkit._tables import Table, files_of
from mlkit.errors import DataError

T = TypeVar("T")
Batches = Iterator[pa.RecordBatch]

# A task holds this much of its partition at a time.
_CHUNK_BYTES = 32 << 20
# How many values meet at a node of the tree.
_FAN_IN = 8


def fit(rows: DataFrame, settings: dict[str, Any], rounds: int) -> _native.Model:
    """Count the labels, train on a sample, and refine that model on all the rows."""
    census = _reduce(rows, lambda batches: _count(batches, settings), _merge_counts)
    if census is None or not census.rows():
        raise DataError(f"no row has a value in the label `{settings['label']}`")
    share, seed = census.sample_share(), settings["seed"]
    sample = rows.sample(fraction=share, seed=seed).repartition(1)
    model = _reduce(sample, lambda batches: _train(batches, settings, census), lambda one, _: one)
    assert model is not None, "the sample has a partition"
    if share == 1 or rounds == 0:
        return model

    # Averaging needs each partition to be a fair mix, whatever the rows were sorted by. Dealing
    # them out in turn is safe under retries, which partitioning by a random key is not.
    used = {*model.inputs(), settings["label"], settings["weight"]}
    rows = rows.select(*(quoted(name) for name in rows.columns if name.strip() in used))
    mixed = rows.repartition(rows.rdd.getNumPartitions()).sortWithinPartitions(rand(seed))
    if rounds > 1:
        mixed.persist(StorageLevel.DISK_ONLY)
    try:
        return _refine(mixed, model, rounds)
    finally:
        mixed.unpersist()


def quoted(name: str) -> str:
    """A column's name, so that Spark takes no dot in it for a path."""
    return "`" + name.replace("`", "``") + "`"


def files_of_batches(batches: list[pa.RecordBatch]) -> _native.Files:
    """A task has one core."""
    return files_of(Table(pa.Table.from_batches(batches), threads=1))


def _refine(rows: DataFrame, model: _native.Model, rounds: int) -> _native.Model:
    context, state = rows.sparkSession.sparkContext, _native.Refinement(model).state()
    shared_model = context.broadcast(model)
    for _ in range(rounds):
        shared_state = context.broadcast(state)
        work = _Round(shared_model, shared_state)
        state = _reduce(rows, work.learn, work.merge) or state
        shared_state.destroy()
    shared_model.destroy()
    return _native.Refinement(model, state).model()


class _Round:
    def __init__(self, model: Any, state: Any) -> None:
        self.model, self.state = model, state

    def opened(self, state: bytes) -> _native.Refinement:
        return _native.Refinement(self.model.value, state)

    def learn(self, batches: Batches) -> bytes:
        refinement = self.opened(self.state.value)
        for chunk in _chunks(batches):
            refinement.learn(files_of_batches(chunk))
        return refinement.state()

    def merge(self, first: bytes, second: bytes) -> bytes:
        merged = self.opened(first)
        merged.merge_since(self.opened(second), self.opened(self.state.value))
        return merged.state()


def _reduce(rows: DataFrame, work: Callable[[Batches], T], merge: Callable[[T, T], T]) -> T | None:
    """Merge, in a tree, what `work` makes of each partition."""
    names = rows.columns

    def task(batches: Batches) -> Batches:
        value = work(batch.rename_columns(names) for batch in batches)
        yield pa.record_batch({"value": [pickle.dumps(value)]})

    # `mapInArrow` takes a dot in a name for a path, so the columns cross by number.
    numbered = rows.toDF(*(f"c{at}" for at in range(len(names))))
    values = numbered.mapInArrow(task, "value binary").rdd.map(lambda row: pickle.loads(row.value))
    if not (partitions := values.getNumPartitions()):
        return None
    merged: T = values.treeReduce(merge, depth=max(1, math.ceil(math.log(partitions, _FAN_IN))))
    return merged


def _chunks(batches: Batches) -> Iterator[list[pa.RecordBatch]]:
    chunk, size = [], 0
    for batch in batches:
        chunk.append(batch)
        size += batch.nbytes
        if size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _count(batches: Batches, settings: dict[str, Any]) -> _native.Census:
    census = _native.Census()
    for chunk in _chunks(batches):
        census.add(files_of_batches(chunk), settings, sum(batch.nbytes for batch in chunk))
    return census


def _merge_counts(first: _native.Census, second: _native.Census) -> _native.Census:
    first.merge(second)
    return first


def _train(batches: Batches, settings: dict[str, Any], census: _native.Census) -> _native.Model:
    return _native.train(files_of_batches(list(batches)), None, settings, census)
