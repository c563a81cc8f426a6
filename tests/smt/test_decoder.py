"""The decoder beside exhaustive search, with every feature computed from its definition."""

import math
import random
from collections import Counter
from functools import cache
from itertools import pairwise

import kenlm
import numpy as np
import pytest
import torch

import smt_oracle
from fairseq_plugins.lm.train import train as train_lm
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.smt.bilingual_training import BilingualModel
from fairseq_plugins.smt.features import initial_weights
from fairseq_plugins.smt.moses_export import export_moses
from fairseq_plugins.smt.settings import REORDERINGS, SearchOptions, TrainingOptions
from fairseq_plugins.smt.storage import Model
from fairseq_plugins.smt.system import PhraseBasedSystem
from smt_helpers import build_model, random_corpus, read_tables

EVERYTHING = [*REORDERINGS, "operations", "bilingual", "lm0", "lm1"]
NETWORK_WORDS = 3 + 5  # The others are unknown to it.
NO_PRUNING = {"beam": 20_000, "pop_limit": 100_000, "table_limit": 1000}


class Oracle:
    def __init__(self, folder, corpus):
        """The network is random, so that every part of its context matters."""
        torch.manual_seed(0)
        self.network = BilingualModel(NETWORK_WORDS, torch.ones(NETWORK_WORDS), 4, 9).eval()
        for parameter in self.network.parameters():
            torch.nn.init.normal_(parameter, std=0.4)
        options = TrainingOptions(
            max_phrase_length=3, reordering=REORDERINGS, operations=True, bilingual=True
        )
        with pytest.MonkeyPatch.context() as patch:
            name = "fairseq_plugins.smt.bilingual_training.train_bilingual"
            patch.setattr(name, lambda *_: self.network.network())
            news = [["A", "new", "B"], ["new", "C"], ["D", "D", "A"]]
            self.model = Model(build_model(folder / "model", corpus, options, [news]))
        export_moses(folder / "model", folder / "moses")
        self.table = read_tables(folder / "moses")
        self.counts = Counter(word for source, _, _ in corpus for word in source)
        sequences = [self.operations([(0, *row)]).sequence for row in corpus]
        self.lms = []
        for text, order in (([row[1] for row in corpus], 3), (news, 2), (sequences, 5)):
            train_lm(map(" ".join, text), folder / "lm.arpa", order, use_lmplz=False)
            self.lms.append(kenlm.Model(str(folder / "lm.arpa")))
        self.options, self.predict = cache(self.options), cache(self.predict)

    def options(self, phrase):
        found = [
            {**entry, "target": key[1]} for key, entry in self.table.items() if key[0] == phrase
        ]
        copy = {"target": phrase, "scores": [1] * 4, "reordering": [1] * 18, "links": {(0, 0)}}
        return found if found or len(phrase) > 1 else [{**copy, "is_copy": True}]

    def operations(self, phrases):
        operations = smt_oracle.Operations(lambda word: self.counts[word] <= 1)
        for phrase in phrases:
            operations.add_phrase(*phrase)
        return operations

    def predict(self, context, word):
        with torch.no_grad():
            return float(
                self.network.states(torch.tensor([context])) @ self.network.output.weight[word]
            )

    def bilingual(self, source, target, affiliates):
        def ids(words, vocabulary):
            return [vocabulary.index(w) if w in vocabulary[:NETWORK_WORDS] else 0 for w in words]

        source = [1] * 4 + ids(source, self.model.source_words) + [2] * 5
        target = [1] * 4 + ids(target, self.model.target_words) + [2]
        return sum(
            self.predict((*source[middle : middle + 9], *target[e : e + 4][::-1]), target[e + 4])
            for e, middle in enumerate(affiliates)
        )

    def features(self, source, derivation):
        """In the order of `initial_weights(EVERYTHING)`."""
        options = [option for _, _, option in derivation]
        target = [word for option in options for word in option["target"]]
        operations = self.operations(
            (a, source[a:b], o["target"], o["links"]) for a, b, o in derivation
        )
        affiliates = [
            start + place
            for start, _, option in derivation
            for place in smt_oracle.affiliates(len(option["target"]), option["links"])
        ]
        return " ".join(target), [
            *(sum(math.log(option["scores"][k]) for option in options) for k in range(4)),
            -len(target),
            len(options),
            -100 * sum("is_copy" in option for option in options),
            -sum(abs(new[0] - old[1]) for old, new in pairwise([(0, 0), *derivation])),
            *smt_oracle.reordering_features(derivation),
            self.lms[2].score(" ".join(operations.sequence)) * math.log(10),
            *(operations.distance, operations.insertions, operations.open, operations.deleted),
            self.bilingual(source, target, [*affiliates, len(source)]),
            *(lm.score(" ".join(target)) * math.log(10) for lm in self.lms[:2]),
        ]


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    corpus = random_corpus(3, 16, "abcdefghijklmn", "ABCDEFGH", longest=7)
    return Oracle(tmp_path_factory.mktemp("oracle"), corpus), corpus


def random_weights(generator, components):
    return {name: w + generator.gauss(0, 0.3) for name, w in initial_weights(components).items()}


@pytest.mark.parametrize("seed", range(24))
def test_without_pruning_the_lists_are_those_of_exhaustive_search(oracle, seed):
    (oracle, corpus), generator = oracle, random.Random(seed)
    # One component alone is a stricter test of its state, which another's might make redundant.
    components = [EVERYTHING[seed % 7]] if seed < 14 else EVERYTHING
    limit, derivations = (0, 2, 3, 6, 60)[seed % 5], []
    while not 30 <= len(derivations) <= 2500:
        source = generator.choice(corpus)[0][generator.randrange(3) :][:5]
        if generator.random() < 0.5:
            source.insert(generator.randint(0, len(source)), generator.choice(["new", "newer"]))
        found = smt_oracle.derivations(source, oracle.options, limit)
        derivations = [derivation for derivation, _ in zip(found, range(2501), strict=False)]
    weights, best = random_weights(generator, components), {}
    for derivation in derivations:
        text, values = oracle.features(source, derivation)
        features = dict(zip(initial_weights(EVERYTHING), values, strict=True))
        score = sum(weight * features[name] for name, weight in weights.items())
        best.setdefault(text, []).append((score, [features[name] for name in weights]))
    ranked = sorted((max(found)[0] for found in best.values()), reverse=True)

    for nbest in (1, 500):
        options = SearchOptions(nbest=nbest, distortion_limit=limit, **NO_PRUNING)
        [found] = PhraseBasedSystem(oracle.model, options, Weights(weights)).search(
            [" ".join(source)]
        )
        assert [entry.score for entry in found] == pytest.approx(ranked[:nbest], abs=1e-3)
        assert len({entry.text for entry in found}) == len(found)
        for entry in found:
            values = [entry.features[name] for name in weights]
            assert np.dot(values, list(weights.values())) == pytest.approx(entry.score, abs=1e-4)
            assert entry.score == pytest.approx(max(best[entry.text])[0], abs=1e-3)
            assert any(np.allclose(values, other, atol=1e-3) for _, other in best[entry.text])


@pytest.mark.parametrize("seed", range(6))
def test_pruned_search_of_long_sentences_stays_consistent(oracle, seed):
    (oracle, corpus), generator = oracle, random.Random(seed)
    line = " ".join(word for row in generator.choices(corpus, k=10 + 10 * seed) for word in row[0])
    weights = Weights(random_weights(generator, EVERYTHING))
    limits = {"beam": (1, 5, 30)[seed % 3], "distortion_limit": (60, 6)[seed % 2], "pop_limit": 40}
    [best], found = (
        next(
            PhraseBasedSystem(oracle.model, SearchOptions(nbest=n, **limits), weights).search(
                [line]
            )
        )
        for n in (1, 100)
    )
    assert found[0] == best
    assert all(one.score >= other.score - 1e-6 for one, other in pairwise(found))
    for entry in found:
        total = sum(weights.features[name] * value for name, value in entry.features.items())
        assert total == pytest.approx(entry.score, abs=1e-4)
        assert -entry.features["WordPenalty0"] == len(entry.text.split())


def test_equal_scores_do_not_stall_the_nbest_search(oracle):
    weights = Weights(dict.fromkeys(initial_weights(EVERYTHING), 0.0))
    system = PhraseBasedSystem(oracle[0].model, SearchOptions(nbest=500), weights)
    assert len(next(system.search(["a b c d e f g h " * 5]))) == 500
