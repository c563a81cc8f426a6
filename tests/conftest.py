import fcntl
import subprocess
import sys
from pathlib import Path

import pytest

from readable_ids import pytest_generate_tests, pytest_make_parametrize_id  # noqa: F401

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SLOWEST = ("tests/recipes/", "tests/test_quickstart", "tests/models/test_learning.py")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Start the slowest files first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))


@pytest.fixture(scope="session")
def build_once(tmp_path_factory, worker_id):
    """`build_once(name, build)` gives a folder that `build(folder)` has filled, for all workers."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def built_folder(name, build):
        folder, done = shared / name, shared / f"{name}.done"
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                folder.mkdir(exist_ok=True)
                build(folder)
                done.touch()
        return folder

    return built_folder


@pytest.fixture
def two_threads(monkeypatch):
    """PyTorch as users run it, here and in subprocesses. scripts/test gives it one thread."""
    import torch

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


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
def quickstart(build_once):
    """The work folder of the quickstart, run as users run it. Other tests use its model."""
    script = Path(__file__).resolve().parents[1] / "recipes" / "quickstart" / "run.sh"

    def run_quickstart(work):
        result = subprocess.run([script, "--work", work], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        (work / "printed.txt").write_text(result.stdout)

    return build_once("quick start", run_quickstart)
