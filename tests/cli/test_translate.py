import json
import subprocess
import sys
from pathlib import Path

import pytest

from fairseq_plugins.generators.translator import translate
from fairseq_plugins.reranking.nbest import parse_nbest
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines


@pytest.fixture(scope="module")
def model(quickstart):
    return quickstart / "model"


@pytest.fixture(scope="module")
def lines(quickstart):
    return list(read_lines(quickstart / "data" / "valid.en"))[:5]


def test_a_windows_file_gives_one_line_for_each_line(morphmt, model, lines):
    stdin = f"\ufeff{lines[0]}\r\n\r\n \r\n{lines[1]}"
    first, second = translate(model, lines[:2])
    assert morphmt("translate", model, stdin=stdin).stdout == f"{first}\n\n\n{second}\n"


def test_typed_lines_are_answered_before_the_next_is_typed(model, lines):
    command = [Path(sys.executable).with_name("morphmt"), "translate", model]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        for line, expected in zip(lines, translate(model, lines), strict=True):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{expected}\n"


def test_nbest_scores_equal_those_of_likelihood(morphmt, model, lines, tmp_path):
    result = morphmt("translate", model, "--nbest", 7, "--attention", stdin="\n".join(lines))
    lists = list(parse_nbest(result.stdout.splitlines()))
    assert [len(entries) for entries in lists] == [7] * len(lines)
    for entries in lists:
        assert [e.score for e in entries] == sorted((e.score for e in entries), reverse=True)
        assert len(entries[0].alignment.split()) == entries[0].features["length"] - 1
    write_lines(tmp_path / "source", lines)
    best = "\n".join(entries[0].text for entries in lists)
    scored = morphmt("likelihood", model, "--source", tmp_path / "source", stdin=best).stdout
    expected = [entries[0].features[name] for entries in lists for name in ("nmt", "length")]
    assert list(map(float, scored.split())) == pytest.approx(expected, abs=1e-4)


def test_attention_is_over_the_pieces_that_encode_shows(morphmt, model, lines):
    [part] = json.loads(morphmt("translate", model, "--attention", stdin=lines[0]).stdout)["parts"]
    assert part["source"] == morphmt("encode", model, stdin=lines[0]).stdout.split()
    assert len(part["attention"]) == len(part["target"]) + 1
    assert {len(row) for row in part["attention"]} == {len(part["source"]) + 1}


def test_bad_input_is_named_without_a_traceback(morphmt, model, tmp_path):
    legacy = "Fine.\nPříliš\n".encode("cp1250")
    assert "standard input, line 2" in morphmt("translate", model, stdin=legacy, fails=True).stderr
    assert "missing.pt" in morphmt("translate", tmp_path / "missing.pt", fails=True).stderr
