import logging
import math
import os
import random
import shutil

import pytest
import torch

from fairseq_plugins.corpus import copy_examples
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.tasks import preparing
from fairseq_plugins.tasks.prepared import COPY_EXAMPLES, PreparedData
from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.tasks.training_defaults import default_options
from fairseq_plugins.text.files import write_lines
from training_helpers import SMALL, contents, last, updates

NOUNS = {"dog": "Pes", "man": "Muž", "boy": "Kluk", "cook": "Kuchař"}
VERBS = {"running": "běží", "sitting": "sedí", "singing": "zpívá"}
CHARACTERS = "0 1 2 3 4 5 6 7 8 9 , : - J T M D B F P a c d e h i k l m n o r u x b"
PAIRS = 200
BATCH_SIZE = 16


@pytest.fixture(autouse=True)
def small_corpora_get_examples(monkeypatch):
    monkeypatch.setattr(preparing, "MIN_PAIRS", PAIRS)


def corpus(folder, size=PAIRS):
    draw = random.Random(0)
    words = [(draw.choice(list(NOUNS)), draw.choice(list(VERBS))) for _ in range(size - 1)]
    english = [CHARACTERS, *(f"A {noun} is {verb}." for noun, verb in words)]
    czech = [CHARACTERS, *(f"{NOUNS[noun]} {VERBS[verb]}." for noun, verb in words)]
    for lang, lines in (("en", english), ("cs", czech)):
        write_lines(folder / f"train.{lang}", lines)
        write_lines(folder / f"valid.{lang}", lines[1:5])
    return folder


@pytest.fixture
def data(tmp_path):
    prepare(corpus(tmp_path), "en", "cs", tmp_path / "bin")
    return tmp_path / "bin"


def without_examples(data):
    """As earlier releases prepared it."""
    ignore = shutil.ignore_patterns(f"{COPY_EXAMPLES}.*")
    return shutil.copytree(data, data.with_name("earlier"), ignore=ignore)


def batches(data, *splits):
    pairs = sum(len(PreparedData(data).dataset(split, shuffle=False)) for split in splits)
    return math.ceil(pairs / BATCH_SIZE)


def updates_after(data, out, epochs, *flags):
    train(data, out, "cgru_tiny", [*SMALL, "--max-epoch", str(epochs), *flags])
    return updates(out)


def test_preparing_again_or_like_other_data_gives_the_same_examples(tmp_path, data):
    first = contents(data)
    prepare(tmp_path, "en", "cs", data)
    prepare(tmp_path, "en", "cs", tmp_path / "like", like=data)
    assert first == contents(data) == contents(tmp_path / "like")
    assert first["train.en-cs.en.txt"] == (tmp_path / "train.en").read_bytes()
    assert first[f"{COPY_EXAMPLES}.en-cs.en.txt"].count(b"\n") == PAIRS * copy_examples.SHARE


@pytest.mark.parametrize(
    ("size", "options", "reason"),
    [
        pytest.param(PAIRS - 1, None, "fewer than 200 training pairs", id="few pairs"),
        pytest.param(PAIRS, TextOptions(segmentation="words"), "subwords", id="words"),
        pytest.param(PAIRS, TextOptions("none", "none"), "subwords", id="segmented text"),
        pytest.param(PAIRS, TextOptions(source_factors=["1"]), "analyses", id="source factors"),
    ],
)
def test_the_summary_says_why_there_are_none(tmp_path, caplog, size, options, reason):
    corpus(tmp_path, size)
    for split in ("train", "valid"):
        shutil.copy(tmp_path / f"{split}.en", tmp_path / f"{split}.en.factors")
    with caplog.at_level(logging.INFO):
        prepare(tmp_path, "en", "cs", tmp_path / "bin", options)
    assert caplog.messages[-1].startswith(f"{COPY_EXAMPLES}: none")
    assert reason in caplog.messages[-1]
    assert not PreparedData(tmp_path / "bin").has(COPY_EXAMPLES)


@pytest.mark.parametrize("flags", [["--copy-examples", "off"], ["--copy-source"]], ids=" ".join)
def test_training_can_leave_them_out(tmp_path, data, flags):
    assert updates_after(data, tmp_path / "model", 1, *flags) == batches(data, "train")


def test_each_shard_brings_its_own_also_after_resuming(tmp_path, data):
    shards = os.pathsep.join(map(str, (without_examples(data), data)))
    plain, extended = batches(data, "train"), batches(data, "train", COPY_EXAMPLES)
    assert updates_after(shards, tmp_path / "model", 1) == plain < extended
    assert updates_after(shards, tmp_path / "model", 2) == plain + extended


def test_a_training_that_began_without_them_keeps_its_data_but_fine_tuning_takes_them(data):
    model, tuned = data.with_name("model"), data.with_name("tuned")
    earlier, unbroken = without_examples(data), data.with_name("unbroken")
    assert updates_after(earlier, model, 1) == batches(data, "train")
    assert updates_after(data, model, 2) == updates_after(earlier, unbroken, 2)
    torch.testing.assert_close(last(model)["model"], last(unbroken)["model"], rtol=0, atol=0)
    tuning = updates_after(data, tuned, 1, "--finetune-from-model", str(model))
    assert tuning == batches(data, "train", COPY_EXAMPLES)


def test_the_papers_presets_leave_them_out():
    papers = ("abumatran", "cuni", "kit", "limsi", "limsi_factored", "uedin", "uva")
    assert {default_options(arch)["copy_examples"] for arch in papers} == {"off"}
    assert default_options("cgru")["copy_examples"] == "on"


def test_a_model_copies_new_numbers_only_with_them(tmp_path, monkeypatch):
    monkeypatch.setattr(copy_examples, "SHARE", 1)
    prepare(corpus(tmp_path, 1500), "en", "cs", tmp_path / "bin")
    numbers = random.Random(1).sample(range(100, 10_000), 50)
    kept = {}
    for switch in ("on", "off"):
        train(tmp_path / "bin", tmp_path / switch, "cgru_tiny", ["--copy-examples", switch])
        lines = (f"A dog {number} is running." for number in numbers)
        texts = Translator(tmp_path / switch, raw=True).translate(lines)
        kept[switch] = sum(t == f"Pes {n} běží." for t, n in zip(texts, numbers, strict=True))
    assert kept["on"] >= 35 and kept["off"] == 0
