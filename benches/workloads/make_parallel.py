"""Write parallel text, and the same pairs as JSON Lines: `make_parallel.py OUT TEXT PAIRS`.

Each pair is the start of one pair of the folder TEXT and the end of another, so that words and
lengths are those of real text, and lines hardly repeat.
"""

import json
import random
import sys
from pathlib import Path

out, text, count = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
sides = {
    "en": ["en-de.src.en", "de-en.ref.A.en"],
    "de": ["en-de.ref.A.de", "de-en.src.de"],
}
words = {
    side: [
        line.decode().split() for name in names for line in (text / name).read_bytes().splitlines()
    ]
    for side, names in sides.items()
}
rng = random.Random(0)
out.mkdir()
with (
    (out / "text.en").open("w", encoding="utf-8") as english,
    (out / "text.de").open("w", encoding="utf-8") as german,
    (out / "pairs.jsonl").open("w", encoding="utf-8") as both,
):
    for _ in range(count):
        first, second = rng.choices(range(len(words["en"])), k=2)
        kept, dropped = rng.uniform(0.3, 1), rng.uniform(0, 0.7)
        pair = {}
        for side, lines in words.items():
            head, tail = lines[first], lines[second]
            pair[side] = " ".join(
                head[: round(kept * len(head))] + tail[int(dropped * len(tail)) :]
            )
        print(pair["en"], file=english)
        print(pair["de"], file=german)
        print(json.dumps(pair), file=both)
