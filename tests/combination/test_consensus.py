import random

import numpy as np
import pytest
import sacrebleu

from fairseq_plugins.combination.combine import Combiner, tune_combination, with_combination
from fairseq_plugins.combination.consensus import rank_by_consensus, select_by_consensus
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.text.errors import InputError

ORACLES = {
    "bleu": sacrebleu.sentence_bleu,
    "chrf": sacrebleu.sentence_chrf,
    "ter": sacrebleu.sentence_ter,
}


def pool_of(rows):
    return Pool(rows, [f"s{number}" for number in range(len(rows[0]))], "cs")


def across_systems(texts, metric, **settings):
    combiner = Combiner.make(pool_of([texts]), None, "consensus", {"metric": metric}, **settings)
    return next(combiner.translations())


def within_list(texts, metric):
    return rank_by_consensus([Hypothesis(text, {}) for text in texts], make_metric(metric))[0].text


@pytest.mark.parametrize("choose", [across_systems, within_list])
@pytest.mark.parametrize("metric", ORACLES)
def test_the_winner_has_the_best_mean_score_against_the_others(choose, metric):
    rng = random.Random(0)
    words = ["pes", "spí", "doma", "venku", "kočka", "dnes"]
    for _ in range(10):
        texts = [" ".join(rng.choices(words, k=rng.randint(4, 8))) for _ in range(5)]
        texts.append(rng.choice(texts))
        means = {
            text: np.mean(
                [ORACLES[metric](text, [other]).score for other in texts[:i] + texts[i + 1 :]]
            )
            for i, text in enumerate(texts)
        }
        best = min(means.values()) if metric == "ter" else max(means.values())
        assert means[choose(texts, metric)] == pytest.approx(best)


@pytest.mark.parametrize("choose", [across_systems, within_list])
@pytest.mark.parametrize("metric", ["bleu", "chrf", "beer", "ter"])
@pytest.mark.parametrize(
    "texts", [["", "pes spí venku"], ["", "", "pes spí venku"], [".", "Jā.", "Nu.", "Ok."]]
)
def test_an_empty_candidate_or_a_lone_full_stop_loses(choose, metric, texts):
    assert choose(texts, metric) not in ("", ".")


def test_wordless_and_lone_candidates_win_where_there_is_nothing_better():
    assert within_list(["***", "***", "hvězdy"], "chrf") == "***"
    assert within_list([""], "bleu") == across_systems(["", ""], "beer") == ""


def test_ties_go_to_the_first_and_weights_break_them():
    texts = ["pes spí doma", "kočka bdí venku"]
    assert across_systems(texts, "bleu") == within_list(texts, "bleu") == texts[0]
    assert across_systems(texts, "bleu", system_weights=[1, 2]) == texts[1]


def test_scores_weigh_the_votes_of_a_list():
    entries = [Hypothesis("a b c", {}, -9), Hypothesis("a b c", {}, -9), Hypothesis("x y", {}, -1)]
    bleu = make_metric("bleu")
    assert [entry.text for entry in rank_by_consensus(entries, bleu)] == ["a b c", "x y"]
    weighted = rank_by_consensus(entries, bleu, scale=1)
    assert weighted[0].text == "x y"
    assert weighted[0].features == {"consensus": pytest.approx(100 / (1 + 2 * np.exp(-8)))}


def test_tuning_sides_with_the_good_system():
    rows = [
        [f"kočka {n} bdí venku", f"kočka {n} bdí tam", f"velký pes {n} spí doma"] for n in range(9)
    ]
    weights = tune_combination(pool_of(rows), [[row[2]] for row in rows], "consensus")
    assert list(Combiner.make(pool_of(rows), weights).translations()) == [row[2] for row in rows]


def test_an_added_combination_can_win():
    row = [
        "Starý pes spí. Kočka pije mléko. Venku prší.",
        "Velký pes spí. Kočka pije vodu. Venku prší.",
        "Velký pes spí. Kočka pije mléko. Venku sněží.",
    ]
    combiner = Combiner.make(with_combination(pool_of([row])), method="consensus")
    assert list(combiner.translations()) == ["Velký pes spí. Kočka pije mléko. Venku prší."]


@pytest.mark.parametrize("texts", [["a"] * 10_001, [*map(str, range(5001))], ["a", "a" * 10_001]])
def test_an_oversized_list_is_refused_by_file_and_sentence(texts):
    lists = [[Hypothesis("a", {})], [Hypothesis(text, {}) for text in texts]]
    with pytest.raises(InputError, match="lists, sentence 1: .* 10,000"):
        list(select_by_consensus(lists, make_metric("bleu"), 0, "lists"))
