import math
import re
from random import Random

import pytest

from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.train import train
from fairseq_plugins.morphology.conllu import Word, conllu_lines
from fairseq_plugins.morphology.morpheval.edits import EDITS
from fairseq_plugins.morphology.morpheval.english import TOKENIZER, English
from fairseq_plugins.morphology.morpheval.generation import SuiteConfig, generate_suite
from fairseq_plugins.morphology.morpheval.lexicon import TRANSITIVE, Lexicon
from fairseq_plugins.morphology.morpheval.wordnet import ANTONYM, DEFAULT_WORDNET, WordNet
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines

pytestmark = pytest.mark.skipif(not DEFAULT_WORDNET.is_dir(), reason="wordnet-base is absent")

TAGS = {
    "N": ("NOUN", "Number=Sing"),
    "NS": ("NOUN", "Number=Plur"),
    "V": ("VERB", "VerbForm=Fin"),
    "X": ("AUX", "VerbForm=Fin"),
    "G": ("VERB", "VerbForm=Part"),
    "A": ("ADJ", "Degree=Pos"),
    "D": ("DET", "_"),
    "P": ("ADP", "_"),
    "R": ("ADV", "_"),
    "C": ("CCONJ", "_"),
    "O": ("PRON", "_"),
    ".": ("PUNCT", "_"),
}


def parsed(text):
    """From words written `form[=lemma]/tag/head/relation`; a full stop is added."""
    words = []
    for item in text.split():
        spelling, tag, head, relation = item.split("/")
        form, _, lemma = spelling.partition("=")
        words.append(Word(form, lemma or form.lower(), *TAGS[tag], int(head), relation))
    root = next(number for number, word in enumerate(words, 1) if not word.head)
    return English([*words, Word(".", ".", "PUNCT", "_", root, "punct")])


BUYS = parsed("She/O/2/nsubj buys=buy/V/0/root a/D/5/det big/A/5/amod car/N/2/obj")
OWN = parsed("Men=man/NS/2/nsubj own/V/0/root an/D/5/det old/A/5/amod car/N/2/obj")
SAW = parsed("We/O/2/nsubj saw=see/V/0/root him/O/2/obj")
SAW_DOG = parsed("We/O/2/nsubj saw=see/V/0/root her/O/4/nmod dog/N/2/obj")
HURT = parsed("He/O/2/nsubj says=say/V/0/root we/O/4/nsubj hurt/V/2/ccomp him/O/4/obj")
SITTING = parsed(
    "They/O/3/nsubj are=be/X/3/aux sitting=sit/G/0/root behind/P/6/case the/D/6/det car/N/3/obl"
)
SMILES = parsed("A/D/3/det tall/A/3/amod doctor/N/4/nsubj smiles=smile/V/0/root")
LAWYER = parsed("It/O/4/nsubj was=be/X/4/cop a/D/4/det lawyer/N/0/root")
OFTEN = parsed("She/O/3/nsubj often/R/3/advmod sings=sing/V/0/root")
PERFECT = parsed("She/O/3/nsubj has=have/X/3/aux left=leave/G/0/root")
HOT_DOG = parsed("She/O/2/nsubj eats=eat/V/0/root the/D/5/det hot/A/5/amod dog/N/2/obj")
SAND = parsed("She/O/2/nsubj sees=see/V/0/root the/D/4/det sand/N/2/obj")
# The parser has taken a verb for a noun.
MISTAGGED_FIRST = parsed("Dogs=dog/NS/4/nsubj bark/N/1/conj and/C/4/cc eat/V/0/root")
MISTAGGED = parsed("She/O/2/nsubj eats=eat/V/0/root and/C/4/cc drinks=drink/NS/2/conj")


@pytest.fixture(scope="module")
def wordnet():
    return WordNet()


@pytest.fixture(scope="module")
def lexicon(wordnet):
    seen = "bought bigger hotter cars dogs sands were ate had tall doctor lawyer"
    lexicon = Lexicon(wordnet, seen.split())
    lexicon.learn([SMILES, LAWYER, BUYS])
    return lexicon


def variants(feature, sentence, lexicon):
    return [text for way in EDITS[feature](sentence, lexicon, Random(0)) for text in way]


@pytest.mark.parametrize(
    "feature, sentence, expected",
    [
        ("past", BUYS, "She bought a big car."),
        ("past", SITTING, "They were sitting behind the car."),
        ("future", BUYS, "She will buy a big car."),
        ("future", SITTING, "They will be sitting behind the car."),
        ("negation", BUYS, "She does not buy a big car."),
        ("negation", SAW, "We did not see him."),
        ("negation", PERFECT, "She has not left."),
        ("comparative", BUYS, "She buys a bigger car."),
        ("noun_number", SITTING, "They are sitting behind the cars."),
        ("noun_number", OWN, "Men own old cars."),
        ("pron_fem", SAW, "We saw her."),
        ("pron_plur", SAW, "We saw them."),
        ("pron2nouns", SAW, "We saw the tall doctor."),
        ("pron2coord", SAW, "We saw the lawyer and the doctor."),
        ("coordverb", BUYS, "She smiles and buys a big car."),
        ("coordverb", SITTING, "They are smiling and sitting behind the car."),
        ("preposition", SITTING, "They are sitting near the car."),
    ],
)
def test_each_edit_gives_good_english(feature, sentence, expected, lexicon):
    assert variants(feature, sentence, lexicon) == [expected]


@pytest.mark.parametrize(
    "feature, sentence",
    [
        ("past", SAW),
        ("past", PERFECT),
        ("past", MISTAGGED),
        ("past", MISTAGGED_FIRST),
        ("noun_number", BUYS),
        ("future", OFTEN),
        ("negation", OFTEN),
        ("negation", parsed("She/O/4/nsubj did=do/X/4/aux the/D/4/det opposite/N/0/root")),
        ("comparative", HOT_DOG),
        ("noun_number", SAND),
        ("pron_plur", SAW_DOG),
        ("pron_fem", HURT),
    ],
)
def test_a_sentence_that_an_edit_would_spoil_is_passed_over(feature, sentence, lexicon):
    assert variants(feature, sentence, lexicon) == []


def test_substitutes_are_inflected_and_get_the_right_article(lexicon):
    adjectives = variants("syns_adj", BUYS, lexicon)
    assert {"She buys a small car.", "She buys an enormous car."} <= {*adjectives}
    assert lexicon.substitutes("car", "NOUN", "NNS")[0] == "automobiles"
    assert lexicon.substitutes("buy", "VERB", "VBZ", TRANSITIVE)[:2] == ["sells", "purchases"]


def test_a_vocabulary_limits_the_words_brought_in(wordnet):
    lexicon = Lexicon(wordnet, {"bought"}, vocabulary={"small", "huge", "large", "tiny", "red"})
    words = {text.split()[3] for text in variants("syns_adj", BUYS, lexicon)}
    assert words == {"small", "huge", "large", "tiny"}
    assert variants("past", BUYS, lexicon) == variants("future", BUYS, lexicon) == []


def test_wordnet_is_read_as_its_browser_shows_it(wordnet):
    buy = wordnet.first_sense("buy", "VERB")
    assert buy.words == ("buy", "purchase") and buy.frames_of("buy") == {2, 8, 16}
    assert [synset.words for synset in wordnet.related(buy, ANTONYM)] == [("sell",)]
    assert wordnet.is_kind_of(wordnet.first_sense("poodle", "NOUN"), "mammal")
    assert "hot_dog" in wordnet and wordnet.first_sense("qwerty", "VERB") is None


@pytest.fixture(scope="module")
def treebank(toy_data):
    return [toy_data / "treebank.en.conllu"]


@pytest.fixture(scope="module")
def toy_suite(treebank):
    return generate_suite(treebank, SuiteConfig(groups=30, max_tokens=9))


def test_groups_are_short_distinct_and_as_many_as_asked(toy_suite):
    assert [group.number for group in toy_suite if group.feature == "negation"] == [*range(1, 31)]
    assert len({(group.feature, group.sentences[0]) for group in toy_suite}) == len(toy_suite)
    for group in toy_suite:
        assert len({*group.sentences}) == (5 if group.feature.startswith("syns") else 2)
        assert len(TOKENIZER.tokenize(group.sentences[0])) <= 9
        assert not any(re.search(r"\b[Aa] [aeio]|\b[Aa]n [^aeiouh]", s) for s in group.sentences)


def test_the_seed_decides_a_feature_whatever_others_are_made(treebank, toy_suite):
    same, other = (
        generate_suite(treebank, SuiteConfig(30, 9, ["negation"], seed)) for seed in (1, 2)
    )
    assert same == [group for group in toy_suite if group.feature == "negation"] != other


def test_a_language_model_drops_the_least_fluent_third(toy_data, treebank, tmp_path):
    lines = (toy_data / "train.en").read_text().splitlines()[:500]
    train((" ".join(TOKENIZER.tokenize(line)) for line in lines), tmp_path / "lm", 2, False)
    model = LanguageModel(tmp_path / "lm")
    candidates = generate_suite(treebank, SuiteConfig(30, features=["negation"]))
    kept = generate_suite(treebank, SuiteConfig(20, features=["negation"]), language_model=model)

    def perplexities(group):
        return math.prod(model.perplexity([TOKENIZER.tokenize(s)])[0] for s in group.sentences)

    best = sorted(candidates, key=perplexities)[:20]
    assert sorted(group.sentences for group in kept) == sorted(group.sentences for group in best)


def test_text_that_cannot_be_used_is_refused_with_the_reason(tmp_path):
    path = tmp_path / "text.conllu"
    unparsed = [word._replace(head=0, deprel="_") for word in BUYS.words]
    for lines, reason in (
        (conllu_lines(unparsed, BUYS.text), "sentence 1 .* no dependency tree"),
        ([], "no sentence can be varied"),
        ([BUYS.text], "line 1: not CoNLL-U.*--tagger"),
    ):
        write_lines(path, lines)
        with pytest.raises(InputError, match=reason):
            generate_suite([path])
    with pytest.raises(InputError, match="apt install wordnet-base"):
        generate_suite([path], wordnet=tmp_path)
    with pytest.raises(InputError, match="'plural'; choose from past, future"):
        SuiteConfig(features=["plural"])
