import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.stats import geom, poisson

from fairseq_plugins.corpus import lexical_model, moore, sentence_alignment
from fairseq_plugins.corpus.beads import PAIRED_KINDS, STEPS, Band, bead_posteriors
from fairseq_plugins.corpus.length_model import length_evidence
from fairseq_plugins.corpus.moore import find_beads
from fairseq_plugins.corpus.sentence_alignment import align_sentences, filter_misaligned
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines, read_parallel


def band_of(sources, targets, margin=99):
    diagonal = np.arange(sources + 1) * targets // sources
    return Band.around(diagonal, diagonal, margin, targets)


def nodes_of(band):
    rows, columns = band.nodes(np.arange(band.size))
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def paths_to(node, nodes):
    if node == (0, 0):
        yield []
    for kind, (sources, targets) in enumerate(STEPS.tolist()):
        if (start := (node[0] - sources, node[1] - targets)) in nodes:
            yield from ([*path, (nodes.index(node), kind)] for path in paths_to(start, nodes))


@pytest.mark.parametrize("shape", [(1, 1, 9), (4, 4, 9), (5, 3, 1), (2, 6, 0), (5, 5, 1)])
def test_posteriors_equal_a_sum_over_every_path(shape):
    band = band_of(*shape)
    nodes = nodes_of(band)
    evidence = np.random.default_rng(0).normal(0, 3, (band.size, PAIRED_KINDS)).astype(np.float32)
    weights = np.exp(np.pad(evidence, [(0, 0), (0, 3)])) * moore.PRIORS
    expected, total = np.zeros(weights.shape), 0
    for path in paths_to(shape[:2], nodes):
        total += (weight := math.prod(weights[bead] for bead in path))
        for bead in path:
            expected[bead] += weight
    found = bead_posteriors(band, evidence, np.log(moore.PRIORS))
    assert found == pytest.approx(expected / total, abs=1e-5)
    assert sorted((j, i) for i, j in nodes) == nodes_of(band.transposed())


def test_length_evidence_is_poisson_over_the_observed_lengths():
    band = band_of(3, 3)
    evidence = length_evidence(band, np.array([2, 4, 0]), np.array([5, 5, 2]))
    # With their ends, the sentences have 3, 5, 1 and 6, 6, 3 words.
    alone = [([6, 6, 3].count(n) + 100 * geom.pmf(n, 1 / 5)) / 103 for n in range(10)]
    together = sum(alone[n] * alone[9 - n] for n in range(10))
    chances = poisson.pmf([3, 3, 9], [5 / 3, 10, 5 / 3]) / [alone[3], alone[3], together]
    assert evidence[-1] == pytest.approx(np.log(chances), abs=1e-5)


def test_word_evidence_equals_model_one_written_plainly():
    generator = random.Random(0)
    sources, targets = (
        [generator.choices(words, k=generator.randint(0, 5)) for _ in range(6)]
        for words in ("abcd7", "wxyz7")
    )
    trained, table = [(0, 0), (1, 1), (3, 2), (5, 5)], defaultdict(lambda: 1.0)
    for _ in range(lexical_model.ITERATIONS):
        own = {pair: Counter() for pair in trained}
        for i, j in trained:
            given = [None, *sources[i]]
            for e, f in ((e, f) for e in given for f in targets[j]):
                own[i, j][e, f] += table[e, f] / sum(table[other, f] for other in given)
        counts = sum(own.values(), Counter())
        table = {(e, f): c / sum(counts[e, g] for g in "wxyz7") for (e, f), c in counts.items()}
    unigrams = Counter(word for words in targets for word in words)
    prior = lexical_model.PRIOR_COUNT

    def expected(source_indices, target_indices):
        total = 0
        for j, f in ((n, word) for n in target_indices for word in targets[n]):
            chances, alone = [], unigrams[f] / unigrams.total()
            for i, e in ((n, word) for n in source_indices for word in [None, *sources[n]]):
                others = counts - own.get((i, j), Counter())
                copy = lexical_model.COPY_SHARE * (e in unigrams)
                smoothed = others[e, f] + prior * ((1 - copy) * alone + copy * (e == f))
                chances.append(smoothed / (sum(others[e, g] for g in "wxyz7") + prior))
            total += math.log(np.mean(chances) / alone)
        return total

    texts = lexical_model.number_texts(*(list(map(" ".join, s)) for s in (sources, targets)))
    lexicon = lexical_model.train_lexicon(*texts, np.array([0, 1, -1, 2, -1, 5]))
    band = band_of(6, 6)
    evidence = lexical_model.word_evidence(band, *texts, lexicon)
    for (i, j), found in zip(nodes_of(band), evidence, strict=True):
        for (a, b), value in zip(STEPS[:PAIRED_KINDS], found, strict=True):
            if i >= a and j >= b:
                assert value == pytest.approx(expected(range(i - a, i), range(j - b, j)), abs=1e-3)


@pytest.fixture(scope="module")
def pairs():
    """Sentences of many lengths, translated word for word."""
    generator = random.Random(0)
    texts = [generator.choices(range(300), k=generator.randint(6, 25)) for _ in range(500)]
    return [tuple(" ".join(f"{side}{n}" for n in text) for side in "st") for text in texts]


def test_joined_missing_and_blank_lines_are_aligned(pairs, corpus, out, tmp_path):
    source, target = map(list, zip(*pairs, strict=True))
    del target[300:380]  # Further than the first band reaches.
    source[20:22], target[10:12] = [" ".join(source[20:22])], [" ".join(target[10:12])]
    files = [*corpus(["", *source], "a"), *corpus(target, "b")]
    report = align_sentences(files, out, dropped=tmp_path / "d", beads_file=tmp_path / "b")
    written = list(read_parallel(*out))
    assert len(written) == 418 and all(s.replace("s", "t") == t for s, t in written)
    assert report.dropped == {"source line, no sure counterpart": 80, "source line, empty": 1}
    assert list(read_lines(tmp_path / "b"))[10].startswith("12,13\t11\t")
    assert list(read_lines(tmp_path / "d"))[1].split("\t")[::2] == ["301", pairs[300][0]]
    assert align_sentences(files, out, one_to_one=True).kept == 416


@pytest.mark.parametrize("part_size", [1000, 240])
def test_the_filter_drops_the_wrong_pairs(pairs, corpus, out, monkeypatch, part_size):
    monkeypatch.setattr(sentence_alignment, "PART_SIZE", part_size)
    partners = {n: n + 1 for n in range(100, 110)} | {n: n - 40 for n in range(300, 350)} | {7: 400}
    rows = [(source, pairs[partners.get(n, n)][1]) for n, (source, _) in enumerate(pairs)]
    filter_misaligned(corpus(rows), out)
    kept = [rows.index(row) for row in read_parallel(*out)]
    assert kept == sorted(kept) and len(kept) >= 435 and len(partners.keys() & kept) <= 3


def test_tiny_empty_and_huge_texts():
    assert find_beads([], ["a"]) == find_beads(["a"], []) == []
    for source, target in ((["Hello."], ["Ahoj."]), ([""], [""]), (["a " * 9999], ["b " * 9999])):
        assert [bead[:2] for bead in find_beads(source, target)] == [(range(1), range(1))]
    assert len(find_beads(["a b"], ["c d"] * 200)) <= 1


def test_a_search_beyond_the_limit_is_refused(pairs, monkeypatch):
    monkeypatch.setattr(moore, "MAX_NODES", 20_000)
    source, target = zip(*pairs, strict=True)
    with pytest.raises(InputError, match="align the texts in parts"):
        find_beads(source, target[:200] + target[350:])


def test_the_command_filters_and_checks_its_threshold(morphmt, pairs, corpus, out):
    command = ("align-sentences", *corpus([*pairs, (pairs[0][0], pairs[9][1])]), "--out", *out)
    assert "1 dropped: misaligned" in morphmt(*command, "--filter").stderr
    assert "at least 0.5" in morphmt(*command, "--threshold", "0.2", fails=True).stderr
