"""Samples into tar shards."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from mlkit import _native
from mlkit._fields import encoded
from mlkit._shards import KeyRule, Name


class ShardWriter:
    """Writes samples into numbered shards, each of which appears only when it is whole.

    Use it in a `with` block, or call `close`. An exception in the block discards the open shard.

    Args:
        pattern: Like `train-%06d.tar`. The endings `.gz` and `.zst` compress.
        max_count: The most samples in a shard: 100,000.
        max_size: The most bytes in a shard, before compression: 1 GiB.
        list_file: Where to list the shards with their numbers of samples, which spares counting.
        first_index: The number of the first shard.
        overwrite: Replace the shards of an earlier run, and remove those left over.
        key_rule: The rule by which the shards will be read.
    """

    _is_open = False

    def __init__(
        self,
        pattern: Name,
        *,
        max_count: int | None = None,
        max_size: int | None = None,
        list_file: Name | None = None,
        first_index: int = 0,
        overwrite: bool = False,
        key_rule: KeyRule = "first_dot",
    ) -> None:
        limits = {"max_count": max_count, "max_size": max_size, "first_index": first_index}
        settings = {**limits, "overwrite": overwrite, "key_rule": key_rule}
        self._native = _native.Writer(pattern, settings)
        self._list_file, self._count, self._is_open = list_file, 0, True
        self.shards: dict[Path, int] = {}
        """Each shard's number of samples, once the writer is closed."""

    def write(self, sample: Mapping[str, Any]) -> None:
        """Adds a sample, whose key is `__key__` or else its number.

        Bytes and strings are stored as they are, and `None` is left out. A field that ends in `npy`
        takes an array or a tensor. All else becomes JSON.
        """
        self._native.write(encoded(sample, f"{self._count:09}"))
        self._count += 1

    def end_shard(self) -> None:
        """Puts the open shard in place now, which keeps side shards in step with others."""
        self._native.end_shard()

    def close(self) -> None:
        """Puts the last shard in place, and writes the list."""
        if self._is_open:
            self._is_open = False
            self.shards = dict(self._native.finish(self._list_file))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if raised:
            self._is_open = False
            self._native.discard()
        self.close()

    def __del__(self) -> None:
        if self._is_open and self._count:
            warnings.warn("a ShardWriter was not closed, so its last shard is lost", stacklevel=2)
