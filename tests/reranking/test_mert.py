from itertools import combinations, pairwise

import numpy as np
import pytest

from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.reranking.mert import Mert, line_search
from fairseq_plugins.reranking.tuning_set import TuningSet, measure


def random_lists(seed, metric, width=2):
    """Odd seeds have small whole features: parallel, equal and concurrent lines abound."""
    random = np.random.default_rng(seed)

    def sentence():
        return " ".join(random.choice(list("abc"), size=random.integers(4, 9)))

    sizes = random.integers(1, 25, size=6)
    texts = [[sentence() for _ in range(size)] for size in sizes]
    statistics = np.concatenate(measure(texts, [[sentence()] for _ in sizes], metric))
    shape = (sizes.sum(), width)
    features = random.integers(-4, 5, size=shape) if seed % 2 else random.normal(size=shape)
    return TuningSet(features, statistics, sizes, metric)


def brute_force_gain(lists, slopes, intercepts):
    """Rank anew between every two neighbouring crossings of any two lines of a sentence."""
    sentences = [range(start, end) for start, end in pairwise(lists.offsets)]
    crossings = sorted(
        {
            (intercepts[i] - intercepts[j]) / (slopes[j] - slopes[i])
            for rows in sentences
            for i, j in combinations(rows, 2)
            if slopes[i] != slopes[j]
        }
    )
    ends = np.array([crossings[0] - 1, *crossings, crossings[-1] + 1])
    return gains_at(lists, slopes, intercepts, (ends[1:] + ends[:-1]) / 2).max()


def gains_at(lists, slopes, intercepts, steps):
    scores = intercepts + np.outer(steps, slopes)
    chosen = [start + scores[:, start:end].argmax(axis=1) for start, end in pairwise(lists.offsets)]
    return lists.gain(lists.statistics[chosen].sum(axis=0))


@pytest.mark.parametrize("spec", ["bleu", "ter", "8*bleu-ter"])
def test_line_search_finds_what_brute_force_finds(spec):
    for seed in range(40):
        lists = random_lists(seed, make_metric(spec))
        slopes, intercepts = np.ascontiguousarray(lists.features.T)
        step, gain = line_search(lists, slopes, intercepts, lists.winners(np.array([0.0, 1.0])))
        assert gain == pytest.approx(brute_force_gain(lists, slopes, intercepts))
        assert gain == pytest.approx(gains_at(lists, slopes, intercepts, [step])[0])


def test_two_weights_reach_the_global_optimum():
    for seed in range(10):
        lists = random_lists(seed, make_metric("bleu"))
        first, second = lists.features.T
        best = max(brute_force_gain(lists, first, sign * second) for sign in (1, -1))
        assert lists.score(Mert().fit(lists, np.zeros(2))) >= best - 1e-9


def test_restarts_escape_local_optima_and_are_reproducible():
    gains = []
    for seed in range(6):
        lists, start = random_lists(seed, make_metric("bleu"), width=5), np.ones(5)
        restarted = Mert(restarts=4).fit(lists, start)
        assert restarted.tolist() == Mert(restarts=4).fit(lists, start).tolist()
        assert np.abs(restarted).sum() == pytest.approx(5)
        gains.append(lists.score(restarted) - lists.score(Mert(restarts=0).fit(lists, start)))
    assert min(gains) >= 0 < max(gains)
