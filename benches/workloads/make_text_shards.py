"""Write 200,000 seeded samples of text, JSON and a class: `make_text_shards.py OUT`."""

import random
import string
import sys

import mlkit

rng = random.Random(0)
words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]
with mlkit.ShardWriter(f"{sys.argv[1]}/%06d.tar", max_count=25_000) as writer:
    for number in range(200_000):
        text = " ".join(rng.choices(words, k=rng.randint(20, 70)))
        facts = {"id": number, "score": rng.random(), "tags": rng.choices(words, k=3)}
        writer.write({"txt": text, "json": facts, "cls": number % 1000})
