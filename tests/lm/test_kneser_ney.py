import math
import shutil
from collections import Counter

import numpy as np
import pytest

from fairseq_plugins.lm.kneser_ney import estimate
from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.table import compile_table, step
from fairseq_plugins.lm.train import train
from fairseq_plugins.lm.words import BOS, split_words
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines


def textbook_model(sentences, order):
    """Chen and Goodman's formulas over dictionaries: {n-gram: probability}."""
    padded = [("<s>", *words, "</s>") for words in sentences]
    raw = Counter(
        words[start : start + n]
        for words in padded
        for n in range(1, order + 1)
        for start in range(len(words) - n + 1)
    )
    preceded = Counter(ngram[1:] for ngram in raw)
    counts = {g: raw[g] if len(g) == order or g[0] == "<s>" else preceded[g] for g in raw}
    counts[("<unk>",)] = 0
    del counts[("<s>",)]
    model = {(): 1 / sum(len(ngram) == 1 for ngram in counts)}
    for n in range(1, order + 1):
        level = {ngram: count for ngram, count in counts.items() if len(ngram) == n}
        t = Counter(level.values())
        y = t[1] / (t[1] + 2 * t[2])
        discount = [0, *(k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3))]
        total, freed = Counter(), Counter()
        for ngram, count in level.items():
            total[ngram[:-1]] += count
            freed[ngram[:-1]] += discount[min(count, 3)]
        for ngram, count in level.items():
            mass = count - discount[min(count, 3)] + freed[ngram[:-1]] * model[ngram[1:]]
            model[ngram] = mass / total[ngram[:-1]]
    del model[()]
    return model


@pytest.mark.parametrize("order", [2, 3, 5])
def test_probabilities_follow_the_textbook_formulas(tmp_path, corpus, entries, order):
    # With a last word that occurs once, lmplz's tally of counts is the textbook's.
    sentences = [*corpus(1500, vocabulary=3000), ["poslední"]]
    train(map(" ".join, sentences), tmp_path / "lm.arpa", order, use_lmplz=False)
    ours = {ngram: row[0] for ngram, row in entries(tmp_path / "lm.arpa").items()}
    expected = {g: math.log10(p) for g, p in textbook_model(sentences, order).items()}
    assert ours == pytest.approx({**expected, ("<s>",): 0}, abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_every_distribution_sums_to_one(corpus, seed):
    model = estimate(corpus(1 + seed**2, vocabulary=12, seed=seed), order=2 + seed % 5)
    table = compile_table(model)
    words = [word for word in model.vocabulary.values() if word != BOS]
    for state in np.unique(model.context)[:40]:
        total = sum(10 ** step(table, int(state), word)[0] for word in words)
        assert total == pytest.approx(1, abs=1e-5)


def test_tiny_text_gets_fallback_discounts_and_a_warning(tmp_path, entries, caplog):
    train(["a b", "a c"], tmp_path / "lm.arpa", 3, use_lmplz=False)
    assert "order 1, 2, 3; using the fallback discounts 0.5, 1 and 1.5" in caplog.text
    model = entries(tmp_path / "lm.arpa")

    def log_prob(ngram):
        if ngram in model:
            return model[ngram][0]
        return model.get(ngram[:-1], (0, 0))[1] + log_prob(ngram[1:])

    for context in [(), *(ngram for ngram in model if len(ngram) < 3)]:
        total = sum(10 ** log_prob((*context, word)) for word in ["a", "b", "c", "</s>", "<unk>"])
        assert total == pytest.approx(1, abs=1e-6)


def test_words_that_look_like_symbols_stay_words(tmp_path):
    odd = ["<s>", "</s>", "<unk>", "<UNK>", "<pad>", "\\<s>", "-inf"]
    plain = [f"w{number}" for number in range(len(odd))]
    scores = []
    for words in (odd, plain):
        train(
            map(" ".join, [words, words[::2], words[:3]]), tmp_path / "lm.arpa.gz", use_lmplz=False
        )
        model = LanguageModel(tmp_path / "lm.arpa.gz")
        assert model.perplexity([words, ["new"]]).unknown == 1
        scores.append([model.log10_prob(words[start:]) for start in range(len(words))])
    assert scores[0] == scores[1]


def test_words_in_memory_may_hold_spaces_or_nothing():
    words = ["two words", "", "<s>", "a\nb", "two"]
    assert estimate([words, words[:2]]).ids([*words, "words"]).tolist() == [3, 4, 5, 6, 7, 0]


def test_a_long_text_numbers_every_distinct_word_once():
    words = [f"{number % 30_000:b}" for number in range(60_000)]
    model = estimate(zip(words[::2], words[1::2], strict=True), order=2)
    assert model.words[3:] == words[:30_000]


@pytest.mark.parametrize(
    ("sentences", "order", "message"),
    [([], 3, "no text"), ([["a"]], 1, "2 to 6, not 1"), ([["a"]], 7, "2 to 6, not 7")],
)
def test_impossible_models_are_refused(sentences, order, message):
    with pytest.raises(InputError, match=message):
        estimate(sentences, order)


@pytest.fixture
def assert_same_as_lmplz(tmp_path, entries, caplog):
    if not shutil.which("lmplz"):
        pytest.skip("lmplz is not on PATH; docs/language-models.md says how to build it")

    def check(sentences, order):
        models, warnings = [], []
        for use_lmplz in (False, True):
            caplog.clear()
            train(map(" ".join, sentences), tmp_path / "lm.arpa", order, use_lmplz)
            LanguageModel(tmp_path / "lm.arpa")
            models.append(entries(tmp_path / "lm.arpa"))
            warnings.append([message for message in caplog.messages if "fallback" in message])
        assert warnings[0] == warnings[1]
        assert models[0].keys() == models[1].keys()
        ours, theirs = (np.array([model[ngram] for ngram in models[0]]) for model in models)
        assert np.abs(ours - theirs).max() < 1e-5

    return check


@pytest.mark.peer
@pytest.mark.parametrize("seed", range(40))
def test_small_models_match_lmplz(assert_same_as_lmplz, corpus, seed):
    sentences = corpus(1 + seed * 3, vocabulary=5 + seed, seed=seed)
    assert_same_as_lmplz([["<s>", "</s>", "<unk>", "-inf"], *sentences], order=2 + seed % 5)


@pytest.mark.peer
@pytest.mark.parametrize(("name", "order"), [("en-cs.cs", 3), ("en-fi.fi", 5)])
def test_models_of_real_text_match_lmplz(assert_same_as_lmplz, shared_data, name, order):
    assert_same_as_lmplz(list(map(split_words, read_lines(shared_data / "wmt-news" / name))), order)
