"""The `mlkit` command."""

import signal
import sys

from mlkit import _native


def main() -> int:
    """Run the command with this process's arguments, and give its exit status."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["mlkit", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
