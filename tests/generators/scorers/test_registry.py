import argparse
import subprocess
import sys

import pytest

from fairseq_plugins.cli.scorer_options import add_scorer_options, load_scorers
from fairseq_plugins.generators.rescoring import ngram_scorer
from fairseq_plugins.generators.scorers.registry import load_scorer
from fairseq_plugins.reranking.scorers import Scorer, texts_of
from fairseq_plugins.text.errors import InputError

ARPA = """\\data\\
ngram 1=6
ngram 2=1

\\1-grams:
-3\t<unk>
-99\t<s>\t0
-1\t</s>
-1\tPes\t0
-1\tspí\t0
-1\t.\t0

\\2-grams:
-0.5\t<s> Pes

\\end\\
"""


@pytest.fixture
def lm(tmp_path):
    (tmp_path / "cs.arpa").write_text(ARPA)
    return tmp_path / "cs.arpa"


class Lengths(Scorer):
    def score(self, sources, lists, first):
        self.seen = texts_of(lists)
        return [(len(s + text), 1) for s, own in zip(sources, lists, strict=True) for text in own]


@pytest.mark.parametrize(
    ("needs_source", "seen", "totals"),
    [(False, "a bb", [1, 2, 1, 2, 1]), (True, "a bb bb", [2, 3, 2, 4, 2])],
)
def test_equal_texts_are_scored_once(needs_source, seen, totals):
    scorer = Lengths()
    scorer.needs_source = needs_source
    scores = scorer(["x", "yy", "z", "x"], [["a", "bb", "a"], ["bb"], [], ["a"]])
    assert scorer.seen == seen.split()
    assert [total for own in scores for total, _ in own] == totals
    assert list(map(len, scores)) == [3, 1, 0, 1]


def test_an_ngram_model_needs_no_neural_library(lm):
    code = (
        "import sys; from fairseq_plugins.generators.scorers.registry import load_scorer;"
        f"load_scorer({str(lm)!r}, lang='cs')([], [['Pes spí.']]);"
        "assert not {'torch', 'fairseq', 'transformers'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_untokenised_text_is_pointed_out_once(lm, caplog):
    assert ngram_scorer(lm, "cs")([], [["Pes spí."]]) == load_scorer(lm)([], [["Pes spí ."]])
    assert not caplog.messages
    scorer = load_scorer(lm)
    for text in ("Pes", "Pes spí.", "Pes."):
        scorer([], [[text]])
    [message] = caplog.messages
    assert "knows 'spí' and '.' but not 'spí.'" in message and "--lang" in message


def test_options_that_do_not_apply_are_refused_by_name(lm):
    with pytest.raises(InputError, match="--batch-size does not apply to the n-gram language"):
        load_scorer(lm, batch_size=2)
    with pytest.raises(InputError, match="--like does not apply to the Hugging Face model"):
        load_scorer("hf:name", like=lm)
    with pytest.raises(InputError, match="only our translation models form an ensemble"):
        load_scorer([lm, lm])


def test_a_command_opens_several_scorers_with_names_that_differ(lm):
    add_scorer_options(parser := argparse.ArgumentParser())
    scorers = load_scorers(parser.parse_args([]), [lm, lm], "cs")
    assert [scorer.name for scorer in scorers] == ["cs", "cs2"]
    for specs, message in (([], "needs --scorer"), ([lm], "does not apply")):
        with pytest.raises(InputError, match=f"--device {message}"):
            load_scorers(parser.parse_args(["--device", "cpu"]), specs, "cs")
