import math
import random
from collections import Counter
from itertools import combinations

import pytest

from fairseq_plugins.evaluation import beer
from fairseq_plugins.evaluation.metrics import make_metric


def items(words):
    """Every multiset of a sentence, counted the slow and literal way."""
    text = " ".join(words)
    for n in range(1, 7):
        yield f"char{n}", Counter(text[i : i + n - 1] for i in range(len(text) - n + 1))
    for n in range(1, 5):
        inner = [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]
        yield f"ngram{n}", Counter([*inner, ("<S>", *words[:n]), (*words[-n:], "</S>")])
    for gap in (1, 2, 3, 4, 1000000):
        pairs = combinations(range(len(words)), 2)
        yield f"skip{gap}", Counter((words[i], words[j]) for i, j in pairs if j - i - 1 <= gap)


def literal_beer(words, reference):
    total = 0
    for (name, ours), (_, theirs) in zip(items(words), items(reference), strict=True):
        overlap = (ours & theirs).total()
        a, b = sorted(overlap / side.total() if side else 0 for side in (ours, theirs))
        features = a, b, 2 * a * b / (a + b) if overlap else 0, math.sqrt(a * b)
        total += sum(w * x for w, x in zip(beer.OVERLAP_WEIGHTS[name], features, strict=True))
    for weight, lengths in (
        (-0.10002 / 2.25, (len(" ".join(words)), len(" ".join(reference)))),
        (0.00363 * 3 / 11, (len(words), len(reference))),
    ):
        total += weight * (max(lengths) / min(lengths) - 1 if min(lengths) else 100000)
    return min(100, max(0, 8.58046 + 20.51272 * total))


def test_beer_equals_its_definition():
    rng = random.Random(1)
    words = ["a", "māja", "mājas", "liela", "Liela", "ir", "."]
    pairs = [[rng.choices(words, k=rng.randint(0, 12)) for _ in "hr"] for _ in range(150)]
    metric = make_metric("beer")
    statistics = metric.statistics(
        [" ".join(pair[0]) for pair in pairs], [[" ".join(pair[1])] for pair in pairs]
    )
    expected = [literal_beer(*pair) for pair in pairs]
    assert metric.sentence_scores(statistics) == pytest.approx(expected)
    assert metric.score(statistics.sum(axis=0)) == pytest.approx(sum(expected) / len(pairs))


@pytest.mark.parametrize(
    ("references", "score"),
    [(["the large house"], 50.18), (["the large house", "the big house", "a cat"], 94.89)],
)
def test_beer_takes_the_best_reference(references, score):
    found = make_metric("beer").corpus_score(["the big house"], [references])
    assert found == pytest.approx(score, abs=0.005)
