"""Read shards once with webdataset, without decoding, and print the time and totals as JSON.

Usage: python shards_webdataset.py PATTERN [SHUFFLE_BUFFER]
"""

import json
import sys
import time

import webdataset

dataset = webdataset.WebDataset(sys.argv[1], shardshuffle=False)
if len(sys.argv) > 2:
    dataset = dataset.shuffle(int(sys.argv[2]))

start, size = time.perf_counter(), 0
for sample in dataset:
    size += sum(len(data) for name, data in sample.items() if not name.startswith("__"))
print(json.dumps({"seconds": time.perf_counter() - start, "bytes": size}))
