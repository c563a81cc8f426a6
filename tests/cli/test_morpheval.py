import json
import re

import pytest

from fairseq_plugins.morphology.conllu import conllu_lines, read_conllu
from fairseq_plugins.morphology.morpheval.suite import Group, read_suite, write_suite
from fairseq_plugins.morphology.morpheval.wordnet import DEFAULT_WORDNET
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.text.files import write_lines


def small_tagger(toy_data, folder, lang, parser):
    sentences = [*read_conllu(toy_data / f"treebank.{lang}.conllu")][:250]
    lines = (line for each in sentences for line in conllu_lines(each.words, each.text))
    write_lines(folder / "treebank", lines)
    Tagger.train(folder / "treebank", lang, parser, iterations=2).save(folder / "tagger")
    return folder / "tagger"


@pytest.mark.skipif(not DEFAULT_WORDNET.is_dir(), reason="wordnet-base is absent")
def test_a_suite_is_made_from_raw_text_and_printed_for_translation(morphmt, toy_data, tmp_path):
    tagger, suite = small_tagger(toy_data, tmp_path, "en", parser=True), tmp_path / "suite.tsv"
    text = (toy_data / "test.en").read_text()
    generate = ("morpheval", "generate", "--tagger", tagger, "--features", "negation,pron_fem")
    warnings = morphmt(*generate, "--groups", 20, "--out", suite, stdin=text).stderr
    assert "pron_fem: the text gives" in warnings and "negation" not in warnings
    lines = morphmt("morpheval", "source", suite).stdout.splitlines()
    assert lines == [sentence for group in read_suite(suite) for sentence in group.sentences]
    pairs = [*zip(lines[-40::2], lines[-39::2], strict=True)]
    assert all(base in text and " not" not in base and " not" in new for base, new in pairs)
    assert "is an input" in morphmt(*generate, suite, "--out", suite, fails=True).stderr


def test_a_tagger_tells_a_system_that_negates_from_one_that_does_not(morphmt, toy_data, tmp_path):
    """The toy corpus's Czech negates with `ne-`, so its sentences give right and wrong pairs."""
    pairs = []
    for sentence in read_conllu(toy_data / "test.cs.conllu"):
        negated = [word.form for word in sentence.words[1:] if "Polarity=Neg" in word.feats]
        if len(negated) == 1 and negated[0] != "není":
            pairs.append(
                (re.sub(rf"\b{negated[0]}\b", negated[0][2:], sentence.text), sentence.text)
            )
    suite, right, wrong = (tmp_path / name for name in ("suite.tsv", "right.cs", "wrong.cs"))
    write_suite(suite, (Group("negation", n, ["Yes.", "No."]) for n in range(len(pairs))))
    write_lines(right, (line for pair in pairs for line in pair))
    write_lines(wrong, (line for pair in pairs for line in reversed(pair)))
    printed = morphmt(
        *("morpheval", "score", suite, right, wrong, "--lang", "cs", "--json"),
        *("--tagger", small_tagger(toy_data, tmp_path, "cs", parser=False)),
        *("--dictionary", toy_data / "treebank.cs.conllu", "--verdicts", tmp_path / "verdicts"),
    )
    record = json.loads(printed.stdout)
    good, bad = record["tables"][0]["means"]
    assert record["systems"] == ["right", "wrong"] and good >= 90 and bad <= 10
    assert len((tmp_path / "verdicts").read_text().splitlines()) == len(pairs) + 1 > 10
