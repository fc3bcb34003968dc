"""Install peers that the shared environment cannot hold: `install_packages.py OUT PACKAGE...`."""

import subprocess
import sys

out, *packages = sys.argv[1:]
pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", out]
subprocess.run([*pip, *packages], check=True)
