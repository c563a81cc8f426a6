import gzip
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fairseq_plugins.cli.main import build_parser
from fairseq_plugins.generators.back_translation import (
    SHARDS_FOLDER,
    ReverseSystem,
    back_translate,
)
from fairseq_plugins.generators.translator import translate
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines, read_parallel
from neural_helpers import random_lines, random_model, word_codec

LINES = ["jedna", "", "tři\u2028řádky", "čtyři", "pět", "šest", "sedm"]


class Shouter:
    """Translates into capitals, and notes what it was given."""

    def __init__(self):
        self.seen, self.dies_at = [], None

    def __call__(self, lines):
        for line in lines:
            if line == self.dies_at:
                raise KeyboardInterrupt
            self.seen.append(line)
            yield line.upper()


@pytest.fixture
def system(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "table").write_text("weights")
    return ReverseSystem(Shouter(), ("cs", "en"), [tmp_path / "model"], {"beam": 5})


@pytest.fixture
def text(tmp_path):
    write_lines(tmp_path / "mono.cs", LINES)
    return tmp_path / "mono.cs"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "back"


def assert_complete(out, lines=LINES):
    pairs = list(read_parallel(out / "train.cs", out / "train.en"))
    assert pairs == [(line, line.upper()) for line in lines]


@pytest.mark.parametrize("size", [1, 3, 7, 100])
def test_the_pair_is_line_parallel(system, text, out, size):
    back_translate(system, text, out, size)
    assert_complete(out)


def test_a_killed_run_resumes_at_its_unfinished_shard(system, text, out):
    system.translate.dies_at = "pět"
    with pytest.raises(KeyboardInterrupt):
        back_translate(system, text, out, 3)
    assert not list(out.glob("train.*"))
    resumed = replace(system, translate=Shouter())
    back_translate(resumed, text, out, 3)
    assert resumed.translate.seen == LINES[3:]
    assert_complete(out)


def test_shards_run_alone_and_are_then_joined(system, text, out):
    for shard in (3, 1, 2):
        back_translate(system, text, out, 3, shard)
    assert not list(out.glob("train.*"))
    back_translate(system, text, out, 3)
    assert system.translate.seen == LINES[6:] + LINES[:6]
    assert_complete(out)


@pytest.mark.parametrize("change", ["model", "settings"])
def test_another_model_or_setting_redoes_every_shard(system, text, out, change):
    back_translate(system, text, out, 3)
    if change == "model":
        (system.files[0] / "table").write_text("Weights")
    else:
        system = replace(system, settings={"beam": 1})
    back_translate(system, text, out, 3)
    assert system.translate.seen == LINES * 2
    assert len(list((out / SHARDS_FOLDER).iterdir())) == 3


def test_only_changed_or_truncated_shards_are_redone(system, text, out):
    back_translate(system, text, out, 2)
    changed = [*LINES[:4], "5", *LINES[5:]]
    write_lines(text, changed)
    min((out / SHARDS_FOLDER).iterdir()).write_text("JEDNA\n")
    back_translate(system, text, out, 2)
    assert system.translate.seen[len(LINES) :] == changed[:2] + changed[4:6]
    assert_complete(out, changed)


def test_the_form_of_the_file_does_not_matter(system, text, out, tmp_path):
    back_translate(system, text, out, 3)
    packed = tmp_path / "mono.cs.gz"
    packed.write_bytes(gzip.compress("\r\n".join(LINES).encode("utf-8-sig")))
    back_translate(system, packed, out, 3)
    assert system.translate.seen == LINES
    assert_complete(out)


def test_faults_are_refused_and_nothing_is_overwritten(system, text, out, tmp_path):
    back_translate(system, text, out, 3)
    (tmp_path / "empty").touch()
    for arguments, message in [
        ((system, text, tmp_path), "holds other files"),
        ((system, out / "train.cs", out), "would be replaced"),
        ((system, "-", out), "give a file"),
        ((system, tmp_path / "empty", out), "is empty"),
        ((system, text, out, 0), "at least 1"),
        ((system, text, out, 3, 0), "has shards 1 to 3"),
        ((system, text, out, 3, 4), "has shards 1 to 3"),
        ((replace(system, translate=lambda lines: lines[1:]), text, out), "6 lines for 7"),
    ]:
        with pytest.raises(InputError, match=message):
            back_translate(*arguments)
    assert_complete(out)


def test_the_command_translates_as_translate_does(tmp_path, out, caplog):
    codec, lines = word_codec(), random_lines([3, 0, 5, 2, 8])
    models = [tmp_path / "a.pt", tmp_path / "b.pt"]
    for seed, path in enumerate(models):
        save_model(path, random_model(codec, seed), codec)
    write_lines(tmp_path / "mono.en", lines)

    def run(*flags):
        caplog.clear()
        words = ["back-translate", *models, "--text", tmp_path / "mono.en", "--out", out, *flags]
        args = build_parser(words[0]).parse_args(map(str, words))
        with caplog.at_level("INFO"):
            args.run(args)
        return list(read_lines(out / "train.cs"))

    assert run() == translate(models, lines)
    assert run("--beam", 5, "--batch-size", 2) == translate(models, lines)
    assert "kept" in caplog.text
    assert run("--beam", 1) == translate(models, lines, beam=1)
    assert "translating" in caplog.text


@pytest.mark.parametrize("mode", [["--raw"], []], ids=["raw", "documents"])
def test_stored_shards_are_resumed_on_other_devices(tmp_path, caplog, mode):
    stored = Path(__file__).with_name("back-translation-1")
    shards = shutil.copytree(stored / "out" / SHARDS_FOLDER, tmp_path / SHARDS_FOLDER)
    max(shards.iterdir()).unlink()
    model = stored.parents[1] / "models" / "format-1" / "checkpoint.pt"
    flags = ["--text", stored / "text.en", "--out", tmp_path, "--shard-size", 2]
    words = ["back-translate", model, *flags, *mode, "--device", "cpu,cpu"]
    args = build_parser("back-translate").parse_args(list(map(str, words)))
    with caplog.at_level("INFO"):
        args.run(args)
    assert {"shard 1 of 2: kept", "shard 2 of 2: translating"} <= set(caplog.messages)
    kept, written = (list(read_lines(own / "train.cs")) for own in (stored / "out", tmp_path))
    # This model writes only a full stop, which is no translation of a document.
    assert written == (kept if mode else [*kept[:2], "Belom knew the dogs."])
