import json
import os
from pathlib import Path

import pytest
import torch

from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.language_scorer import LanguageScorer
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import load_model, read_checkpoint, save_model
from fairseq_plugins.morphology.analysed_lines import analysed_lines
from fairseq_plugins.morphology.stored_pipelines import load_pipeline
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import read_codec
from neural_helpers import random_model, word_codec


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "checkpoint_last.pt"
    save_model(path, random_model(word_codec()), word_codec())
    return path


def test_a_folder_gives_its_best_checkpoint_or_else_its_last(saved):
    assert load_model(saved.parent).path == saved
    best = saved.with_name("checkpoint_best.pt")
    best.write_bytes(saved.read_bytes())
    assert load_model(saved.parent).path == best


class Payload:
    pass


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:2000]),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_text("hello\n"),
        lambda path: torch.save({"model": {}}, path),
        lambda path: torch.save(torch.zeros(2), path),
        lambda path: torch.save(torch.load(path) | {"code": Payload()}, path),
    ],
    ids=[
        "start",
        "half",
        "all but a byte",
        "empty",
        "text",
        "other task",
        "tensor",
        "pickled object",
    ],
)
def test_a_damaged_or_foreign_file_is_refused_by_name(saved, damage):
    damage(saved)
    with pytest.raises(InputError, match=r"checkpoint_last\.pt: damaged, or not a checkpoint"):
        load_model(saved)


@pytest.mark.parametrize("size", [0, 2000, 9000, -1])
def test_the_pipeline_of_a_cut_checkpoint_is_refused_by_name(saved, size):
    saved.write_bytes(saved.read_bytes()[:size])
    with pytest.raises(InputError, match=r"checkpoint_last\.pt: damaged, or not a checkpoint"):
        load_pipeline(saved, "source")


def test_reading_a_pipeline_runs_no_pickled_code(saved):
    class Touching:
        def __reduce__(self):
            return os.mkdir, (str(saved.with_name("touched")),)

    torch.save(torch.load(saved) | {"code": Touching()}, saved)
    assert load_pipeline(saved, "target").to_state() == word_codec().target.pipeline.to_state()
    assert not saved.with_name("touched").exists()


@pytest.mark.parametrize("name", ["format-1/checkpoint", "format-2/parsed", "format-2/factored"])
def test_the_codec_is_that_which_pytorch_reads(name):
    path = Path(__file__).parent / f"{name}.pt"
    assert read_codec(path, dict) == read_checkpoint(path)["task_state"]["codec"]


@pytest.mark.parametrize("command", [["encode"], ["normalize", "clusters"]])
def test_text_commands_open_a_model_without_pytorch(command, morphmt, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = morphmt(*command, Path(__file__).with_name("format-2") / "factored.pt", stdin="A\n")
    assert result.stdout and "stored_pipelines" in result.stderr and "torch" not in result.stderr


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored["model"].popitem(),
        lambda stored: stored["cfg"]["model"].update(hidden_dim=7),
        lambda stored: stored["cfg"]["model"].update(_name="of_another_plugin"),
    ],
    ids=["missing weight", "other size", "unknown architecture"],
)
def test_weights_that_fit_no_known_model_are_refused_by_name(saved, change):
    checkpoint = torch.load(saved)
    change(checkpoint)
    torch.save(checkpoint, saved)
    with pytest.raises(InputError, match=r"checkpoint_last\.pt: its weights fit no architecture"):
        load_model(saved)


def test_a_later_format_is_refused(saved):
    checkpoint = torch.load(saved)
    checkpoint["task_state"]["codec"]["version"] += 1
    torch.save(checkpoint, saved)
    with pytest.raises(InputError, match="upgrade morphmt"):
        load_model(saved)
    with pytest.raises(InputError, match="upgrade morphmt"):
        load_pipeline(saved, "source")


def test_weights_refuse_another_vocabulary_of_the_same_size(saved):
    reordered = word_codec("b a c d e f g h")
    model = random_model(reordered)
    reordered.stamp(model)
    with pytest.raises(InputError, match="different vocabularies"):
        model.load_state_dict(torch.load(saved)["model"])


def test_a_stored_checkpoint_of_format_1_still_gives_its_scores():
    stored = Path(__file__).with_name("format-1")
    expected = json.loads((stored / "scores.json").read_text())
    pairs = [(source, target) for source, target, _ in expected]
    scored = Translator(stored / "checkpoint.pt").score(pairs)
    assert [e.log_probability for e in scored] == pytest.approx([e[2] for e in expected], abs=1e-4)


@pytest.mark.parametrize("name", ["parsed", "factored"])
def test_stored_checkpoints_of_format_2_still_score_and_translate(name):
    stored = Path(__file__).with_name("format-2")
    expected = json.loads((stored / "expected.json").read_bytes())
    sources = list(analysed_lines(iter(expected["sources"]), stored / "source.conllu"))
    translator = Translator(stored / f"{name}.pt", SearchConfig(min_length=8), raw=True)
    scores = [
        e.log_probability for e in translator.score(zip(sources, expected["targets"], strict=True))
    ]
    assert scores == pytest.approx(expected[name]["scores"], abs=1e-3)
    assert list(translator.translate(sources)) == expected[name]["translations"]


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
def test_a_stored_language_model_still_gives_its_scores(devices):
    stored = Path(__file__).with_name("language-model-1")
    expected = json.loads((stored / "scores.json").read_bytes())
    scorer = LanguageScorer(stored / "checkpoint.pt", devices, batch_size=1)
    scores = list(scorer.log_probabilities(expected))
    assert scores == pytest.approx(list(expected.values()), abs=1e-3)
