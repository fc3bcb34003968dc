"""Write a folder of seeded tar shards.

Usage: python make_shards.py OUT {small,large} [--pax] [--gzip]

small  200,000 samples of three fields of about 300 bytes
large  8,000 samples of about 100 KB
"""

from __future__ import annotations

import argparse
import gzip
import io
import random
import tarfile
from pathlib import Path

SHARDS = 8
# The samples of a shard, and the mean size of each field.
KINDS = {
    "small": (25_000, {"bin": 300, "json": 300, "txt": 300}),
    "large": (1_000, {"jpg": 100_000, "json": 300, "txt": 100}),
}


def shard_bytes(kind: str, number: int, pax: bool) -> bytes:
    count, means = KINDS[kind]
    noise, buffer = random.Random(number), io.BytesIO()
    dialect = tarfile.PAX_FORMAT if pax else tarfile.USTAR_FORMAT
    with tarfile.open(fileobj=buffer, mode="w", format=dialect) as archive:
        for key in range(number * count, (number + 1) * count):
            for field, mean in means.items():
                data = noise.randbytes(mean + noise.randint(-(mean // 3), mean // 3))
                header = tarfile.TarInfo(f"{key:09}.{field}")
                # webdataset's writer stamps fractions of a second, which only a PAX header holds.
                header.size, header.mtime = len(data), 1.7e9 + 0.5 if pax else 1_700_000_000
                archive.addfile(header, io.BytesIO(data))
    return buffer.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--pax", action="store_true", help="put a PAX header on every member")
    parser.add_argument("--gzip", action="store_true")
    args = parser.parse_args()
    args.out.mkdir()
    for number in range(SHARDS):
        data, name = shard_bytes(args.kind, number, args.pax), f"{number:06}.tar"
        if args.gzip:
            data, name = gzip.compress(data, compresslevel=1, mtime=0), f"{name}.gz"
        (args.out / name).write_bytes(data)


if __name__ == "__main__":
    main()
