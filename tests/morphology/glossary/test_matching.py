import logging
import random
from string import ascii_lowercase

import pytest

from fairseq_plugins.morphology.glossary import matching
from fairseq_plugins.morphology.glossary.files import GlossaryEntry, read_entries
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.matching import Glossary, reporting_terms
from fairseq_plugins.morphology.glossary.usage import Role
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.truecasers import FirstWordTruecaser


class Recording(TermInflector):
    """An inflector whose phrases are what it was asked for."""

    def __init__(self, lang):
        super().__init__(Pipeline(lang), ())

    def phrases(self, entry, usage):
        return [(entry.target, usage.is_plural)]

    def mended(self, entries, usage):
        return usage


def glossary(terms, source="en", target="cs"):
    """Terms are between commas; the translation follows `=`, and is a noun if left out."""
    pairs = (own.partition("=") for own in terms.split(", "))
    entries = [GlossaryEntry(name, translation or "věc") for name, _, translation in pairs]
    return Glossary(entries, Pipeline(source), Recording(target))


def marked(terms, text):
    """The text, with brackets around what is found in it."""
    text = text.replace("[", "").replace("]", "")
    for start, end, _ in reversed(list(terms.find(text))):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


def phrases(terms, text):
    return [own for *_, term in glossary(terms).find(text) for own in term.phrases]


ENGLISH = {
    "whole words": ("dog", "[dog], hotdog, dogma, ([dog]), the [dog]'s bone"),
    "empty line": ("dog", ""),
    "plurals": ("dog, box, city, knife, bus", "[dogs] [boxes] [cities] [knives] [buses]"),
    "irregular plurals": (
        "man, child, mouse, foot, person",
        "[men] [children] [mice] [feet] [people]",
    ),
    "new words": ("selfie, widgety, iPhone, CD", "[selfies] [widgeties] [iPhones] [CDs]"),
    "nouns that were not": ("upload, wearable", "[uploads] [wearables]"),
    "no plural": ("new", "[new] news"),
    "capitals in the text": ("dog", "[Dog] [DOG] [Dogs]"),
    "capitals in the term": ("Apple, New York", "[Apple] apple [APPLE] [New York] New york"),
    "acronyms": ("IT, US", "It is [IT] for Us in the [US]"),
    "several words": ("ice cream", "[ice cream], [ice  creams], [ice\xa0cream], ice, cream, ice"),
    "head before of": ("cup of tea, mother-in-law", "[cups of tea] and [mothers-in-law]"),
    "longest wins": ("ice, ice cream, ice cream van", "[ice cream van] [ice cream] [ice] van"),
    "first wins": ("red wine, wine glass", "[red wine] glass and a [wine glass]"),
    "hyphens": ("T-shirt, ice cream", "[T-shirt] [T shirts] [T\u2011shirt] [ice-cream]"),
    "parts of compounds": ("shirt, dog", "T-shirt T\u2011shirt dog-friendly [dog] - [shirt]"),
    "a dash is no hyphen": ("hot dog", "it is hot - dog owners know"),
    "soft hyphens": ("dictionary, ary", "[diction\xadary]"),
    "apostrophes": ("driver’s seat, ’tis", "[driver's seat] [driver’s seats] ['tis]"),
    "contractions": ("can, won", "I can't, won’t, and [can]"),
    "signs": ("C++, .NET, R&D, 3D", "[C++] C [.NET] [R&D] [3D]"),
    "verbs": ("play=hrát, run=běžet", "[plays] [played] [playing] [ran] [running] player"),
    "irregular verbs": ("go=jít, eat=jíst, teach=učit", "[went] [gone] [ate] [taught]"),
    "verbs of several words": ("log in=přihlásit se", "[logs in] [logged in] logged out"),
    "a noun is no verb": ("park=park", "[parks] parked parking"),
    "a verb takes no noun": (
        "park=sad",
        "A man parks cars, we park, men park a car, don't park, in a [park] or a few city [parks]",
    ),
    "a noun takes no verb": (
        "smile=usmívat se, work=pracovat",
        "A big smile, her work. A girl [smiles], an adult [works], and men [work].",
    ),
    "a noun that ends as verbs do": ("pad=tablet", "a [pad]"),
    "attributes": (
        "run=utíkat",
        "A running boy is wearing running shoes, a boy is [running] laps, an adult [running] by",
    ),
    "a letter's capital": ("T-shirt, A-list", "a [t-shirt], a list"),
    "a very long word": ("dog", f"{'dog' * 10_000} [dog]"),
}


@pytest.mark.parametrize(("terms", "text"), ENGLISH.values(), ids=list(ENGLISH))
def test_terms_are_found_in_english(terms, text):
    assert marked(glossary(terms), text) == text


@pytest.mark.parametrize(
    ("lang", "terms", "text"),
    [
        ("cs", "kočka, stůl, Praha", "[kočce] [koček] [stolem] v [Praze], kočkovitý"),
        ("cs", "červený vůz, kupovat", "s [červeným vozem] [kupuje] [nekupuje]"),
        ("lv", "brālis, lasīt", "[brāļiem] [jālasa]"),
        ("fi", "punainen kenkä", "[punaisissa kengissä] kengissä"),
        ("es", "gato", "el [gato]"),
    ],
    ids=["cs", "cs-agreement", "lv", "fi", "es"],
)
def test_a_source_that_inflects_is_found_in_its_forms(lang, terms, text):
    assert marked(glossary(terms, lang, "en"), text) == text


@pytest.mark.parametrize(
    ("term", "text", "is_plural"),
    [
        ("dog", "dog", False),
        ("dog", "dogs", True),
        ("dress", "dress", False),
        ("sheep", "sheep", None),
        ("glasses", "glasses", None),
        ("children", "children", None),
        ("big", "big", None),
    ],
)
def test_the_source_s_number_is_passed_on(term, text, is_plural):
    assert phrases(term, text) == [("věc", is_plural)]


def test_an_acronym_that_is_no_ordinary_word_needs_only_its_first_capital():
    source = Pipeline("en", truecaser=FirstWordTruecaser(["it"]))
    terms = Glossary([GlossaryEntry(own, own) for own in ("IT", "NASA")], source, Recording("cs"))
    assert marked(terms, "It is IT at Nasa, not nasa") == "It is [IT] at [Nasa], not nasa"


def test_a_name_that_the_model_does_not_know_is_found_among_capitals():
    source = Pipeline("en", truecaser=FirstWordTruecaser(["apple"]))
    entries = [GlossaryEntry(own, own) for own in ("Apple", "Prague")]
    found = Glossary(entries, source, Recording("cs")).find("an apple in prague, prague", [(0, 18)])
    assert [start for start, *_ in found] == [12]


def test_the_entry_that_is_spelt_as_the_text_wins():
    terms = "glass=sklo, glasses=brýle, apple=jablko, Apple=Apple"
    found = phrases(terms, "glasses glass apple Apple")
    assert [own for own, _ in found] == ["brýle", "sklo", "jablko", "Apple"]


def test_any_translation_of_a_term_will_do_but_a_verb_needs_a_verb():
    terms = "park=park, park=parkovat, park=park"
    assert phrases(terms, "park") == [("park", False), ("parkovat", False)]
    assert phrases(terms, "parked") == [("parkovat", None)]


def test_of_a_large_glossary_only_terms_that_may_occur_are_inflected(tmp_path, monkeypatch):
    draw, inflected = random.Random(0), []
    words = ["".join(draw.choices(ascii_lowercase, k=8)) for _ in range(100_000)]
    (path := tmp_path / "terms.tsv").write_text("".join(f"{own}\tvěc\n" for own in words), "utf-8")
    entries = read_entries(path, Pipeline("en"), Pipeline("cs"))
    plurals = matching._plurals
    monkeypatch.setattr(matching, "_plurals", lambda own: inflected.append(own) or plurals(own))
    text = " and a ".join(f"[{own}s]" for own in words[::1000])
    assert marked(Glossary(entries, Pipeline("en"), Recording("cs")), text) == text
    assert len(entries) == 100_000 and len(set(inflected)) < 200


def test_terms_that_were_not_placed_are_reported(caplog):
    with caplog.at_level(logging.WARNING):
        assert list(reporting_terms([[], ["dog"]], lambda own: own)) == [[], ["dog"]]
    assert caplog.messages == ["line 2: could not place the translation of 'dog'"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A big dog runs.", {"role": Role.SUBJECT, "modifiers": 1, "is_verb": False}),
        ("Two dogs sleep.", {"role": Role.SUBJECT, "is_plural": True}),
        ("She feeds her old dog.", {"role": Role.OBJECT, "modifiers": 2}),
        ("She plays with a dog.", {"role": Role.AFTER_WITH}),
        ("She stands behind the dog.", {"role": Role.PLACE}),
        ("She waits for the dog.", {"role": Role.GOAL}),
        ("A man on a hill climbing.", {"subject_is_plural": False, "is_present": True}),
        ("A man and a boy climbing.", {"subject_is_plural": None}),
        ("He was climbing.", {"is_present": False}),
        ("She runs to the dog.", {"role": Role.AFTER_PREPOSITION}),
        ("She holds the dog's ball.", {"role": Role.UNKNOWN}),
        ("She holds a dog bowl.", {"role": Role.UNKNOWN, "is_attribute": True}),
        ("Men are climbing.", {"is_verb": True, "subject_is_plural": True}),
        ("Men climb.", {"subject_is_plural": True, "may_be_negated": False}),
        ("Five men climb.", {"subject_is_plural": None}),
        ("He climbs.", {"subject_is_plural": False}),
        ("He doesn't climb.", {"may_be_negated": True, "is_negated": True}),
        ("He is not climbing.", {"is_negated": True, "subject_is_plural": False}),
        ("He never climbs.", {"is_negated": True, "follows_modal": False}),
        ("He can't climb.", {"is_negated": True, "follows_modal": True}),
        ("He does not want to climb.", {"is_negated": False}),
        ("He not only climbs.", {"is_negated": False}),
    ],
)
def test_the_english_sentence_gives_clues_to_the_form(text, expected):
    [(*_, term)] = glossary("dog, climb=šplhat").find(text)
    assert expected.items() <= term.mend()._asdict().items()
