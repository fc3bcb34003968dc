"""Download a model's tokenizer: `fetch_tokenizer.py OUT MODEL`."""

import os
import sys
from urllib.request import urlretrieve

out, model = sys.argv[1:]
endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
urlretrieve(f"{endpoint}/{model}/resolve/main/tokenizer.json", out)
