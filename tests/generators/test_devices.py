import threading

import pytest
import torch

from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.devices import choose_devices, map_over
from fairseq_plugins.generators.nk_best import NkBestTranslator
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.text.errors import InputError
from neural_helpers import random_lines, random_model, word_codec

LINES = random_lines([3, 0, 9, 1, 5, 12, 3, 7, 2, 11, 4, 8, 6] * 2)
SEARCH = SearchConfig(beam=3, max_length_ratio=0.5, max_length_extra=2)
SEVERAL = [
    "cpu,cpu,cpu",
    pytest.param(
        "all", marks=pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
    ),
]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, codec = tmp_path_factory.mktemp("models"), word_codec()
    for seed in range(2):
        save_model(folder / f"{seed}.pt", random_model(codec, seed, affix_length=3), codec)
    return sorted(folder.iterdir())


@pytest.mark.parametrize("devices", SEVERAL)
def test_several_devices_translate_and_score_as_one_does(models, devices):
    one, several = (Translator(models, SEARCH, batch_size=2, device=d) for d in ("cpu", devices))
    assert len({id(replica.members[0]) for replica in several.replicas}) > 1
    texts = list(one.translate(LINES))
    assert list(several.translate(LINES)) == texts
    assert len(set(texts)) > 6
    expected, scores = (
        [entry.log_probability for entry in own.score(zip(LINES, texts, strict=True))]
        for own in (one, several)
    )
    assert scores == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("devices", SEVERAL)
def test_rescorers_use_the_same_devices(models, devices):
    one, several = (
        NkBestTranslator(models[0], models[1:], SEARCH, batch_size=2, device=d)
        for d in ("cpu", devices)
    )
    assert len(several.rescorers["rescorer1"].translator.replicas) == len(several.replicas) > 1
    assert list(several.translate(LINES)) == list(one.translate(LINES))


def test_workers_run_at_once_each_on_one_job_and_results_keep_their_order():
    together, threads = threading.Barrier(3, timeout=60), torch.get_num_threads()

    def work(worker, job):
        together.wait()
        return worker, job

    workers, jobs = zip(*map_over("abc", work, range(9)), strict=True)
    assert jobs == tuple(range(9))
    assert [sorted(workers[start : start + 3]) for start in (0, 3, 6)] == [list("abc")] * 3
    assert torch.get_num_threads() == threads


def test_a_workers_fault_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_over("ab", lambda _, job: 1 / job, [3, 2, 0, 1, 4])


@pytest.mark.parametrize(
    ("gpus", "names", "expected"),
    [
        (0, None, ["cpu"]),
        (0, "all", ["cpu"]),
        (2, None, ["cuda"]),
        (2, "all", ["cuda:0", "cuda:1"]),
        (3, "cuda:2, cuda:0", ["cuda:2", "cuda:0"]),
    ],
)
def test_devices_are_named_in_a_list(monkeypatch, gpus, names, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    assert choose_devices(names) == expected


def test_a_missing_device_is_refused_with_those_that_exist(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(InputError, match="no device 'cuda:1'; choose from cuda, cuda:0, cpu"):
        choose_devices("cuda:0,cuda:1")


def test_search_gives_the_threads_back_that_it_borrows(models, two_threads):
    ensemble = Translator(models, device="cpu").ensemble
    with pytest.raises(KeyboardInterrupt), ensemble.stepping(rows=5):
        assert torch.get_num_threads() == 1
        raise KeyboardInterrupt
    assert torch.get_num_threads() == 2
