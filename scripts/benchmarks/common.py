"""What every benchmark needs: peers, a clock and a table."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

PEERS = Path(__file__).resolve().parents[2] / ".peers"


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of a peer's own environment, which is made on first use."""
    home = PEERS / name
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        (home / "installed").touch()
    return python


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(seconds() for _ in range(repeats))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs, with the hardware that it was measured on."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    print(f"\n{model[1] if model else platform.processor()}, {os.cpu_count()} cores\n")
