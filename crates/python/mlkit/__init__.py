"""The CPU side of machine learning."""

from mlkit._decoding import Decoder, decode
from mlkit._native import DecodeStream, OnlineLearner, Score, __version__
from mlkit._scoring import score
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
    "DecodeStream",
    "Decoder",
    "Error",
    "Explanation",
    "FileError",
    "InternalError",
    "MissingFileError",
    "Model",
    "ModelError",
    "OnlineLearner",
    "Score",
    "SettingError",
    "Table",
    "__version__",
    "decode",
    "load",
    "score",
    "train",
]
