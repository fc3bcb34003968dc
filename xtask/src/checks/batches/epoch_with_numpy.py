"""Hold the file of `mlkit batch --out` to fairseq's epoch: `epoch_with_numpy.py MLKIT CORPUS`."""

import hashlib
import json
import subprocess
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

FLAGS = "--max-tokens 1024 --multiple 8 --source-tag 20001 --target-tag 20002 --json"
HASHED = ["src_tokens", "prev_output_tokens", "target"]

mlkit, corpus = sys.argv[1], Path(sys.argv[2])
prefix = corpus / "data-bin" / "train.en-de"
with TemporaryDirectory() as scratch:
    out = Path(scratch, "batches.npz")
    sides = ["--source", f"{prefix}.en", "--target", f"{prefix}.de"]
    totals = json.loads(
        subprocess.check_output([mlkit, "batch", *sides, *FLAGS.split(), "--out", out])
    )
    with np.load(out) as file:
        arrays = dict(file)

epoch = json.loads((corpus / "preprocess.json").read_text())["epoch"]
assert totals["batches"] == len(epoch), totals
assert totals["crc32"] == zlib.crc32(b"".join(array.tobytes() for array in arrays.values())), totals
for number, want in enumerate(epoch):
    cells = b"".join(arrays[f"{number:06}/{name}"].astype("<i8").tobytes() for name in HASHED)
    assert arrays[f"{number:06}/id"].tolist() == want["id"], number
    assert hashlib.sha256(cells).hexdigest() == want["sha256"], number
print(f"All {len(epoch)} batches are fairseq's.")
