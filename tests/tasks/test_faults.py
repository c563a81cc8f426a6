"""Kills, full disks, reruns and damaged files, in preparing and in training."""

import random
import shutil
import signal
from functools import partial

import pytest
import torch

from fairseq_plugins.generators.translator import translate
from fairseq_plugins.tasks.language_preparing import prepare_text
from fairseq_plugins.tasks.language_task import TASK_NAME
from fairseq_plugins.tasks.prepared import PreparedData, PreparedText
from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.tasks.training_defaults import BASIC_OPTIONS
from fairseq_plugins.text.errors import InputError
from training_helpers import (
    RELEASED,
    SMALL,
    contents,
    doomed,
    forked,
    forked_for_training,
    last,
    starved,
    updates,
)

QUICK = [*SMALL, "--eval-metrics", ""]
# On the CPU, where the forked trainings are too: a GPU draws other dropout masks.
FLAGS = [*QUICK, "--cpu", "--max-epoch", "2", "--dropout", "0.2", "--save-interval-updates", "2"]


def killed_at(step, folder, job, fork=forked):
    [code] = fork(partial(doomed, step, folder, job))
    assert code in (0, -signal.SIGKILL)
    return code != 0


def on_a_full_disk(room, named, job, fork=forked):
    assert fork(partial(starved, room, named, job)) == [0]


@pytest.fixture(scope="module")
def whole(copy_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    train(copy_data, out, "cgru_tiny", FLAGS)
    return out


def assert_same_models(first, second):
    for name in ("checkpoint_best.pt", "checkpoint_last.pt"):
        torch.testing.assert_close(*(torch.load(own / name)["model"] for own in (first, second)))


def test_training_that_is_killed_again_and_again_ends_as_if_it_had_not(copy_data, whole, tmp_path):
    job, draw = partial(train, copy_data, tmp_path, "cgru_tiny", FLAGS), random.Random(0)
    for _ in range(3):
        assert killed_at(draw.randint(5, 25), tmp_path, job, forked_for_training)
        assert all(torch.load(path)["model"] for path in tmp_path.glob("*.pt"))
    job()
    assert_same_models(tmp_path, whole)
    assert sorted(path.name for path in tmp_path.rglob("*.pt")) == sorted(contents(whole))


def test_a_full_disk_spares_the_last_checkpoints(copy_data, whole, tmp_path):
    job = partial(train, copy_data, tmp_path, "cgru_tiny", FLAGS)
    assert killed_at(25, tmp_path, job, forked_for_training)
    before = contents(tmp_path)
    on_a_full_disk(len(before["checkpoint_last.pt"]) // 2, "checkpoint", job, forked_for_training)
    assert contents(tmp_path) == before
    job()
    assert_same_models(tmp_path, whole)


def test_preparing_survives_a_kill_at_any_step_and_a_full_disk(copy_data, tmp_path):
    out, expected = tmp_path / "bin", contents(copy_data)
    job = partial(prepare, copy_data.parent, "en", "cs", out, TextOptions("none", "none"))
    job()
    on_a_full_disk(400, "bin", job)
    assert contents(out) == expected
    for step in range(1, 60):
        finished = not killed_at(step, tmp_path, job)
        # Between its two renamings, the earlier folder lies in the draft.
        assert contents(out if out.exists() else next(tmp_path.glob(".*/bin.old"))) == expected
        if finished:
            break
        job()
        assert not list(tmp_path.glob(".*/bin"))
        for empty_draft in list(tmp_path.glob(".*")):  # Each would be one more step.
            shutil.rmtree(empty_draft)
    assert finished and step > 15


@pytest.mark.parametrize(
    "limit",
    [
        "--max-epoch 1",
        "--max-update 2 --optimizer adadelta",  # Its options are stored as a Namespace.
        "--patience 1 --lr 1e-12",
        "--stop-at-score 100",
        "--stop-time-hours 1e-9",
    ],
)
def test_rerunning_a_finished_training_changes_nothing(copy_data, tmp_path, caplog, limit):
    caplog.set_level("INFO", "fairseq_plugins")
    states = []
    for _ in range(2):
        train(copy_data, tmp_path, "cgru_tiny", [*QUICK, *limit.split()])
        states.append({path: path.stat().st_mtime_ns for path in tmp_path.iterdir()})
    assert states[0] == states[1] != {}
    assert caplog.text.count(f"already trained: it has reached {limit.split()[0]}") == 1


def test_a_best_checkpoint_that_was_kept_alone_is_resumed(copy_data, whole, tmp_path):
    shutil.copy(whole / "checkpoint_best.pt", tmp_path)
    train(copy_data, tmp_path, "cgru_tiny", [*FLAGS, "--max-update", "1"])
    assert contents(tmp_path) == {"checkpoint_best.pt": contents(whole)["checkpoint_best.pt"]}


def test_fine_tuning_starts_from_a_models_folder(copy_data, whole, tmp_path):
    flags = [*SMALL, "--finetune-from-model", whole, "--max-update", "1", "--lr", "1e-12"]
    train(copy_data, tmp_path, "cgru_tiny", flags)
    best = torch.load(whole / "checkpoint_best.pt")
    torch.testing.assert_close(last(tmp_path)["model"], best["model"])


def test_a_checkpoint_that_does_not_fit_is_refused_by_name(copy_data, whole, tmp_path):
    good, path = contents(whole)["checkpoint_last.pt"], tmp_path / "checkpoint_last.pt"
    tuning = (tmp_path / "new", ["--finetune-from-model", path])
    for content, (out, flags), message in [
        (good[: len(good) // 2], (tmp_path, []), "damaged"),
        (b"a b c\n", tuning, "damaged"),
        (good, (tmp_path, ["--optimizer", "sgd"]), "Optimizer does not match"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"checkpoint_last.pt: {message}"):
            train(copy_data, out, "cgru_tiny", [*SMALL, *flags])
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lr 1e30", "diverged"),
        ("--max-tokens 1", "increasing the max number of allowed tokens"),
        ("--best-checkpoint-metric blue", "choose from loss, .*bleu"),
    ],
)
def test_flags_that_cannot_work_give_a_message(copy_data, tmp_path, flags, message):
    data = shutil.copytree(copy_data, tmp_path / "12:30")  # One folder, and not two shards.
    with pytest.raises(InputError, match=message):
        train(data, tmp_path, "cgru_tiny", [*SMALL, *flags.split()])


def open_all(folder):
    for split in ("train", "valid"):
        if folder.name == "monolingual":
            PreparedText(folder).dataset(split)
        else:
            PreparedData(folder).dataset(split, shuffle=False, raw=True)


@pytest.mark.parametrize("kind", ["analysed", "monolingual"])
def test_each_file_of_prepared_data_is_refused_by_name_if_damaged(kind, tmp_path):
    folder = shutil.copytree(RELEASED / kind, tmp_path / kind)
    for name, good in contents(folder).items():
        if name.startswith("dict."):
            continue  # Only fairseq's own tasks read these.
        for bad in (good[: len(good) // 3], b"", b"Some other text.\n" * 9):
            (folder / name).write_bytes(bad)
            with pytest.raises(InputError, match=name):
                open_all(folder)
        (folder / name).write_bytes(good)


def test_tokens_of_a_larger_vocabulary_are_refused(copy_data, tmp_path):
    folder = shutil.copytree(RELEASED / "plain", tmp_path / "mixed")
    shutil.copy(copy_data / "codec.json", folder)
    with pytest.raises(InputError, match=r"train\.en-cs\.en\.bin: damaged, or of other data"):
        open_all(folder)


def test_preparing_again_mends_damaged_data(copy_data, tmp_path):
    raw = copy_data.parent
    for job, names in [
        (partial(prepare, raw, "en", "cs"), ["codec.json"]),
        (
            partial(prepare_text, [raw / "train.cs"], None, "cs"),
            ["language_codec.json", "train.bin"],
        ),
    ]:
        job(out := tmp_path / names[0])
        good = contents(out)
        for name in names:
            (out / name).write_bytes(good[name][:20])
            job(out)
            assert contents(out) == good


@pytest.mark.parametrize(
    ("kind", "arch"),
    [("analysed", "gcn_tiny"), ("monolingual", "class_lm_tiny")],
)
def test_released_prepared_data_trains(kind, arch, tmp_path):
    language = {"task": TASK_NAME, "defaults": BASIC_OPTIONS} if kind == "monolingual" else {}
    flags = [*SMALL, "--max-epoch", "3", "--keep-last-epochs", "3", "--lr", "0.05"]
    flags += ["--warmup-updates", "0"]
    train(RELEASED / kind, tmp_path, arch, flags, **language)
    first = torch.load(tmp_path / "checkpoint1.pt")["extra_state"]["val_loss"]
    assert last(tmp_path)["extra_state"]["val_loss"] < first


def test_a_released_training_resumes_on_its_released_data(tmp_path):
    data = PreparedData(RELEASED / "plain")
    pair = data.dataset("train", shuffle=False)[0]
    assert data.codec.target.decode(pair["target"].tolist()) == "Byl malý."
    shutil.copytree(RELEASED / "unfinished", tmp_path, dirs_exist_ok=True)
    flags = ["--embed-dim", "2", "--hidden-dim", "2", "--max-epoch", "2"]
    train(data.folder, tmp_path, "cgru_tiny", flags)
    assert updates(tmp_path) == last(tmp_path)["last_optimizer_state"]["state"][0]["step"] == 2
    assert translate(tmp_path, ["He was small."]) != [""]
