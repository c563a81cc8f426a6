"""Short hashes, to tell whether stored work was made from the same things."""

import hashlib
import json
from pathlib import Path
from typing import Any


def hash_data(data: Any) -> str:
    """Of JSON data."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:24]


def hash_content(path: str | Path) -> str:
    """Of a file, or of all that a folder holds, wherever it lies."""
    path = Path(path)
    if path.is_dir():
        return hash_data({entry.name: hash_content(entry) for entry in path.iterdir()})
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:24]
