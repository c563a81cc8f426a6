import subprocess
import sys
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Public data that may not be copied into the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def run():
    """Run an installed command as a user would; with `fails`, expect a clean refusal."""

    def run_command(program, *arguments, stdin="", fails=False):
        result = subprocess.run(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        assert (result.returncode != 0) == fails, result.stderr
        assert program != "morphmt" or "Traceback" not in result.stderr, result.stderr
        return result

    return run_command


@pytest.fixture(scope="session")
def morphmt(run):
    return lambda *arguments, **options: run("morphmt", *arguments, **options)
