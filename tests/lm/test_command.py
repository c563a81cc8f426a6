import gzip
import json
import os

import kenlm
import pytest

from fairseq_plugins.lm import query
from fairseq_plugins.lm.arpa import read_arpa
from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.train import train
from fairseq_plugins.text.errors import InputError


def test_training_scoring_and_perplexity(morphmt, tmp_path):
    lm, lines = tmp_path / "lm.arpa", ["a b", "", "a new c"]
    result = morphmt("lm", "train", "--order", 3, "--out", lm, stdin="a b\na c\n")
    assert "fallback discounts" in result.stderr
    oracle, text = kenlm.Model(str(lm)), "\n".join(lines)
    expected = [oracle.score(line) for line in lines]
    scores = morphmt("lm", "score", lm, stdin=text).stdout.splitlines()
    assert list(map(float, scores)) == pytest.approx(expected, abs=1e-6)
    summary = json.loads(morphmt("lm", "perplexity", lm, stdin=text).stdout)
    assert (summary["tokens"], summary["unknown"]) == (8, 1)
    assert summary["perplexity"] == pytest.approx(10 ** (-sum(expected) / 8))
    assert summary["perplexity_of_known"] < summary["perplexity"]


def test_the_form_of_the_files_does_not_change_the_model(morphmt, tmp_path):
    first, second, clean, other = (tmp_path / name for name in ("1", "2.gz", "clean", "other"))
    first.write_bytes("\ufeffpes  spí\r\n10\xa0000\tpsů".encode())
    second.write_bytes(gzip.compress(b" pes \n"))
    morphmt("lm", "train", first, second, "--out", other, "--no-lmplz")
    train(["pes spí", "10\xa0000 psů", "pes"], clean, use_lmplz=False)
    assert other.read_bytes() == clean.read_bytes()


@pytest.fixture
def install_lmplz(tmp_path, monkeypatch):
    """Put a shell script on PATH in the place of lmplz."""

    def install(script):
        (tmp_path / "lmplz").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "lmplz").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return install


def test_lmplz_on_the_path_is_given_escaped_text(install_lmplz, tmp_path):
    install_lmplz('for arpa; do :; done; cat > "$arpa"')
    train(["a <s>", ""], tmp_path / "lm.arpa")
    assert (tmp_path / "lm.arpa").read_text() == "a \\<s>\n\n"


def test_a_failure_of_lmplz_is_reported_and_spares_the_old_model(install_lmplz, tmp_path):
    install_lmplz("echo disk full >&2; exit 3")
    (tmp_path / "lm.arpa").write_text("old")
    with pytest.raises(InputError, match="status 3: disk full"):
        train(["a"], tmp_path / "lm.arpa")
    assert (tmp_path / "lm.arpa").read_text() == "old"


@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz"])
def test_a_right_to_left_model_scores_text_in_reading_order(corpus, tmp_path, name):
    sentences, backward, plain = corpus(100), tmp_path / name, tmp_path / "plain.arpa"
    train(map(" ".join, sentences), backward, use_lmplz=False, right_to_left=True)
    train((" ".join(words[::-1]) for words in sentences), plain, use_lmplz=False)
    model, oracle = LanguageModel(backward), LanguageModel(plain)
    assert model.right_to_left and not oracle.right_to_left
    new = corpus(20, seed=1)
    assert list(map(model.log10_prob, new)) == [oracle.log10_prob(words[::-1]) for words in new]
    assert model.perplexity(new) == oracle.perplexity(words[::-1] for words in new)
    with pytest.raises(InputError, match="right-to-left"):
        read_arpa(backward)


def test_classes_are_printed_as_mkcls_prints_them(morphmt):
    text = "pes spí\nlev spí\npes jí\nlev jí\npes spí\n"
    printed = morphmt("lm", "classes", "--classes", 2, stdin=text).stdout
    assert printed == "pes\t1\nlev\t1\nspí\t2\njí\t2\n"


@pytest.mark.parametrize("right_to_left", [False, True])
def test_an_arpa_model_scores_the_same_without_kenlm(tmp_path, monkeypatch, right_to_left):
    path, sentences = tmp_path / "lm.arpa", [["a", "b"], [], ["a", "new", "<s>", "c"]]
    train(["a b", "a c", "c a b"], path, 3, right_to_left=right_to_left)
    oracle = LanguageModel(path)
    monkeypatch.setattr(query, "find_spec", lambda name: None)
    model = LanguageModel(path)
    expected = [oracle.log10_prob(words) for words in sentences]
    assert [model.log10_prob(words) for words in sentences] == pytest.approx(expected, abs=1e-5)
    assert model.perplexity(sentences) == pytest.approx(oracle.perplexity(sentences), rel=1e-5)
    path.write_bytes(b"mmap lm http")
    with pytest.raises(InputError, match="install-kenlm"):
        LanguageModel(path)
