"""Combination with scorers, and fitted to scores of lines."""

import random

import numpy as np
import pytest

from fairseq_plugins.combination.combine import Combiner, tune_combination, tune_to_scores
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.reranking.scorers import Scorer, texts_of
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.text.errors import InputError

ROW = [
    "Starý pes dnes spí před domem. Černá kočka teď pije mléko.",
    "Velký pes dnes leží před domem. Bílá kočka teď loví mléko.",
    "Velký pes dnes spí před hradem. Bílá kočka teď pije vodu.",
]
SPLICED = "Velký pes dnes spí před domem.", "Bílá kočka teď pije mléko."


class Dislikes(Scorer):
    name = "critic"

    def __init__(self, *phrases, needs_source=False):
        self.phrases, self.needs_source, self.read = phrases, needs_source, []

    def score(self, sources, lists, first):
        self.read += texts_of(lists)
        for text in texts_of(lists):
            words = len(text.split())
            yield -words - 100.0 * sum(map(text.count, self.phrases)), words


def pool_of(rows, source=None):
    return Pool(rows, [f"s{number}" for number in range(len(rows[0]))], "cs", source)


def combine(row, scorer, source=None, **settings):
    return next(Combiner.make(pool_of([row], source), scorers=[scorer], **settings).translations())


def test_a_scorer_lets_words_be_spliced_and_vetoes_one_sentence_alone():
    assert not any(own in next(Combiner.make(pool_of([ROW])).translations()) for own in SPLICED)
    assert combine(ROW, Dislikes()) == " ".join(SPLICED)
    critic = Dislikes(SPLICED[1])
    line = combine(ROW, critic)
    assert line.startswith(SPLICED[0]) and any(own.endswith(line.split(". ")[1]) for own in ROW)
    assert len(critic.read) == 4 and set(SPLICED) < set(critic.read)


def test_no_weight_overrules_the_veto():
    pool = pool_of([ROW])
    weights = tune_combination(pool, [[" ".join(SPLICED)]], scorers=[Dislikes(*SPLICED)])
    line = combine(ROW, Dislikes(*SPLICED), weights=weights)
    assert not any(own in line for own in SPLICED)


def test_a_scorer_of_translations_reads_whole_lines_and_needs_the_source():
    critic = Dislikes(SPLICED[1], needs_source=True)
    assert SPLICED[1] not in combine(ROW, critic, ["A big dog sleeps by the house. A cat drinks."])
    assert all("pes" in text and "kočka" in text for text in critic.read)
    with pytest.raises(InputError, match="critic compares .* give --source"):
        combine(ROW, critic)


@pytest.mark.parametrize("rule", ["line", "sentence", "clause"])
def test_under_safer_rules_a_scorer_chooses_among_the_inputs(rule):
    line = combine(ROW, Dislikes("Velký", "Bílá"), options={"splice": rule})
    assert line == ROW[0]


def test_lists_are_ranked_by_their_features_and_end_with_the_safe_line():
    combiner = Combiner.make(pool_of([ROW, [""] * 3]), scorers=[Dislikes("Starý", "vodu")])
    entries, blank = combiner.nbest(10)
    scores = [entry.score for entry in entries]
    assert len(entries) == 4 and scores == sorted(scores, reverse=True) and blank[0].text == ""
    assert entries[-1].text == next(Combiner.make(pool_of([ROW])).translations())


def test_tuning_learns_to_go_against_a_scorer_that_is_wrong_and_asks_it_once():
    rng = random.Random(0)
    rows = [
        rng.sample([f"Pes {n} dnes spí doma.", f"Pes {n} dnes bdí doma."], 2) for n in range(80)
    ]
    references = [[f"Pes {n} dnes spí doma."] for n in range(80)]
    critic, options = Dislikes("spí"), {"splice": "line"}
    weights = tune_combination(
        pool_of(rows), references, options=options, scorers=[critic], tuner="mert"
    )
    assert len(critic.read) == 160 and weights.features["critic"] < 0
    lines = Combiner.make(pool_of(rows), weights, scorers=[critic]).translations()
    assert [[line] for line in lines] == references


def judged_pool(seed, size=200):
    """People like s1 a little more than the rest, and punish whoever writes nonsense."""
    rng = random.Random(seed)
    rows, scores = [], []
    for number in range(size):
        row = [f"Velký pes číslo {number} spí {word}." for word in ("doma", "venku", "tady", "tam")]
        own = [rng.gauss(80 + 5 * (system == 1), 3) for system in range(4)]
        if (broken := rng.randrange(8)) < 4:
            row[broken], own[broken] = f"Malá kočka číslo {number} loví myši.", 20
        rows.append(row)
        scores.append([np.nan if rng.random() < 0.2 else score for score in own])
    return rows, np.transpose(scores)


def test_fitted_to_scores_it_takes_the_liked_system_unless_that_fails(tmp_path):
    rows, scores = judged_pool(0)
    tune_to_scores(pool_of(rows), scores).save(tmp_path / "w.json")
    rows, _ = judged_pool(1)
    lines = list(Combiner.make(pool_of(rows), Weights.load(tmp_path / "w.json")).translations())
    assert not any("kočka" in line for line in lines)
    assert sum(line == row[1] for line, row in zip(lines, rows, strict=True)) > 0.8 * len(rows)


def test_scores_teach_a_scorers_weight():
    rows, scores = judged_pool(0)
    assert tune_to_scores(pool_of(rows), scores, scorers=[Dislikes("kočka")]).features["critic"] > 0


def test_scores_that_compare_nothing_are_refused():
    rows, scores = judged_pool(0, 5)
    with pytest.raises(InputError, match="cannot tune splices"):
        tune_to_scores(pool_of(rows), scores, {"splice": "word"})
    scores[1:] = np.nan
    with pytest.raises(InputError, match="no line has scores for two systems"):
        tune_to_scores(pool_of(rows), scores)
