import math
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from fairseq_plugins.lm import classes as classes_module
from fairseq_plugins.lm.classes import exchange, word_classes
from fairseq_plugins.text.errors import InputError


def objective(text, class_of):
    """mkcls's, straight from its definition."""
    pairs = list(pairwise(class_of[word] for word in [0, *text]))
    joint, left, right = (
        sum(n * math.log(n) for n in Counter(events).values())
        for events in (pairs, *zip(*pairs, strict=True))
    )
    return joint - left - right


def random_text(seed, size):
    """Zipfian ids with runs of one word, empty sentences and perhaps ids that never occur."""
    rng = random.Random(seed)
    words = rng.choices(range(size), [1 / (rank + 1) for rank in range(size)], k=150)
    return [word for word in words for _ in range(rng.choice([1, 1, 1, 3]))] + [0]


@pytest.mark.parametrize("table_size", [4, 1 << 10])
@pytest.mark.parametrize("seed", range(6))
def test_no_single_move_improves_the_objective(seed, table_size, monkeypatch):
    monkeypatch.setattr(classes_module, "_TABLE_SIZE", table_size)
    size, classes, reserved = 25, 2 + seed, 1 + seed % 2
    text = random_text(seed, size)
    class_of = exchange(np.array(text), size, classes, reserved=reserved).tolist()
    assert class_of[:reserved] == list(range(reserved))
    assert set(class_of[reserved:]) == set(range(reserved, reserved + classes))
    reached = objective(text, class_of)
    for word in range(reserved, size):
        for other in range(reserved, reserved + classes):
            moved = [*class_of[:word], other, *class_of[word + 1 :]]
            assert objective(text, moved) < reached + 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_a_sweep_makes_the_moves_that_brute_force_makes(seed):
    text, classes = random_text(seed, 20), range(1, 5)
    order = sorted(range(1, 20), key=lambda word: -text.count(word))
    expected = {0: 0} | {word: 1 + rank % 4 for rank, word in enumerate(order)}
    for word in order:
        scores = {other: objective(text, expected | {word: other}) for other in classes}
        if max(scores.values()) > scores[expected[word]] + 1e-6:
            expected[word] = max(scores, key=scores.get)
    assert dict(enumerate(exchange(np.array(text), 20, 4, sweeps=1))) == expected


def test_parts_of_speech_are_found():
    kinds = [["ten", "můj", "náš"], ["pes", "kůň", "<s>", "lev"], ["spí", "jí"]]
    rng = random.Random(0)
    found = word_classes(([rng.choice(kind) for kind in kinds] for _ in range(200)), 3)
    groups = {frozenset(word for word in found if found[word] == n) for n in (1, 2, 3)}
    assert groups == set(map(frozenset, kinds))
    assert list(found.values()) == sorted(found.values())


def test_with_classes_to_spare_each_word_has_its_own():
    assert word_classes([["a", "b", "a"], []], 10) == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    "sentences, options, message",
    [
        ([[], []], {}, "no words"),
        ([["a"]], {"classes": 0}, "from 1 to 10,000"),
        ([["a"]], {"classes": 10_001}, "from 1 to 10,000"),
        ([["a"]], {"sweeps": 0}, "at least 1"),
    ],
)
def test_bad_input_is_refused(sentences, options, message):
    with pytest.raises(InputError, match=message):
        word_classes(sentences, **options)
