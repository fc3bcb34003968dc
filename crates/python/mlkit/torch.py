"""A `DataLoader` whose place can be saved. This module alone imports PyTorch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import torch.utils.data

from mlkit._epochs import Epochs, Progress

__all__ = ["DataLoader"]


class DataLoader(torch.utils.data.DataLoader):  # type: ignore[misc]
    """PyTorch's `DataLoader`, for `Shards` or `TokenBatches`, with an exact `state_dict`.

    Each worker sends its place along with each batch, and a place counts only once its batch has
    been handed to the trainer. So what was prefetched is read again on resuming.
    """

    collate_fn: Callable[[Any], Any]

    def __init__(self, dataset: Epochs[Any], batch_size: int | None = None, **options: Any) -> None:
        """Takes PyTorch's arguments. By default, items are not gathered into batches again."""
        if not isinstance(dataset, Epochs):
            raise TypeError(f"give Shards or TokenBatches, not a {type(dataset).__name__}")
        super().__init__(dataset, batch_size, **options)
        self._data = dataset

    def set_epoch(self, epoch: int) -> None:
        """The data set's `set_epoch`."""
        self._data.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The data set's `state_dict`: the place after the last batch that this has given."""
        return self._data.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The data set's `load_state_dict`."""
        self._data.load_state_dict(state)

    def __iter__(self) -> Iterator[Any]:
        data, collate = self._data, self.collate_fn
        data._forget_passes()
        progress = data._start()
        progress.places = progress.places or [None] * max(self.num_workers, 1)
        self.collate_fn = partial(_with_place, data, collate)
        try:
            batches = super().__iter__()
        finally:
            self.collate_fn = collate
        data._given, data._expected_passes = progress, min(self.num_workers, 1)
        return map(partial(_noted, progress), batches)


def _with_place(data: Epochs[Any], collate: Callable[[Any], Any], items: Any) -> Any:
    assert data._read, "the items came from a pass"
    return data._read.share, data._read.place(), collate(items)


def _noted(progress: Progress, sent: tuple[int, str, Any]) -> Any:
    share, progress.places[share], batch = sent
    progress.turn = (share + 1) % len(progress.places)
    return batch
