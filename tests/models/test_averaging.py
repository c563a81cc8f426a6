import shutil

import pytest
import torch

from fairseq_plugins import USER_DIR
from fairseq_plugins.cli.main import build_parser
from fairseq_plugins.generators.translator import translate
from fairseq_plugins.models.averaging import (
    average,
    best_checkpoints,
    last_checkpoints,
    updates_of,
)
from fairseq_plugins.models.checkpoint import load_model, read_checkpoint, save_model
from fairseq_plugins.models.direction import is_right_to_left, set_direction
from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from neural_helpers import random_lines, random_model, word_codec

SMALL = ["--embed-dim", "16", "--hidden-dim", "16", "--batch-size", "16"]
LINES = random_lines([4 + index % 3 for index in range(48)])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    for lang in ("en", "cs"):
        write_lines(folder / f"train.{lang}", LINES)
        write_lines(folder / f"valid.{lang}", LINES[:16])
    prepare(folder, "en", "cs", folder / "bin", TextOptions("none", "none"))
    return folder / "bin"


def morphmt(*words):
    args = build_parser(words[0]).parse_args(map(str, words))
    args.run(args)


def saved(path, codec=None, seed=0, shift=0.0, backwards=False, **options):
    codec = codec or word_codec()
    model = random_model(codec, seed, **options).requires_grad_(False)
    for parameter in model.parameters():
        parameter += shift
    set_direction(model, backwards)
    save_model(path, model, codec)
    return path


def scores_of(paths):
    return [read_checkpoint(path)["extra_state"]["val_loss"] for path in paths]


def test_the_result_has_the_mean_weights_and_the_direction(tmp_path):
    options = {"backwards": True, "affix_length": 3, "tie_embeddings": "all"}
    paths = [saved(tmp_path / f"{x}.pt", shift=x, **options) for x in (0.0, 0.01, 0.08, 0.03)]
    average(paths[:3], tmp_path / "mean.pt")
    mean, expected = (load_model(path).model for path in (tmp_path / "mean.pt", paths[3]))
    torch.testing.assert_close(mean.state_dict(), expected.state_dict())
    assert is_right_to_left(mean)
    assert (tmp_path / "mean.pt").stat().st_size < 1.05 * paths[0].stat().st_size


@pytest.mark.parametrize(
    "options, reason",
    [
        ({"codec": word_codec("a c b d e f g h")}, "vocabularies or text pipelines differ"),
        ({"hidden_dim": 10}, "has the sizes"),
        ({"layer_norm": "marian"}, "only one of them has"),
        ({"backwards": True}, "only one of them has right_to_left"),
        ({"seed": 1}, "unrelated"),
    ],
)
def test_unlike_checkpoints_are_refused_by_name(tmp_path, options, reason):
    paths = [saved(tmp_path / "a.pt"), saved(tmp_path / "odd.pt", **options)]
    with pytest.raises(InputError, match=f"odd.pt with .*a.pt: .*{reason}"):
        average(paths, tmp_path / "mean.pt")
    assert not (tmp_path / "mean.pt").exists()


def test_only_an_earlier_average_is_replaced(tmp_path):
    a, b, c = (saved(tmp_path / name) for name in "abc")
    mean, notes = tmp_path / "mean.pt", tmp_path / "notes"
    notes.write_text("mine")
    average([a, b], mean)
    average([a, c], mean)
    for inputs, out in [([a, b], c), ([a, b], notes), ([a, b], tmp_path), ([a, mean], mean)]:
        with pytest.raises(InputError, match="would be lost"):
            average(inputs, out)
    with pytest.raises(InputError, match="notes: damaged"):
        average([a, notes], mean)


def test_training_resuming_averaging_translating_and_fine_tuning_load_safely(data, tmp_path):
    out, mean = tmp_path / "model", tmp_path / "mean.pt"
    for epochs in ("1", "3"):
        train(data, out, "cgru_tiny", [*SMALL, "--max-epoch", epochs, "--keep-last-epochs", "3"])
    assert [updates_of(read_checkpoint(path)) for path in last_checkpoints(out, 3)] == [9, 6, 3]
    with pytest.raises(InputError, match="has 3 such checkpoints, not 4"):
        morphmt("average", out, "--last", 4, "--out", mean)
    with pytest.raises(InputError, match="one folder with --best or --last"):
        morphmt("average", out, "--out", mean)
    morphmt("average", out, "--last", 2, "--out", mean)
    weights = torch.load(mean, weights_only=True)["model"]
    shutil.rmtree(out)
    assert len(translate(mean, LINES[:3])) == 3
    flags = ["--max-update", "1", "--lr", "1e-6", "--finetune-from-model", mean]
    train(data, out, "cgru_tiny", [*SMALL, *flags])
    tuned = read_checkpoint(out / "checkpoint_last.pt")["model"]
    torch.testing.assert_close(tuned, weights, atol=1e-5, rtol=0)


def assert_keeps_the_best(out, metric, higher_is_better, count):
    every = sorted(scores_of(out.glob("checkpoint[0-9].pt")), reverse=higher_is_better)
    assert len(set(every)) > 2
    for path in out.glob("checkpoint[0-9].pt"):
        path.unlink()
    kept = scores_of(out.glob(f"checkpoint.best_{metric}_*.pt"))
    assert sorted(kept, reverse=higher_is_better) == every[:count]
    assert scores_of(best_checkpoints(out, count)) == every[:count]


@pytest.mark.parametrize(
    "metric, higher_is_better", [("bleu", True), ("chrf1", True), ("ter", False), ("loss", False)]
)
def test_the_best_checkpoints_are_kept(data, tmp_path, metric, higher_is_better):
    flags = f"--best-checkpoint-metric {metric} --keep-best-checkpoints 3 --keep-last-epochs 9"
    flags += " --lr 0.05 --warmup-updates 0 --max-epoch"
    for epochs in ("2", "6"):
        train(data, tmp_path, "cgru_tiny", [*SMALL, *flags.split(), epochs])
    assert_keeps_the_best(tmp_path, metric, higher_is_better, 3)


def test_fairseq_train_keeps_as_many_as_asked_though_each_is_worse(data, tmp_path, run):
    """Maximising a loss that falls makes the first checkpoint the best."""
    flags = "--task morph_translation --arch cgru_tiny --optimizer adam --lr 0.003 --max-epoch 4"
    flags += " --maximize-best-checkpoint-metric --keep-best-checkpoints 3 --num-workers 0"
    run(
        "fairseq-train",
        data,
        "--user-dir",
        USER_DIR,
        "--save-dir",
        tmp_path,
        *SMALL,
        *flags.split(),
    )
    assert_keeps_the_best(tmp_path, "loss", True, 3)
    assert [updates_of(read_checkpoint(path)) for path in best_checkpoints(tmp_path, 3)] == [
        3,
        6,
        9,
    ]
