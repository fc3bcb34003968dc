"""Brings paths and data frames to the one form that the native module reads."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Protocol, TypeAlias

from mlkit import _native
from mlkit.errors import DataError

Path: TypeAlias = str | os.PathLike[str]


class ArrowTable(Protocol):
    """A pandas or polars data frame, an Arrow table, or anything else that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


@dataclass(frozen=True)
class Table:
    """Data, with how to read it. By default each file tells."""

    data: Path | Sequence[Path] | ArrowTable
    _: KW_ONLY
    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    """That of files that are not UTF-8 and have no byte-order mark, such as `windows-1252`."""
    header: int | Literal[False] | None = None
    """The line, from 1, that names the columns. With `False` they are `column_1` and so on."""
    quotes: bool = True
    date_order: Literal["day-first", "month-first"] | None = None
    skip_bad_rows: bool = False
    """Skipped rows are counted in a warning, and their predictions are masked."""
    max_line_bytes: int | None = None
    max_columns: int | None = None
    threads: int | None = None
    """No result depends on it. The default is one for each core."""


Data: TypeAlias = Path | Sequence[Path] | ArrowTable | Table


def files_of(data: Data | None, columns: Mapping[str, Any] | None = None) -> _native.Files:
    """The native form of a table, with any `columns` after its own."""
    reading = dict(vars(data if isinstance(data, Table) else Table(())))
    del reading["data"]
    source = data.data if isinstance(data, Table) else data
    if isinstance(source, str | os.PathLike):
        return _native.Files.at([source], reading)
    if isinstance(source, list | tuple):
        return _native.Files.at(source, reading)
    table = None if source is None else _arrow(source)
    return _native.Files.in_memory(table, list((columns or {}).items()), reading)


def _arrow(frame: Any) -> ArrowTable:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        import pyarrow

        try:
            # A frame's own export would make its index a column to learn from.
            frame = pyarrow.Table.from_pandas(frame, preserve_index=False)
        except (pyarrow.ArrowException, ValueError) as error:
            raise DataError(f"the data frame is no Arrow table: {error}") from error
    if not hasattr(frame, "__arrow_c_stream__"):
        found = type(frame).__name__
        raise TypeError(f"data is a path, a list of paths, or a data frame, not {found}")
    table: ArrowTable = frame
    return table
