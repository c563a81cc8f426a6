import gzip
import lzma

import pytest

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import MAX_LINE_BYTES, check_rereadable, read_lines, read_parallel

LINES = ["Příliš žluťoučký kůň", "", "úpěl"]
TEXT = "".join(f"{line}\n" for line in LINES)


def saved(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain", TEXT.encode()),
        ("windows", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("unfinished", TEXT.rstrip("\n").encode()),
        ("packed.gz", gzip.compress(TEXT.encode(), mtime=0)),
    ],
    ids=["plain", "windows", "unfinished", "gzip"],
)
def test_every_way_of_saving_gives_the_same_lines(tmp_path, name, content):
    assert list(read_lines(saved(tmp_path, name, content))) == LINES


def test_a_carriage_return_inside_a_line_does_not_shift_pairs(tmp_path):
    source = saved(tmp_path, "en", b"red\rcar\ndog\n")
    target = saved(tmp_path, "cs", "červené auto\npes\n".encode())
    assert list(read_parallel(source, target)) == [("red car", "červené auto"), ("dog", "pes")]


@pytest.mark.parametrize(
    "separator", "\v\f\x1c\x85\u2028\u2029", ids=["VT", "FF", "FS", "NEL", "LS", "PS"]
)
def test_only_line_feed_ends_a_line(tmp_path, separator):
    line = f"labs{separator}rīts"
    assert list(read_lines(saved(tmp_path, "lv", f"{line}\n".encode()))) == [line]


@pytest.mark.parametrize(("encoding", "line"), [("cp1250", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_is_refused_by_file_and_line(tmp_path, encoding, line):
    path = saved(tmp_path, "corpus.cs", "Ahoj\nPříliš\n".encode(encoding))
    with pytest.raises(InputError, match=rf"corpus\.cs, line {line}: not UTF-8.*convert"):
        list(read_lines(path))


def test_a_truncated_gzip_file_is_refused(tmp_path):
    path = saved(tmp_path, "corpus.gz", gzip.compress(TEXT.encode())[:-10])
    with pytest.raises(InputError, match=r"corpus\.gz: damaged"):
        list(read_lines(path))


def test_an_endless_line_is_refused(tmp_path):
    path = saved(tmp_path, "corpus", b"short\n" + b"x" * (MAX_LINE_BYTES + 1))
    with pytest.raises(InputError, match="line 2: longer than"):
        list(read_lines(path))


def test_unequal_files_are_refused_with_both_counts(tmp_path):
    with pytest.raises(InputError, match="a has 2, .*b has 5"):
        list(read_parallel(saved(tmp_path, "a", b"x\n" * 2), saved(tmp_path, "b", b"x\n" * 5)))


@pytest.mark.parametrize("stream", ["-", "/dev/null"])
def test_only_a_file_can_be_read_several_times(stream):
    check_rereadable(__file__)
    with pytest.raises(InputError, match="give a file"):
        check_rereadable(__file__, stream)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.replace("\n", "\r").encode(), "CR alone"),
        (gzip.compress(TEXT.encode(), mtime=0), "compressed"),
        (lzma.compress(TEXT.encode()), "compressed"),
    ],
    ids=["cr", "gzip", "xz"],
)
def test_a_file_that_is_not_made_of_lines_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"corpus, line 1: .*{cause}"):
        list(read_lines(saved(tmp_path, "corpus", content)))


def test_standard_input_is_not_dealt_out_between_two_files():
    with pytest.raises(InputError, match="only one file"):
        list(read_parallel("-", "-"))
