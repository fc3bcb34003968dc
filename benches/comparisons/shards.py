"""One pass over tar shards: mlkit's command and library, beside webdataset and the bare reading."""

from __future__ import annotations

import json
import subprocess
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from harness import CACHE, MLKIT, Job, Outcome, compare, generated, run, workload

NAMES = "{000000..000007}.tar"
BUFFER = "1000"
EPOCH = MLKIT.parent / "examples" / "epoch"


class Files(SimpleHTTPRequestHandler):
    """Sends from the kernel, so that the server takes little from the readers."""

    def copyfile(self, source: Any, outputfile: Any) -> None:
        self.connection.sendfile(source)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def ours(*command: str | Path) -> Outcome:
    done = run(*command)
    return Outcome(done.seconds, done.peak_mib, json.loads(done.stdout)["bytes"] / 1e6)


@cache
def webdataset(*args: str) -> Outcome:
    done = workload("shards_webdataset.py", *args)
    report = json.loads(done.stdout)
    return Outcome(report["seconds"], done.peak_mib, report["bytes"] / 1e6)


def bare(*command: str | Path) -> Outcome:
    done = run("sh", "-c", '"$@" > /dev/null', "sh", *command)
    return Outcome(done.seconds, done.peak_mib, float("nan"))


def report(title: str, args: list[str], others: dict[str, Job]) -> None:
    compare(
        f"shards, {title} (webdataset runs once, and its imports are not timed)",
        "payload MB",
        peers={"webdataset": partial(webdataset, *args)},
        ours={"mlkit, library iterator": partial(ours, EPOCH, *args), **others},
    )


def local(title: str, folder: Path, names: str = NAMES, reader: str = "cat") -> None:
    check = partial(ours, MLKIT, "shards", "check", folder / names, "--json")
    floor = partial(bare, reader, *sorted(folder.iterdir()))
    report(title, [str(folder / names)], {"mlkit shards check": check, reader: floor})


def over_http(title: str, folder: Path) -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=str(CACHE))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{folder.name}"
        floor = partial(bare, "curl", "--silent", "--fail", f"{url}/[000000-000007].tar")
        report(f"{title}, over HTTP", [f"{url}/{NAMES}"], {"curl": floor})
        server.shutdown()


def main() -> None:
    build = "cargo build --release --locked -p mlkit-stream --features remote --example epoch"
    subprocess.run(build.split(), check=True)
    small = generated("small", "make_shards.py", "small")
    large = generated("large", "make_shards.py", "large")
    pax = generated("small-pax", "make_shards.py", "small", "--pax")
    gzip = generated("small-gzip", "make_shards.py", "small", "--gzip")

    local("small: 200,000 samples of three fields of 300 bytes", small)
    local("small-pax: the same with a PAX header on every member", pax)
    local("large: 8,000 samples of 100 KB", large)
    local("small, gzip", gzip, f"{NAMES}.gz", "zcat")
    for title, folder in [("small", small), ("large", large)]:
        report(f"{title}, shuffled", [str(folder / NAMES), BUFFER], {})
        over_http(title, folder)


if __name__ == "__main__":
    main()
