"""Which rank and worker this process is, and what a data set shares with its copies in workers."""

from __future__ import annotations

import os
import sys
from multiprocessing import RawArray
from typing import Any

_MOST_WORKERS = 1024


def worker() -> Any:
    """What PyTorch knows of this process, if it is a worker of a `DataLoader`."""
    data = sys.modules.get("torch.utils.data")
    return data and data.get_worker_info()


def group_rank() -> tuple[int, int] | None:
    """This rank and the number of ranks, if `torch.distributed` has been started."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None


def launched_rank() -> tuple[int, int]:
    """The same, from the variables that `torchrun` sets."""
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


class Board:
    """Memory that a process shares with its workers, which may outlive an epoch."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self.notice = RawArray("Q", 3)
        """The epoch, how often it has been set, and how many states have been loaded."""
        self.passes = RawArray("I", _MOST_WORKERS)
        """How many passes each worker has begun since the owner last looked."""
