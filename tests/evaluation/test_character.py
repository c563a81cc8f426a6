import pytest

from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.text.lines import read_lines


@pytest.mark.parametrize(
    ("hypothesis", "references", "cost"),
    [
        ("pes spí doma", ["pes spí doma"], 0),
        ("psi spí doma", ["pes spí doma"], 2),
        ("doma pes spí", ["pes spí doma"], 4),  # a shift costs the word's length
        ("už doma ten pes spí", ["ten pes spí už doma"], 3),  # or a phrase's mean word length
        ("doma pes spi", ["pes spí doma"], 4 + 1),
        ("a b a", ["a b a"], 0),
        ("ne", ["pes spí doma"], 2),  # at most the hypothesis's own length
        ("pes", [""], 3),
        ("pes spí doma", ["kočka loví", "pes spí dole"], 2),
    ],
)
def test_cost_is_divided_by_the_hypothesis_length(hypothesis, references, cost):
    score = make_metric("character").corpus_score([hypothesis], [references])
    assert score == pytest.approx(100 * cost / len(hypothesis))


def test_the_corpus_score_is_the_mean_and_an_empty_hypothesis_is_all_wrong():
    assert make_metric("character").corpus_score(["", "pes spí"], [["pes"], ["pes spí"]]) == 50


@pytest.mark.parametrize(
    ("hypothesis", "reference", "cost"),
    [("ne", "ne a ne a ne", 10), ("a b", "a b", 0), ("a b a", "a b a", 2 + 1)],
)
def test_the_old_script_had_no_ceiling_and_made_a_shift_too_many(hypothesis, reference, cost):
    score = make_metric("character_old").corpus_score([hypothesis], [[reference]])
    assert score == pytest.approx(100 * cost / len(hypothesis))


@pytest.mark.peer
def test_real_translations_score_as_in_the_cer_package(shared_data):
    cer = pytest.importorskip("cer")
    folder = shared_data / "wmt17-en-lv"
    hypotheses, references = (
        list(read_lines(folder / name)) for name in ("systems/uedin-nmt.lv", "reference.lv")
    )
    expected = [
        100 * cer.calculate_cer(hypothesis.split(), reference.split())
        for hypothesis, reference in zip(hypotheses, references, strict=True)
    ]
    metric = make_metric("character")
    statistics = metric.statistics(hypotheses, [*zip(references)])
    assert metric.sentence_scores(statistics) == pytest.approx(expected)
