import random
from itertools import product

import pytest

from fairseq_plugins.combination.alignment import (
    CASE_MATCH,
    NO_MATCH,
    STEM_MATCH,
    UNALIGNED,
    align,
    match_kinds,
)


def partners(first, second):
    first, second = first.split(), second.split()
    return align([first, second]).links[0, : len(first), 1].tolist()


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("Rīga", "rīga", CASE_MATCH),
        ("talossa", "Talon", STEM_MATCH),
        ("byl", "byla", STEM_MATCH),
        ("pārvalde", "pārdot", NO_MATCH),
        ("je", "jej", NO_MATCH),
        ("2016", "2017", NO_MATCH),
    ],
)
def test_words_match_by_case_or_stem(first, second, kind):
    kinds = match_kinds([first, second])
    assert kinds[0, 1] == kinds[1, 0] == kind


def test_an_exact_match_beats_a_nearer_stem_match():
    assert partners("talon", "talot ja talon") == [2]


def test_one_chunk_beats_a_shorter_distance():
    assert partners("the cat", "the dog and the cat") == [3, 4]


def test_distance_breaks_ties():
    assert partners("x y z ,", ", a b c ,") == [UNALIGNED] * 3 + [4]


def test_an_empty_translation_has_no_links():
    assert partners("a b", "") == [UNALIGNED] * 2


def test_the_alignment_is_as_good_as_the_best_of_all():
    vocabulary = ["a", "A", "b", ",", "talo", "talon", "c"]
    kinds = match_kinds(vocabulary)

    def cost(first, second, chosen):
        links = {(i, j) for i, j in enumerate(chosen) if j != UNALIGNED}
        covered = sum(1 if kinds[first[i], second[j]] == STEM_MATCH else 2 for i, j in links)
        chunks = sum((i - 1, j - 1) not in links for i, j in links)
        return -covered, chunks, sum(abs(i - j) for i, j in links)

    def is_one_to_one(chosen):
        linked = [j for j in chosen if j != UNALIGNED]
        return len(set(linked)) == len(linked)

    generator = random.Random(1)
    for _ in range(300):
        first, second = (generator.choices(range(7), k=generator.randint(1, 7)) for _ in range(2))
        options = [[UNALIGNED, *kinds[word, second].nonzero()[0]] for word in first]
        best = min(cost(first, second, c) for c in product(*options) if is_one_to_one(c))
        links = align([[vocabulary[word] for word in words] for words in (first, second)]).links
        found = links[0, : len(first), 1].tolist()
        assert cost(first, second, found) == best
        assert all(links[1, j, 0] == i for i, j in enumerate(found) if j != UNALIGNED)
