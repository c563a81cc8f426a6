import math
from collections import Counter

import pytest

from fairseq_plugins.morphology.clusters import Thresholds, learn_clusters, merging_gains

NOM, GEN, DAT, PLURAL = "NOUN|Case=Nom", "NOUN|Case=Gen", "NOUN|Case=Dat", "NOUN|Number=Plur"
ANY = Thresholds(1, 1)


def test_gains_follow_the_formula():
    translations = {
        ("kočka", NOM): Counter(cat=6, kitten=2),
        ("kočka", GEN): Counter(cat=3, of=1),
        ("pes", NOM): Counter(dog=4),
    }
    alone = -(3 / 4 * math.log2(3 / 4) + 1 / 4 * math.log2(1 / 4))
    together = -sum(n / 12 * math.log(n / 12, 3) for n in (9, 2, 1))
    expected = 8 / 16 * alone + 4 / 16 * alone - 12 / 16 * together
    assert merging_gains(translations, ANY) == {frozenset((NOM, GEN)): pytest.approx(expected)}


def test_cases_merge_and_numbers_do_not():
    translations = {
        ("kočka", NOM): Counter(cat=60, kitten=5),
        ("kočka", GEN): Counter(cat=30, of=4),
        ("kočka", PLURAL): Counter(cats=50),
    }
    clusters = learn_clusters(translations, [PLURAL, NOM, GEN, "ADJ|Case=Nom"], ANY)
    assert list(clusters.values()) == ["NOUN+1", "NOUN+2", "NOUN+2", "ADJ+1"]


def test_one_pair_without_a_common_lemma_blocks_a_merge():
    translations = {
        (lemma, tag): Counter(word=5)
        for lemma, tag in [("a", NOM), ("a", GEN), ("b", GEN), ("b", DAT)]
    }
    clusters = learn_clusters(translations, [NOM, GEN, DAT], ANY)
    assert clusters[NOM] == clusters[GEN] != clusters[DAT]


def test_rare_lemmas_and_forms_do_not_count():
    translations = {("a", NOM): Counter(word=20), ("a", GEN): Counter(word=2)}
    assert merging_gains(translations, Thresholds(22, 2))
    assert not merging_gains(translations, Thresholds(23, 2))
    assert not merging_gains(translations, Thresholds(22, 3))


def test_thresholds_are_the_papers_for_a_large_corpus_and_lower_for_a_small_one():
    assert Thresholds().for_corpus(50_000_000) == (100, 10)
    assert Thresholds().for_corpus(20_000) == (30, 3)
