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


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    from fairseq_plugins.corpus.toy import write_toy_corpus

    folder = tmp_path_factory.mktemp("toy")
    write_toy_corpus(folder)
    return folder


@pytest.fixture(scope="session")
def quickstart(tmp_path_factory):
    """The work folder of the quickstart, run as users run it. Other tests use its model."""
    work = tmp_path_factory.mktemp("quick start")
    script = Path(__file__).resolve().parents[1] / "recipes" / "quickstart" / "run.sh"
    result = subprocess.run([script, "--work", work], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    (work / "printed.txt").write_text(result.stdout)
    return work
