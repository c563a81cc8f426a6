import re
from itertools import product

import pytest

from fairseq_plugins.corpus import copy_examples
from fairseq_plugins.corpus.copy_examples import make_copy_examples
from fairseq_plugins.corpus.slots import Kind, SlotFinder, is_count, words_of
from fairseq_plugins.text.documents.building import STAND_INS

NOUNS = {"dog": "pes", "man": "muž", "boy": "chlapec", "horse": "kůň", "cook": "kuchař"}
VERBS = {"running": "běží", "sitting": "sedí", "sleeping": "spí", "singing": "zpívá"}
PAIRS = [
    *((f"A {n} is {v}.", f"{NOUNS[n].title()} {VERBS[v]}.") for n, v in product(NOUNS, VERBS)),
    ("Five dogs are running.", "Pět psů běží."),
] * 100


def examples(pairs=PAIRS):
    return list(make_copy_examples(iter(pairs), len(pairs), ("en", "cs")))


def copied(line):
    return re.findall(rf"\d+(?:[ .,:-]\d+)*|{'|'.join(STAND_INS)}", line)


def test_examples_are_seeded_and_have_the_same_numbers_and_names_on_both_sides():
    made = examples()
    assert made == examples() and len(made) == round(len(PAIRS) * copy_examples.SHARE)
    for source, target in made:
        in_czech = [text.replace(",", " ").replace(".", ",") for text in copied(source)]
        assert in_czech == copied(target) != []
    texts = {text for source, _ in made for text in copied(source)}
    assert set(STAND_INS) <= texts
    assert {"9", "9.9", "9:9", "9-9", "9,9"} <= {re.sub(r"\d+", "9", text) for text in texts}


def test_a_count_keeps_the_form_of_its_noun():
    counts = [copied(source)[0] for source, target in examples() if "psů" in target]
    assert len(set(counts)) > 50
    assert all(is_count(re.split("[,-]", count)[-1]) for count in counts)
    assert [n for n in range(1, 32) if not is_count(str(n))] == [1, 2, 3, 4, 21, 31]


def test_a_large_corpus_gives_a_bounded_number_from_a_bounded_sample(monkeypatch):
    monkeypatch.setattr(copy_examples, "MAX_EXAMPLES", 30)
    assert len(examples()) == 30
    monkeypatch.setattr(copy_examples, "_MAX_SAMPLED", 10)
    assert 0 < len(examples(PAIRS[:20] * 100)) <= 10


@pytest.mark.parametrize(
    ("tgt", "source", "target", "expected"),
    [
        pytest.param("cs", "With six dogs.", "Se šesti psy.", ["six", "šesti"], id="cs"),
        pytest.param("fi", "Seven men ran.", "Seitsemän miestä.", ["Seven", "Seitsemän"], id="fi"),
        pytest.param("lv", "I see 12 cats.", "Redzu 12 kaķus.", ["12", "12"], id="lv"),
        pytest.param("cs", "Two dogs.", "Dva psi.", [], id="a word below five"),
        pytest.param("cs", "I see 3 dogs.", "Vidím 3 psy.", [], id="a digit below five"),
        pytest.param("cs", "The fifth dog.", "Pátý pes.", [], id="an ordinal"),
        pytest.param("cs", "Six men, six dogs.", "Šest mužů se psy.", [], id="twice on one side"),
    ],
)
def test_counts_are_found_without_alignment(tgt, source, target, expected):
    slots = SlotFinder("en", tgt, []).counts(source, target)
    places = [pair for slot in slots for pair in ((source, slot.source), (target, slot.target))]
    assert [line[place.start : place.stop] for line, place in places] == expected


def test_a_name_replaces_a_whole_phrase_and_takes_its_case():
    source, target = "A group of men sits with a dog.", "Skupina mužů sedí s psem."
    finder = SlotFinder("en", "cs", ["It is a dog.", "A group is here."])
    links = [(1, 0), (3, 1), (4, 2), (5, 3), (7, 4)]
    slots = finder.around_nouns(words_of(source), words_of(target), links)
    [name] = [slot for slot in slots if slot.kind is Kind.NAME and slot.source]
    assert (source[name.source.start :], target[name.target.start :]) == ("a dog.", "psem.")
    assert name.ending == "em"
