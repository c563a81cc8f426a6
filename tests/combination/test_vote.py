import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from fairseq_plugins.combination.combine import Combiner, tune_combination
from fairseq_plugins.combination.guards import count_faults, make_guards
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.trust import trust_equally
from fairseq_plugins.combination.vote.ballots import Ballot
from fairseq_plugins.combination.vote.line_search import make_channel
from fairseq_plugins.combination.vote.ngram_votes import ORDER, count_votes, filled_slots
from fairseq_plugins.combination.vote.seams import WORD, spliced
from fairseq_plugins.combination.vote.splicing import climb, measure
from fairseq_plugins.combination.vote.tokens import read_translations
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.text.errors import InputError

WORDS = [
    a + b + c for a in ("ka", "lo", "mu", "pe", "si") for b in "rtvzn" for c in ("a", "ou", "em")
]


def pool_of(rows):
    return Pool(rows, [f"s{number}" for number in range(len(rows[0]))], "cs")


BY_WORDS = {"splice": "word"}


def combine(*lines, **settings):
    return next(Combiner.make(pool_of([lines]), options=BY_WORDS, **settings).translations())


def ballot_and_guards(lines):
    ballot = Ballot(read_translations(lines, "cs"), np.full(len(lines), 1 / len(lines)))
    inputs = [ballot.tokens[own] for own in ballot.translations()]
    return ballot, make_guards(ballot.vocabulary, inputs, ballot.trust)


def garble(rng, line, rate):
    return " ".join(rng.choice(WORDS) if rng.random() < rate else word for word in line.split())


def sentences(rng, count):
    return [" ".join(rng.sample(WORDS, rng.randint(6, 14))) for _ in range(count)]


def bleu(lines, truth):
    return make_metric("bleu").corpus_score(list(lines), [[line] for line in truth])


def ngrams(symbols, order):
    return Counter(tuple(symbols[i : i + order]) for i in range(len(symbols) - order + 1))


@pytest.mark.parametrize("seed", range(20))
def test_filled_slots_count_clipped_matches_with_every_system(seed):
    rng = np.random.default_rng(seed)
    *systems, hypothesis = (
        rng.integers(3, size=rng.integers(25), dtype=np.int32) for _ in range(4)
    )
    table = count_votes(np.concatenate(systems), np.cumsum([len(s) for s in systems]), 4)
    slots = filled_slots(table, 4, hypothesis)
    for order in range(1, 5):
        votes = table.votes[slots[table.grams[table.slot_grams[slots], ORDER] == order]].sum(axis=0)
        wanted = [(ngrams(hypothesis, order) & ngrams(s, order)).total() for s in systems]
        assert votes.tolist() == wanted


@pytest.mark.parametrize("seed", range(20))
def test_the_gain_of_a_splice_is_the_change_in_the_full_score(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    words = ["a", "ab", "ba", "bab", "c"]
    lines = [" ".join(rng.choices(words, k=rng.randint(1, 12))) for _ in range(4)]
    ballot, guards = ballot_and_guards(lines)
    channels, weights = [], []
    for unit, orders in (("word", 4), ("character", 6)):
        tally = ballot.tally(unit)
        weights.append(numbers.normal(size=orders + 2))
        coefficients = numbers.normal(size=(orders, tally.evidence.shape[1]))
        channels.append(make_channel(tally, coefficients, weights[-1]))
    guards.least[:], guards.most[:] = 0, 1000

    def score(hypothesis):
        tokens, ends = ballot.tokens[hypothesis], np.array([len(hypothesis)])
        return sum(measure(c, tokens, ends)[0] @ w for c, w in zip(channels, weights, strict=True))

    start = ballot.translations()[0]
    summit, splices, gains = climb(*channels, guards, ballot.inputs("cs"), WORD, start)
    positions = np.arange(len(ballot.tokens))
    changes = [score(spliced(summit, positions, splice)) - score(summit) for splice in splices]
    assert len(changes) and gains == pytest.approx(changes, abs=1e-8)
    assert max(changes) < 1e-6 and score(summit) >= score(start)


def test_a_sentence_that_no_system_wrote_is_put_together():
    lines = (
        "Starý pes dnes spí před naším domem.",
        "Velký pes dnes leží před naším domem.",
        "Velký pes dnes spí před naším hradem.",
    )
    assert combine(*lines) == "Velký pes dnes spí před naším domem."


def test_forms_of_one_word_vote_together():
    lines = [
        f"Mluvil s {word} o tom." for word in ("kočkou", "prezidentem", "prezidenta", "hlavou")
    ]
    assert "prezident" in combine(*lines)


@pytest.mark.parametrize(
    ("fault", "hypothesis"),
    [
        (0, 'a ( b ) " c " 15 d'),
        (1, 'a ( b ) " c " 15 d d'),
        (1, 'a ( b " c " 15 d'),
        (2, 'a ) b ( " c " 15 d'),
        (1, 'a ( b ) " c 15 d'),
        (2, 'a ( b ) " c " d'),
        (4, '15 a ( b ) " c " 15 d'),
    ],
)
def test_faults_that_the_inputs_lack_are_counted(fault, hypothesis):
    inputs = ['a ( b ) " c " 15 d', 'd ( b ) " c " 15 d a', '( b ) " c " 15']
    ballot, guards = ballot_and_guards(inputs)
    assert count_faults(guards, ballot.symbols("word", hypothesis.split())) == fault


def test_a_number_repeated_in_another_spelling_is_a_fault():
    inputs = [("motor", "1,7-2,0", "l"), ("motor", "1,7", "až", "2,0", "l")]
    ballot, guards = ballot_and_guards(list(map(" ".join, inputs)))
    own, both = (
        count_faults(guards, ballot.symbols("word", tokens))
        for tokens in (inputs[1], ("motor", "1,7-2,0", "až", "2,0", "l"))
    )
    assert both > own


def test_the_trusted_systems_doubled_word_and_lost_number_are_mended():
    lines = "Tam přišlo přišlo asi lidí z města.", "Tam přišlo asi 300 lidí z vesnice."
    assert combine(*lines, system_weights=[2, 1]) == "Tam přišlo asi 300 lidí z města."


def test_empty_lines_abstain_and_special_symbols_stay_text():
    rows = [["", " ", ""], ["", "Pes spí.", ""], ["a <unk> </s> ||| b"] * 3]
    lines = list(Combiner.make(pool_of(rows)).translations())
    assert lines == ["", "Pes spí.", "a <unk> </s> ||| b"]


def test_lists_are_ranked_distinct_and_made_of_pairs_that_systems_wrote():
    rng = random.Random(1)
    rows = [[garble(rng, line, 0.3) for _ in range(4)] for line in sentences(rng, 30)]
    combiner = Combiner.make(pool_of(rows), options=BY_WORDS)
    for row, best, entries in zip(rows, combiner.translations(), combiner.nbest(10), strict=True):
        texts, scores = [entry.text for entry in entries], [entry.score for entry in entries]
        assert texts[0] == best and len(set(texts)) == len(texts) <= 10
        assert scores == sorted(scores, reverse=True)
        pairs = {pair for line in row for pair in pairwise(["", *line.split(), ""])}
        assert all({*pairwise(["", *text.split(), ""])} <= pairs for text in texts)


def test_untuned_combination_beats_equally_noisy_systems():
    rng = random.Random(2)
    truth = sentences(rng, 60)
    rows = [[garble(rng, line, 0.2) for _ in range(5)] for line in truth]
    best = max(bleu(lines, truth) for lines in zip(*rows, strict=True))
    assert bleu(Combiner.make(pool_of(rows), options=BY_WORDS).translations(), truth) > best + 20


def test_copies_of_a_system_share_one_vote():
    rng = random.Random(3)
    rows = [[garble(rng, line, 0.3) for _ in range(2)] for line in sentences(rng, 30)]
    trust = trust_equally(pool_of([[a, b, b, b] for a, b in rows]))
    assert trust == pytest.approx([1 / 2, 1 / 6, 1 / 6, 1 / 6], abs=0.01)


def test_a_file_of_other_text_is_reported_and_loses_its_vote(caplog):
    rng = random.Random(4)
    lines = sentences(rng, 30)
    combiner = Combiner.make(pool_of([[line, line, "." * 40] for line in lines]))
    assert list(combiner.translations()) == lines
    assert [record.args for record in caplog.records] == [("s2",)]


@pytest.fixture(scope="module")
def outvoted():
    """Three systems that repeat each other's errors, and two better ones; weights for them."""
    rng = random.Random(5)
    truth, rows = sentences(rng, 160), []
    for line in truth:
        wrong = garble(rng, line, 0.4)
        rows.append([garble(rng, *source) for source in [(wrong, 0.1)] * 3 + [(line, 0.15)] * 2])
    weights = tune_combination(
        pool_of(rows[:80]), [[line] for line in truth[:80]], options=BY_WORDS
    )
    return rows, truth, weights


def test_tuning_learns_whom_to_trust_on_unseen_sentences(outvoted):
    rows, truth, weights = outvoted
    pool, truth = pool_of(rows[80:]), truth[80:]
    tuned = bleu(Combiner.make(pool, weights).translations(), truth)
    assert tuned > bleu(Combiner.make(pool, options=BY_WORDS).translations(), truth) + 5
    assert tuned > max(bleu(lines, truth) for lines in zip(*pool.lines, strict=True)) + 5


def test_reloaded_weights_reproduce_the_tuning_score(outvoted, tmp_path):
    rows, truth, weights = outvoted
    weights.save(tmp_path / "weights.json")
    lines = Combiner.make(
        pool_of(rows[:80]), Weights.load(tmp_path / "weights.json")
    ).translations()
    metric = make_metric(weights.settings["objective"])
    score = metric.corpus_score(list(lines), [[line] for line in truth[:80]])
    assert score == pytest.approx(weights.settings["tuning_score"], abs=1e-3)


@pytest.mark.parametrize("damage", [None, {}, {"trust": []}, {"word": {"bias": [1]}}])
def test_a_damaged_calibration_is_refused(outvoted, damage):
    rows, _, weights = outvoted
    calibration = damage and {**weights.settings["calibration"], **damage}
    damaged = replace(weights, settings={**weights.settings, "calibration": calibration}, name="w")
    with pytest.raises(InputError, match="w: .*damaged"):
        Combiner.make(pool_of(rows[:1]), damaged)


@pytest.mark.parametrize("row", [["Pes spí.", "Pes spí."], ["a", ""], ["Pes spí.", "Kočka bdí."]])
def test_one_sentence_is_enough_to_tune_on(row):
    weights = tune_combination(pool_of([row, ["", ""]]), [[row[0]], [""]])
    assert next(Combiner.make(pool_of([row]), weights).translations()) == row[0]


def test_weights_that_would_overflow_the_search_are_refused(outvoted):
    rows, _, weights = outvoted
    huge = replace(weights, features=dict.fromkeys(weights.features, 1e308), name="w")
    with pytest.raises(InputError, match="w: a weight is beyond"):
        Combiner.make(pool_of(rows[:1]), huge)


def test_tuning_can_lean_on_the_best_system(outvoted):
    rows, _, weights = outvoted
    leader = weights.systems.index(weights.settings["calibration"]["leader"])
    leaning = replace(weights, features={**weights.features, "leader_matches": 100.0})
    kept = [
        sum(line == row[leader] for line, row in zip(own.translations(), rows, strict=True))
        for own in (Combiner.make(pool_of(rows), each) for each in (weights, leaning))
    ]
    assert weights.features["leader_matches"] == 0 and kept[0] + 10 < kept[1]
