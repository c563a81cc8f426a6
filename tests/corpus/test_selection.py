import math
import random

import numpy as np
import pytest

from fairseq_plugins.corpus import selection
from fairseq_plugins.corpus.selection import SelectionConfig, domain_scores, select
from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.train import train
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines, read_parallel


def text_about(words, count, seed):
    generator = random.Random(seed)
    vocabulary = [*words.split(), "the"]
    lines = (" ".join(generator.choices(vocabulary, k=8)) for _ in range(count))
    return [(line, line[::-1]) for line in lines]


PETS, HIDDEN = (text_about("dog cat bird fish", count, count) for count in (400, 50))
POOL = random.Random(0).sample(
    HIDDEN + text_about("tax bank law vote bill debt fee loan", 450, 1), 500
)


def test_scores_equal_kenlm_s_cross_entropies(corpus, tmp_path):
    domain, pool = [line for line, _ in PETS] + ["a lone word"], [line for line, _ in POOL]
    known = {word for line, _ in PETS for word in line.split()}

    def masked(line):
        return [word if word in known else "rare" for word in line.split()]

    def model(lines):
        train((" ".join(masked(line)) for line in lines), tmp_path / "lm", 4, use_lmplz=False)
        return LanguageModel(tmp_path / "lm")

    # The pool is so small that each half is sampled whole, in the order in which it is kept.
    samples, _ = selection._sample_halves(corpus(pool), 8 * len(PETS), 0)
    assert sorted(line for sample in samples for (line,) in sample) == sorted(pool)
    inside, *general = model(domain), *(model(line for (line,) in rows) for rows in samples)
    expected = [
        general[(line,) in samples[0]].log10_prob(masked(line)) - inside.log10_prob(masked(line))
        for line in pool
    ]
    scores = domain_scores(corpus(pool), corpus(domain, "domain"), SelectionConfig())
    assert scores == pytest.approx(np.array(expected) * math.log2(10) / 9, abs=1e-3)


def test_a_pair_scores_the_sum_of_its_sides(corpus):
    pool, domain = corpus(POOL), corpus(PETS, "domain")
    both = domain_scores(pool, domain, SelectionConfig())
    source = domain_scores(pool, domain[:1], SelectionConfig(side="source"))
    target = domain_scores(pool, domain[1:], SelectionConfig(side="target"))
    assert np.corrcoef(both, source + target)[0, 1] > 0.99
    assert both.std() == pytest.approx(2 * source.std(), rel=0.1)


def test_samples_have_about_as_many_words_as_the_domain(corpus):
    files = corpus(POOL)
    samples, size = selection._sample_halves(files, 100, 0)
    assert size == 500 and list(map(len, samples)) == [13, 13]
    assert selection._sample_halves(files, 100, 1)[0] != samples


@pytest.mark.parametrize("amount", [{"count": 50}, {"share": 50 / 501}])
def test_hidden_pairs_are_selected_in_their_order(corpus, out, amount):
    report = select(corpus([*POOL, ("", "")]), corpus(PETS, "pets"), out, SelectionConfig(**amount))
    assert list(read_parallel(*out)) == [pair for pair in POOL if pair in HIDDEN]
    assert report.dropped == {"not among the best 50": 451}


def test_the_command_sorts_and_by_default_keeps_negative_scores(morphmt, corpus, tmp_path):
    command = ("select", corpus(POOL)[0], "--in-domain", corpus(PETS, "pets")[0])
    printed = morphmt(*command, "--sort", "--scores", tmp_path / "scores").stdout
    scored = sorted(zip(map(float, read_lines(tmp_path / "scores")), POOL, strict=True))
    assert printed.splitlines() == [line for score, (line, _) in scored if score < 0] != []
    assert "cannot keep 150%" in morphmt(*command, "--keep", "150%", fails=True).stderr


def test_unusable_input_is_refused(corpus, out):
    pool, domain = corpus(POOL), corpus(PETS, "pets")
    for inputs, in_domain, message in (
        (pool, domain[:1], "--side scores one side"),
        (["-", pool[1]], domain, "read several times"),
        (pool, [domain[0], *corpus([" "], "blank")], "blank.0: there is no in-domain text"),
    ):
        with pytest.raises(InputError, match=message):
            select(inputs, in_domain, out)


@pytest.mark.parametrize("text", ["", "\n", "the dog\n"])
def test_a_corpus_of_almost_nothing(corpus, out, tmp_path, text):
    (tmp_path / "pool").write_text(text)
    select([tmp_path / "pool"], corpus(PETS)[:1], out[:1], SelectionConfig(count=5))
    assert out[0].read_text() == text
