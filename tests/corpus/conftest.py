import pytest

from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_parallel


@pytest.fixture
def corpus(tmp_path):
    """Write rows, each a line or a pair of lines, and give the files."""

    def write(rows, name="in"):
        sides = list(zip(*((row,) if isinstance(row, str) else row for row in rows), strict=True))
        paths = [tmp_path / f"{name}.{number}" for number in range(len(sides))]
        for path, lines in zip(paths, sides, strict=True):
            write_lines(path, lines)
        return paths

    return write


@pytest.fixture
def out(tmp_path):
    return [tmp_path / "out.en", tmp_path / "out.cs"]


@pytest.fixture(scope="session")
def toy_pairs(toy_data):
    pairs = read_parallel(toy_data / "train.en", toy_data / "train.cs")
    return list({source: (source, target) for source, target in pairs if source}.values())[:600]
