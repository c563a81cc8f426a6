import pytest
from sacremoses import MosesTruecaser

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.truecasers import FirstWordTruecaser, LexiconTruecaser

CORPUS = [
    line.split()
    for line in (
        "The dog saw the cat in Prague .",
        "The cat likes the iPhone , and the Bill of Rights .",
        "We met Bill . The bill was in The Times .",
    )
]


@pytest.mark.parametrize(
    ("line", "truecased"),
    [
        ("The dog . The cat", "the dog . The cat"),
        ("„ Dog bites", "„ dog bites"),
        ("Prague sleeps", "Prague sleeps"),
        ("Bill sleeps", "Bill sleeps"),
        ("Unseen word", "Unseen word"),
        ("THE END", "THE END"),
        ("iPhone sells", "iPhone sells"),
        ("www.example.org works", "www.example.org works"),
        ("20 dogs", "20 dogs"),
        ("", ""),
    ],
)
def test_only_an_ordinary_first_word_is_lowered_and_it_is_restored(line, truecased):
    truecaser = FirstWordTruecaser.learn(CORPUS)
    assert truecaser.truecase(line.split()) == truecased.split()
    assert truecaser.recase(truecased.split()) == line.split()


@pytest.mark.parametrize(
    "line", ["The DOG saw The bill . The prague cat", "( The Unseen iphone ) : Cat", "Bill"]
)
def test_the_lexicon_agrees_with_sacremoses_learnt_or_read(tmp_path, line):
    oracle = MosesTruecaser()
    oracle.train(CORPUS, save_to=str(tmp_path / "model"))
    for truecaser in (LexiconTruecaser.learn(CORPUS), LexiconTruecaser.read(tmp_path / "model")):
        assert truecaser.truecase(line.split()) == oracle.truecase(line, use_known=True)


def test_the_lexicon_capitalises_every_sentence_but_a_fragment():
    tokens = ["yes", ".", "he", "said", ":", "&quot;", "no", "&quot;", ":", "twice"]
    rest = [".", "He", "said", ":", "&quot;", "No", "&quot;", ":", "twice"]
    assert LexiconTruecaser([]).recase(tokens) == ["Yes", *rest]
    assert LexiconTruecaser([]).recase(tokens, capitalize_first=False) == ["yes", *rest]


def test_a_foreign_model_is_refused_by_line(tmp_path):
    (tmp_path / "model").write_text("the (2/3) The (1)\nt h\n")
    with pytest.raises(InputError, match="model, line 2"):
        LexiconTruecaser.read(tmp_path / "model")
