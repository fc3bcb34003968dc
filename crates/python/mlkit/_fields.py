"""The values of a sample's fields, out of bytes and into them."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from io import BytesIO
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.lib import format as npy

from mlkit.errors import DataError, SettingError

Sample: TypeAlias = dict[str, Any]
"""`__key__`, `__url__`, and the value of each field."""
FieldDecoder: TypeAlias = (
    Literal["bytes", "text", "json", "integer", "npy"] | Callable[[bytes], Any]
)

LABELS = ("__key__", "__url__")


def _array(data: bytes) -> np.ndarray[Any, Any]:
    start = 10 if data[6:7] == b"\x01" else 12
    start += int.from_bytes(data[8:start], "little")
    shape, is_fortran, dtype = _header(data[:start])
    cells = np.frombuffer(data, dtype, math.prod(shape), start).copy()
    return cells.reshape(shape, order="F" if is_fortran else "C")


@lru_cache(maxsize=1024)
def _header(data: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Parsing one takes far longer than reading a small array."""
    file = BytesIO(data)
    version = npy.read_magic(file)
    if version > (2, 0):
        raise ValueError("it has the third format; decode it with numpy.load")
    return (npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0)(file)


_scan = json.JSONDecoder().raw_decode


def _json(data: bytes) -> Any:
    """`json.loads` takes twice as long over a small field."""
    text = data.decode().strip("\ufeff \t\r\n")
    value, end = _scan(text)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


_KINDS: dict[str, Callable[[bytes], Any]] = {
    "bytes": bytes,
    "text": bytes.decode,
    "json": _json,
    "integer": int,
    "npy": _array,
}
_ENDINGS = {"txt": "text", "text": "text", "json": "json", "cls": "integer", "npy": "npy"}


def decoding(decoders: Mapping[str, FieldDecoder]) -> dict[str, Callable[[bytes], Any]]:
    """The function for each name or ending."""
    for name, kind in decoders.items():
        if not callable(kind) and kind not in _KINDS:
            raise SettingError(f"{name}={kind!r}: give a function, or one of {list(_KINDS)}")
    kinds = {**_ENDINGS, **decoders}.items()
    return {name: _KINDS[kind] if isinstance(kind, str) else kind for name, kind in kinds}


def decoded(
    decoders: Mapping[str, Callable[[bytes], Any]], samples: Iterator[Sample]
) -> Iterator[Sample]:
    """Decodes each field that is still bytes, by its name or else by its ending."""
    for sample in map(dict, samples):
        for name, data in sample.items():
            if type(data) is bytes and (
                decode := decoders.get(name) or decoders.get(name.rpartition(".")[2])
            ):
                try:
                    sample[name] = decode(data)
                except Exception as cause:
                    if decode in _KINDS.values():
                        fault = f"the field `{name}` cannot be decoded: {cause}"
                        raise _fault(sample, fault) from cause
                    cause.add_note(f"{_place(sample)}: in the field `{name}`")
                    raise
        yield sample


def encoded(sample: Mapping[str, Any], key: Any) -> tuple[bytes, str, list[tuple[str, bytes]]]:
    """A sample's key, URL and fields, as Rust takes them. `key` is for a sample that has none."""
    key, fields = sample.get("__key__", key), []
    for name, value in sample.items():
        if value is not None and name not in LABELS:
            try:
                fields.append((name, _bytes(name, value)))
            except (TypeError, ValueError) as cause:
                fault = f"the field `{name}` cannot be stored: {cause}"
                raise _fault({**sample, "__key__": key}, fault) from cause
    key = key if isinstance(key, bytes) else str(key).encode(errors="surrogateescape")
    return key, sample.get("__url__", ""), fields


def _bytes(name: str, value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    ending = name.rpartition(".")[2].lower()
    if ending == "npy":
        torch, file = sys.modules.get("torch"), BytesIO()
        is_tensor = torch and isinstance(value, torch.Tensor)
        np.save(file, value.numpy(force=True) if is_tensor else value, allow_pickle=False)
        return file.getvalue()
    if getattr(value, "ndim", 0) > 1 and ending != "json":
        raise TypeError("encode the array yourself, or end the field's name in `npy` or `json`")
    return _to_json(value).encode()


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"encode the {type(value).__name__} as bytes first")
    return value.tolist()


_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode


def _place(sample: Mapping[str, Any]) -> str:
    return f"{sample.get('__url__', '')}: sample `{sample.get('__key__')}`".removeprefix(": ")


def _fault(sample: Mapping[str, Any], fault: str) -> DataError:
    error = DataError(f"{_place(sample)}: {fault}")
    error.shard, error.sample = sample.get("__url__"), sample.get("__key__")
    return error
