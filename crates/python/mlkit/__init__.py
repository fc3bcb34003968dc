"""The CPU side of machine learning."""

from mlkit._native import __version__
from mlkit._tables import Table
from mlkit._training import Explanation, Model, load, train
from mlkit.errors import (
    DataError,
    Error,
    FileError,
    InternalError,
    MissingFileError,
    ModelError,
    SettingError,
)

__all__ = [
    "DataError",
    "Error",
    "Explanation",
    "FileError",
    "InternalError",
    "MissingFileError",
    "Model",
    "ModelError",
    "SettingError",
    "Table",
    "__version__",
    "load",
    "train",
]
