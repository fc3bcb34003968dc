"""One rank of a tiny language model: `trainer.py SHARDS OUT RUN [STALL_AT]`, under torchrun."""

import json
import os
import sys
import time
from pathlib import Path

import mlkit
import torch
from mlkit.torch import DataLoader

shards, out, run = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
stall_at = int(sys.argv[4]) if len(sys.argv) > 4 else None
rank = int(os.environ["RANK"])


def note_process(_=None):
    (out / f"{run}.{os.getpid()}.pid").touch()


note_process()
store = f"file://{out}/{run}.store"
torch.distributed.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Embedding(32, 8), torch.nn.Linear(8, 32))
model = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=1.0, momentum=0.5)
options = {"max_tokens": 128, "window_tokens": 1000, "seed": 5, "with_ids": True}
batches = mlkit.TokenBatches("json", shards=shards, collator=mlkit.CausalCollator(0), **options)
loader = DataLoader(batches, num_workers=2, persistent_workers=True, worker_init_fn=note_process)

step, parts, checkpoint = 0, [model, optimizer, loader], out / f"checkpoint-{rank}.pt"
if checkpoint.exists():
    step, states = torch.load(checkpoint)
    for part, state in zip(parts, states, strict=True):
        part.load_state_dict(state)

with (out / f"{run}-{rank}.jsonl").open("w") as log:
    for epoch in range(batches.epoch, 3):
        loader.set_epoch(epoch)
        for batch in loader:
            if step == stall_at:
                (out / f"stalled-{rank}").touch()
                time.sleep(120)
                sys.exit("nobody ended this run")
            logits = model(batch["input_ids"][:, :-1]).transpose(1, 2)
            loss = torch.nn.functional.cross_entropy(logits, batch["labels"][:, 1:])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            step += 1
            seen = {"epoch": epoch, "keys": batch["keys"], "ids": batch["input_ids"].tolist()}
            print(json.dumps({**seen, "loss": loss.item()}), file=log, flush=True)
            if step % 7 == 0:
                torch.save((step, [part.state_dict() for part in parts]), checkpoint)
torch.distributed.destroy_process_group()
