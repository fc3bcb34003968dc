import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def deliveries():
    return Path(__file__).parents[2] / "train/samples/deliveries.csv"


@pytest.fixture(scope="session")
def command():
    """Runs the `mlkit` command of the wheel, and gives what it printed."""

    def run(*words):
        words = [sys.executable, "-m", "mlkit", *map(str, words)]
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    return run
