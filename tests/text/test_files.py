import pytest

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_replaceable, find_file, replacing, write_lines


def test_lines_are_written_as_utf8_into_a_new_folder(tmp_path):
    write_lines(tmp_path / "new" / "out", ["kůň", ""])
    assert (tmp_path / "new" / "out").read_bytes() == "kůň\n\n".encode()


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path):
    def failing_lines():
        yield "half"
        raise KeyboardInterrupt

    path = tmp_path / "out"
    write_lines(path, ["good"])
    with pytest.raises(KeyboardInterrupt):
        write_lines(path, failing_lines())
    assert path.read_text() == "good\n"
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_is_replaced_whole(tmp_path):
    write_lines(tmp_path / "out" / "old", [])
    with replacing(tmp_path / "out") as draft:
        write_lines(draft / "new", [])
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["new"]


def test_writing_goes_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_lines(tmp_path / "link", ["text"])
    assert (tmp_path / "target").read_text() == "text\n"


def test_a_gzipped_file_stands_in_unless_both_exist(tmp_path):
    (tmp_path / "train.gz").touch()
    assert find_file(tmp_path / "train") == tmp_path / "train.gz"
    (tmp_path / "train").touch()
    with pytest.raises(InputError, match="keep one"):
        find_file(tmp_path / "train")


def test_only_a_folder_of_our_own_files_is_replaceable(tmp_path):
    (tmp_path / "notes").touch()
    check_replaceable(tmp_path, ["notes"])
    with pytest.raises(InputError, match="holds notes"):
        check_replaceable(tmp_path, ["model"])
    with pytest.raises(InputError, match="is a file"):
        check_replaceable(tmp_path / "notes", [])
