import numpy as np
import pytest

from fairseq_plugins.reranking.nbest import Hypothesis


@pytest.fixture(scope="session")
def noisy_lists():
    """References, and lists of damaged copies whose features hint at the damage.

    `wrong` and `lost` count replaced and dropped words, in very different units. The total score,
    which orders the lists, is only `noise`.
    """

    def make(sentences=40, size=12, seed=0):
        random = np.random.default_rng(seed)
        lists, references = [], []
        for _ in range(sentences):
            words = [f"slovo{number}" for number in random.integers(500, size=14)]
            hypotheses = []
            for _ in range(size):
                fates = random.choice(3, size=len(words), p=[0.7, 0.15, 0.15])
                kept = [
                    (w, "chyba")[fate] for w, fate in zip(words, fates, strict=True) if fate < 2
                ]
                features = {
                    "wrong": 1e4 * ((fates == 1).sum() + random.normal(0, 0.3)),
                    "lost": 1e-2 * ((fates == 2).sum() + random.normal(0, 0.3)),
                    "noise": random.normal(),
                    "constant": 0.1,
                }
                hypotheses.append(Hypothesis(" ".join(kept), features, features["noise"]))
            lists.append(sorted(hypotheses, key=lambda hypothesis: -hypothesis.score))
            references.append([" ".join(words)])
        return lists, references

    return make
