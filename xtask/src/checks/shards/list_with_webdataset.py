"""Print the samples of the shards named as arguments, as `mlkit shards list --json` does."""

import hashlib
import json
import sys

import webdataset

for sample in webdataset.WebDataset(sys.argv[1:], shardshuffle=False):
    fields = [
        {"name": name, "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for name, data in sample.items()
        if not name.startswith("__")
    ]
    line = {"key": sample["__key__"], "fields": fields}
    sys.stdout.buffer.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode())
    sys.stdout.buffer.write(b"\n")
