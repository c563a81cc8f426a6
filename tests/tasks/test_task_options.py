"""Directions, fine-tuning, analyses and unknown words, from training to fairseq's commands."""

import re
import shutil
from itertools import islice

import pytest
import torch
from fairseq_cli import generate, interactive

from fairseq_plugins.generators.translator import Translator, translate
from fairseq_plugins.models.checkpoint import load_codec, load_model
from fairseq_plugins.models.direction import is_right_to_left
from fairseq_plugins.morphology.analysed_lines import analysed_lines
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines
from neural_helpers import random_lines

SMALL = ["--embed-dim", "24", "--hidden-dim", "32", "--eval-metrics", ""]
BRIEF = [*SMALL, "--max-update", "2"]
TEST_LINES = ["a Žďár b", "c d Cēsis", "Jyväskylä e", "f g h a"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The target is the source in capitals, but for names, which are rare and stay as they are."""
    folder = tmp_path_factory.mktemp("capitals")
    lines = random_lines([2, 3, 4, 5] * 400, "a b c d e f g h X")
    lines = [line.replace("X", f"Name{number}") for number, line in enumerate(lines)]
    for split, own in (("train", lines[40:]), ("valid", lines[:40]), ("test", TEST_LINES)):
        write_lines(folder / f"{split}.en", own)
        write_lines(folder / f"{split}.cs", map(capitals, own))
    prepare(folder, "en", "cs", folder / "bin", TextOptions("none", "words", 8))
    return folder / "bin"


def capitals(line):
    return re.sub(r"\b[a-h]\b", lambda word: word[0].upper(), line)


@pytest.fixture(scope="module")
def backward(data):
    """It gets --right-to-left only the first time, and is resumed without."""
    train(data, data.parent / "back", "cgru_tiny", [*SMALL, "--right-to-left", "--max-epoch", "1"])
    train(data, data.parent / "back", "cgru_tiny", [*SMALL, "--max-epoch", "7"])
    return data.parent / "back"


def test_a_right_to_left_model_shows_its_text_in_reading_order(backward):
    assert is_right_to_left(load_model(backward).model)
    assert translate(backward, TEST_LINES) == list(map(capitals, TEST_LINES))
    scored = Translator(backward).score([("a b c", "A B C"), ("a b c", "C B A")])
    assert next(scored).log_probability > next(scored).log_probability + 3


@pytest.mark.parametrize("flags", [[], ["--replace-unk"], ["--score-reference"]])
def test_generate_prints_copied_words_and_the_real_text(fairseq, data, backward, flags):
    printed = fairseq(generate, data, backward, *flags)
    assert printed["S"] == TEST_LINES
    assert printed["T"] == printed["H"] == printed["D"] == list(map(capitals, TEST_LINES))


@pytest.mark.parametrize("flag", ["--replace-unk", "--unk-dictionary"])
def test_generate_takes_a_dictionary(fairseq, data, backward, tmp_path, flag):
    write_lines(tmp_path / "words", ["Cēsis\tCēsīs"])
    flags = (flag, tmp_path / "words", "--unk-method", "dictionary")
    assert fairseq(generate, data, backward, *flags)["D"][:2] == ["A Žďár B", "C D Cēsīs"]


def test_interactive_prints_copied_words(fairseq, data, backward):
    flags = ("--input", data.parent / "test.en", "--buffer-size", 4, "--batch-size", 4)
    printed = fairseq(interactive, data, backward, *flags)
    assert printed["S"] == TEST_LINES
    assert printed["D"] == list(map(capitals, TEST_LINES))


def test_fairseqs_own_search_is_refused_a_right_to_left_model(fairseq, data, backward):
    with pytest.raises(InputError, match="right-to-left"):
        fairseq(generate, data, backward, "--sampling", "--nbest", 5)


@pytest.fixture(scope="module")
def copier(data):
    flags = ["--copy-source", "--best-checkpoint-metric", "bleu", "--stop-at-score", "99"]
    train(data, data.parent / "copier", "cgru_tiny", [*SMALL, *flags, "--max-epoch", "12"])
    return data.parent / "copier"


def test_a_copy_model_trains_until_it_reaches_its_score(copier):
    state = torch.load(copier / "checkpoint_last.pt")["extra_state"]
    assert state["best"] >= 99
    assert state["train_iterator"]["epoch"] < 12
    assert load_codec(copier).languages == ("en", "en")
    assert translate(copier, ["f g h a"]) == ["f g h a"]


def test_fairseqs_own_search_prints_copied_words_too(fairseq, data, copier):
    flags = ("--copy-source", "--no-repeat-ngram-size", 3)
    assert fairseq(generate, data, copier, *flags)["D"] == TEST_LINES


def test_a_direction_is_not_changed_half_way(data, copier, tmp_path):
    shutil.copytree(copier, tmp_path, dirs_exist_ok=True)
    with pytest.raises(InputError, match="writes from left to right"):
        train(data, tmp_path, "cgru_tiny", [*BRIEF, "--copy-source", "--right-to-left"])


def unchanged(before, after):
    old, new = (dict(load_model(folder).model.named_parameters()) for folder in (before, after))
    return {name for name in new if torch.allclose(old[name], new[name], rtol=0, atol=1e-7)}


def test_only_the_encoder_starts_from_the_copy_model(data, copier, tmp_path):
    flags = [*BRIEF, "--init-encoder-from", str(copier)]
    train(data, tmp_path, "cgru_tiny", [*flags, "--lr", "1e-12"])
    encoder = load_model(copier).model.encoder.named_parameters(prefix="encoder")
    assert unchanged(copier, tmp_path) == set(dict(encoder))
    with pytest.raises(InputError, match="another kind or size of encoder"):
        train(data, tmp_path / "wide", "cgru_tiny", [*flags, "--hidden-dim", "40"])


def test_fine_tuning_can_keep_the_embeddings(data, backward, tmp_path):
    flags = ["--finetune-from-model", str(backward / "checkpoint_best.pt"), "--freeze-embeddings"]
    train(data, tmp_path, "cgru_tiny", [*BRIEF, *flags])
    assert unchanged(backward, tmp_path) == {f"{s}coder.embed_tokens.weight" for s in ("en", "de")}
    assert is_right_to_left(load_model(tmp_path).model)


@pytest.fixture(scope="module")
def analysed(toy_data, tmp_path_factory):
    """60 pairs in each split, with their gold analyses."""
    folder = tmp_path_factory.mktemp("analysed")
    for lang in ("en", "cs"):
        lines = list(islice(read_lines(toy_data / f"valid.{lang}"), 60))
        blocks = (toy_data / f"valid.{lang}.conllu").read_text().split("\n\n")[:60]
        for split in ("train", "valid", "test"):
            write_lines(folder / f"{split}.{lang}", lines)
            write_lines(folder / f"{split}.{lang}.conllu", (f"{block}\n" for block in blocks))
    return folder


def test_a_model_reads_parses_and_factors_from_files(fairseq, analysed, tmp_path):
    options = TextOptions(parses=True, source_factors=["upos", "Number"])
    prepare(analysed, "en", "cs", tmp_path / "bin", options)
    train(tmp_path / "bin", tmp_path, "gcn_tiny", [*BRIEF, "--eval-metrics", "bleu"])
    lines = analysed_lines(read_lines(analysed / "test.en"), analysed / "test.en.conllu")
    scored = Translator(tmp_path).score(zip(lines, read_lines(analysed / "test.cs"), strict=True))
    printed = fairseq(generate, tmp_path / "bin", tmp_path, "--score-reference")
    bits = [sum(map(float, line.split())) for line in printed["P"]]
    assert bits == pytest.approx([entry.log_probability / 0.693147 for entry in scored], abs=0.01)
    with pytest.raises(InputError, match="--analyses"):
        translate(tmp_path, ["The dog sleeps."])


def test_a_model_that_holds_its_parser_translates_raw_text(fairseq, analysed, tmp_path):
    Tagger.train(analysed / "train.en.conllu", "en", iterations=1).save(tmp_path / "en.udpipe")
    raw = shutil.copytree(analysed, tmp_path / "raw", ignore=shutil.ignore_patterns("*.conllu"))
    with pytest.raises(InputError, match="train.en.conllu beside it"):
        prepare(raw, "en", "cs", tmp_path / "bin", TextOptions(parses=True))
    options = TextOptions(parses=True, source_tagger=tmp_path / "en.udpipe")
    prepare(raw, "en", "cs", tmp_path / "bin", options)
    (tmp_path / "en.udpipe").unlink()
    train(tmp_path / "bin", tmp_path / "gcn", "gcn_tiny", BRIEF)
    expected = translate(tmp_path / "gcn", read_lines(raw / "test.en"), beam=1, raw=True)
    typed = ("--input", raw / "test.en", "--buffer-size", 60, "--batch-size", 60)
    for command, flags in ((generate, ()), (interactive, typed)):
        printed = fairseq(command, tmp_path / "bin", tmp_path / "gcn", "--beam", 1, *flags)
        assert printed["D"] == expected

    prepare(raw, "en", "cs", tmp_path / "again", like=tmp_path / "gcn")
    name = "test.en-cs.en.annotations.bin"
    assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "bin" / name).read_bytes()
    train(tmp_path / "bin", tmp_path / "plain", "cgru_tiny", BRIEF)
    assert load_codec(tmp_path / "plain").source_annotations is None
    assert len(translate([tmp_path / "plain", tmp_path / "gcn"], ["A dog.", ""])) == 2


def test_a_mistyped_factor_lists_the_real_ones(analysed, tmp_path):
    with pytest.raises(InputError, match="no 'pos'; choose from lemma, upos, .*Number"):
        prepare(analysed, "en", "cs", tmp_path / "bin", TextOptions(source_factors=["pos"]))
