import pytest

from fairseq_plugins.text.files import replacing, write_lines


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
