"""fairseq-generate and fairseq-interactive keep to what `translate` promises."""

from argparse import Namespace

import pytest
import torch
from fairseq import checkpoint_utils
from fairseq_cli import generate, interactive

from fairseq_plugins.models.checkpoint import load_codec, save_model
from fairseq_plugins.models.codec import Codec, Side
from fairseq_plugins.models.vocabulary import UNK
from fairseq_plugins.tasks.preparing import prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from neural_helpers import random_lines, random_model, save_stock_model, watch_batches, word_codec
from training_helpers import RELEASED, SMALL, last

CODEC = word_codec("a b c dog cat", "a b c pes kočka")
JOINT = word_codec()
ONE_WORD = ("--max-len-b", 1)


def saved(folder, codec=CODEC):
    """A model that writes nothing but unknown words."""
    model = random_model(codec)
    model.decoder.output_bias.data[UNK] = 50
    folder.mkdir(exist_ok=True)
    save_model(folder / "checkpoint_last.pt", model, codec)
    return folder


@pytest.fixture(params=[generate, interactive], ids=["generate", "interactive"])
def command(request, fairseq, tmp_path):
    """Translate lines with the model in a folder, and get what `fairseq` does."""

    def run(model, lines, *flags):
        for lang in ("en", "cs"):
            write_lines(tmp_path / f"test.{lang}", lines)
        prepare(tmp_path, "en", "cs", tmp_path / "bin", like=model / "checkpoint_last.pt")
        typed = ("--input", tmp_path / "test.en", "--buffer-size", 1000)
        own = typed if request.param is interactive else ("--num-workers", 0)
        return fairseq(request.param, tmp_path / "bin", model, *own, *flags)

    return run


def test_only_words_are_copied(command, tmp_path):
    lines = [f"{'! ' * count}tukums{' !' * (7 - count)}" for count in range(8)]
    assert command(saved(tmp_path), lines, *ONE_WORD)["D"] == ["tukums"] * 8


def test_a_stock_transformer_translates_beside_a_blank_line_as_alone(command, tmp_path):
    save_stock_model(tmp_path / "checkpoint_last.pt", JOINT, "transformer")
    flags = ("--beam", 2, "--max-len-b", 4, "--batch-size", 2)
    alone, beside = (command(tmp_path, own, *flags) for own in (["a b c d"], ["a b c d", ""]))
    assert beside["D"][0] == alone["D"][0]
    scores, expected = (list(map(float, own["P"][0].split())) for own in (beside, alone))
    assert scores == pytest.approx(expected, abs=1e-3)


def test_the_users_batch_size_holds(command, tmp_path, monkeypatch):
    batches, lines = watch_batches(monkeypatch), random_lines([30] * 160)
    command(saved(tmp_path), lines, *ONE_WORD, "--batch-size", 152)
    assert sorted(batches) == [8, 152]


@pytest.fixture(scope="module")
def trained(copy_data, tmp_path_factory):
    """With a batch size of 16."""
    folder = tmp_path_factory.mktemp("trained")
    train(copy_data, folder, "cgru_tiny", [*SMALL, "--max-update", "1", "--eval-metrics", ""])
    return folder


@pytest.mark.parametrize(
    ("flags", "sizes"), [((), [43]), (("--batch-size", 40), [3, 40])], ids=["default", "given"]
)
def test_generate_ignores_the_batch_size_of_training(
    fairseq, copy_data, trained, monkeypatch, flags, sizes
):
    batches = watch_batches(monkeypatch)
    everything = ("--gen-subset", "valid", "--required-batch-size-multiple", 1, "--num-workers", 0)
    fairseq(generate, copy_data, trained, *everything, *ONE_WORD, *flags)
    assert sorted(batches) == sizes


@pytest.mark.parametrize("kind", ["trained", "released", "imported"])
def test_a_task_from_a_checkpoint_has_the_default_batch_size(trained, tmp_path, kind):
    folder = {"trained": trained, "released": RELEASED / "unfinished"}.get(kind) or saved(tmp_path)
    path = str(folder / "checkpoint_last.pt")
    models, _, task = checkpoint_utils.load_model_ensemble_and_task([path])
    assert task.build_generator(models, Namespace()).batch_size is None


@pytest.fixture
def both_directions(tmp_path):
    back = Codec(JOINT.target, JOINT.source)
    return saved(tmp_path / "forth", JOINT), saved(tmp_path / "back", back)


def test_an_ensemble_of_both_directions_is_refused(command, both_directions):
    forth, back = (folder / "checkpoint_last.pt" for folder in both_directions)
    assert command(forth.parent, ["a"], *ONE_WORD, "--path", f"{forth}:{forth}")["D"] == ["a"]
    with pytest.raises(InputError, match="is for cs to en, not en to cs"):
        command(forth.parent, ["a"], "--path", f"{forth}:{back}")


def test_fine_tuning_may_turn_the_direction_round(copy_data, trained, tmp_path):
    checkpoint = last(trained)
    codec = Codec.from_state(checkpoint["task_state"]["codec"])
    source = Side(codec.target.pipeline, codec.source.dictionary)
    target = Side(codec.source.pipeline, codec.target.dictionary)
    checkpoint["task_state"]["codec"] = Codec(source, target).to_state()
    torch.save(checkpoint, tmp_path / "back.pt")
    flags = ["--finetune-from-model", str(tmp_path / "back.pt"), "--max-update", "1"]
    train(copy_data, tmp_path / "tuned", "cgru_tiny", [*SMALL, *flags, "--eval-metrics", ""])
    assert load_codec(tmp_path / "tuned").languages == ("en", "cs")


def test_a_dictionary_in_quotes_is_read(command, tmp_path):
    write_lines(tmp_path / "words", ['"dog"\t"pes"', '"yeti"\t"sněžňák"'])
    flags = (*ONE_WORD, "--unk-dictionary", tmp_path / "words")
    assert command(saved(tmp_path), ["dog", "yeti"], *flags)["D"] == ["pes", "sněžňák"]


def test_a_dictionary_with_swapped_columns_is_refused(command, tmp_path):
    write_lines(tmp_path / "words", ["pes\tdog", "kočka\tcat"])
    with pytest.raises(InputError, match="columns seem to be swapped"):
        command(saved(tmp_path), ["dog"], "--unk-dictionary", tmp_path / "words")
