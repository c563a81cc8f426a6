import random
from itertools import product

import pytest

from fairseq_plugins.morphology.kbest import k_best


def test_it_equals_brute_force():
    generator = random.Random(1)
    for _ in range(300):
        positions = [
            list(zip("abcd", sorted(generator.choices(range(-6, 1), k=size))[::-1], strict=False))
            for size in generator.choices(range(1, 5), k=generator.randrange(6))
        ]
        every = {
            tuple(form for form, _ in picked): sum(score for _, score in picked)
            for picked in product(*positions)
        }
        k = generator.randint(1, 30)
        found = {tuple(forms): score for forms, score in k_best(positions, k)}
        assert list(found.values()) == pytest.approx(sorted(every.values(), reverse=True)[:k])
        assert found.items() <= every.items()
