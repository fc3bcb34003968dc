import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from mlkit import ShardWriter

pytest.importorskip("torch")

SAMPLES, LAST_CHECKPOINT, KILLED_AT = 400, 21, 25


@contextmanager
def torchrun(shards, out, run, *more):
    """Two ranks that meet through files and talk on the loopback interface. Leaving kills them."""
    out.mkdir(exist_ok=True)
    flags = ["--nproc-per-node=2", "--local-addr=127.0.0.1", "--rdzv-backend=c10d"]
    flags += ["--rdzv-conf=store_type=file", f"--rdzv-endpoint={out / run}.rendezvous"]
    script = [Path(__file__).with_name("trainer.py"), shards, out, run, *more]
    variables = {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }
    words = [sys.executable, "-m", "torch.distributed.run", *flags, *script]
    with subprocess.Popen(words, env={**os.environ, **variables}) as launcher:
        try:
            yield launcher
        finally:
            if launcher.poll() is None:
                launcher.kill()
                for file in out.glob(f"{run}.*.pid"):
                    with suppress(ProcessLookupError):
                        os.kill(int(file.name.split(".")[1]), signal.SIGKILL)


def steps(out, run, rank):
    return [json.loads(line) for line in (out / f"{run}-{rank}.jsonl").read_text().splitlines()]


def test_a_killed_job_resumes_with_the_batches_of_an_unbroken_one(tmp_path):
    shards, whole, broken = tmp_path / "shards", tmp_path / "whole", tmp_path / "broken"
    with ShardWriter(shards / "%d.tar", max_count=90) as writer:
        for number in range(SAMPLES):
            writer.write({"json": [1 + (number + at) % 31 for at in range(3 + number % 11)]})

    with torchrun(shards, whole, "only") as job:
        assert job.wait(300) == 0
    with torchrun(shards, broken, "first", str(KILLED_AT)) as job:
        deadline = time.monotonic() + 300
        while len(list(broken.glob("stalled-*"))) < 2:
            assert job.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
    assert job.returncode == -signal.SIGKILL
    with torchrun(shards, broken, "second") as job:
        assert job.wait(300) == 0

    ranks = [steps(whole, "only", rank) for rank in range(2)]
    for rank, expected in enumerate(ranks):
        assert steps(broken, "first", rank) == expected[:KILLED_AT]
        assert steps(broken, "second", rank) == expected[LAST_CHECKPOINT:]
        assert expected[LAST_CHECKPOINT - 1]["epoch"] == expected[KILLED_AT]["epoch"] == 1
        assert expected[-1]["loss"] < expected[0]["loss"] / 2
    keys = [key for log in ranks for step in log if step["epoch"] == 1 for key in step["keys"]]
    assert sorted(keys) == [f"{number:09}" for number in range(SAMPLES)]
