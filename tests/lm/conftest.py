import random

import pytest


@pytest.fixture(scope="session")
def corpus():
    """Seeded sentences with Zipfian words, recurring phrases and some empty lines."""

    def make(size, vocabulary=200, seed=0):
        rng = random.Random(seed)
        words = [f"slovo{'ž' * (rank % 3)}{rank}" for rank in range(vocabulary)]
        chances = [1 / (rank + 1) for rank in range(vocabulary)]
        phrases = [rng.choices(words, chances, k=rng.randint(1, 4)) for _ in range(vocabulary)]
        return [sum(rng.choices(phrases, chances, k=rng.randint(0, 4)), []) for _ in range(size)]

    return make


@pytest.fixture(scope="session")
def entries():
    """An ARPA file as {n-gram: (log probability, back-off)}, read independently of the package."""

    def read(path):
        rows = [line.split("\t") for line in path.read_text().split("\n") if "\t" in line]
        return {tuple(row[1].split(" ")): (float(row[0]), float((*row, 0)[2])) for row in rows}

    return read
