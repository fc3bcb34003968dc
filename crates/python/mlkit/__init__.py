"""The CPU side of machine learning."""

from mlkit._batches import TokenBatches
from mlkit._collators import CausalCollator, Packer, PairCollator, Seq2SeqCollator
from mlkit._decoding import Decoder, decode
from mlkit._native import DecodeStream, OnlineLearner, Score, __version__
from mlkit._scoring import score
from mlkit._shards import Shards
from mlkit._tables import Table
from mlkit._training import Explanation, Model, load, train
from mlkit._writer import ShardWriter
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
    "CausalCollator",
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
    "Packer",
    "PairCollator",
    "Score",
    "Seq2SeqCollator",
    "SettingError",
    "ShardWriter",
    "Shards",
    "Table",
    "TokenBatches",
    "__version__",
    "decode",
    "load",
    "score",
    "train",
]
