"""Hold mlkit's arrays to `DataCollatorForSeq2Seq`: `transformers_batches.py MLKIT MODEL`.

Both start from the same text. The model has its real settings, and no layers or weights.
"""

from __future__ import annotations

import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, DataCollatorForSeq2Seq

WORDS = "the ferry leaves at dawn , unless it's foggy . Die Fähre über 3.5 km naïve 渡し船 🙂 ! ?"
LAYERS = ["num_layers", "num_decoder_layers", "encoder_layers", "decoder_layers"]
LONGEST = 48


def collator_of(model: str, multiple: int) -> Any:
    config = AutoConfig.from_pretrained(model)
    config.update(dict.fromkeys(LAYERS, 0))
    return DataCollatorForSeq2Seq(
        AutoTokenizer.from_pretrained(model),
        AutoModelForSeq2SeqLM.from_config(config),
        pad_to_multiple_of=multiple,
    )


def check(mlkit: str, collator: Any, folder: Path) -> int:
    """Give the number of batches, all of which are equal."""
    rng, words, tokenizer = random.Random(0), WORDS.split(), collator.tokenizer
    sides = {}
    for side in ["source", "target"]:
        sides[side] = [" ".join(rng.choices(words, k=rng.randrange(40))) for _ in range(2000)]
        (folder / side).write_text("\n".join(sides[side]) + "\n", encoding="utf-8")
    tokenizer.save_pretrained(folder)
    flags = (
        "--source source --target target --tokenizer . --format seq2seq --max-tokens 1024 --seed 1"
        f" --decoder-start-id {collator.model.config.decoder_start_token_id}"
        f" --pad-to-multiple {collator.pad_to_multiple_of}"
        f" --max-length {LONGEST} --too-long keep-last --out ours.npz"
    )
    subprocess.run([mlkit, "batch", *flags.split()], cwd=folder, check=True, capture_output=True)

    ours = np.load(folder / "ours.npz")
    batches = [name[: -len("id")] for name in ours if name.endswith("/id")]
    for batch in batches:
        pairs = [(sides["source"][at], sides["target"][at]) for at in ours[f"{batch}id"]]
        cut = {"max_length": LONGEST, "truncation": True}
        theirs = collator(
            [tokenizer(source, text_target=target, **cut) for source, target in pairs]
        )
        for name in ["input_ids", "attention_mask", "labels", "decoder_input_ids"]:
            np.testing.assert_array_equal(ours[batch + name], theirs[name].numpy(), batch + name)
    return len(batches)


if __name__ == "__main__":
    mlkit, model = str(Path(sys.argv[1]).resolve()), sys.argv[2]
    with TemporaryDirectory() as scratch:
        count = sum(check(mlkit, collator_of(model, step), Path(scratch)) for step in [1, 8])
    print(f"{model}: all {count} batches are those of DataCollatorForSeq2Seq")
