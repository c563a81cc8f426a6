"""What every benchmark needs: peers, a clock and a table."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

PEERS = Path(__file__).resolve().parents[2] / ".peers"
# A child's peak memory starts from its parent's, so a bare interpreter stands between the two.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
with open(sys.argv[1], "w") as report:
    print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=report)
sys.exit(status != 0)
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # The peak of the largest process.


def peer_python(name: str, *requirements: str, base: str = sys.executable) -> Path:
    """The interpreter of a peer's own environment, which is made from `base` on first use."""
    home = PEERS / name
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        subprocess.run([base, "-m", "venv", "--clear", "--without-pip", home], check=True)
        pip = [sys.executable, "-m", "pip", "--python", python]
        subprocess.run([*pip, "install", "--quiet", *requirements], check=True)
        (home / "installed").touch()
    return python


def run(*command: object, stdin: str = "") -> str:
    """What a command prints. Its messages are shown only if it fails."""
    result = subprocess.run(
        list(map(str, command)), input=stdin, capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{result.stderr[-3000:]}")
    return result.stdout


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(seconds() for _ in range(repeats))


def measure(command: Sequence[object], **options: Any) -> Usage:
    """Run a command once, with the options of `subprocess.run`, and say what it took."""
    with tempfile.NamedTemporaryFile("r") as report:
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, report.name]
        subprocess.run([*launcher, *map(str, command)], check=True, **options)
        seconds, cpu_seconds, kilobytes = map(float, report.read().split())
    return Usage(seconds, cpu_seconds, kilobytes / 1024)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs, with the hardware that it was measured on."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    print(f"\n{model[1] if model else platform.processor()}, {os.cpu_count()} cores\n")
