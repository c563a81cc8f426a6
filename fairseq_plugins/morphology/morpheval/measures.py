"""The columns of the tables: which test each runs, on which groups, in which languages."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_plugins.morphology.morpheval import checks, wmt18
from fairseq_plugins.morphology.morpheval.checks import ADJECTIVES, NOUNS, PRONOUNS, VERBS, Check

LANGUAGES = ("cs", "lv", "fi")


@dataclass(frozen=True)
class Measure:
    name: str  # The feature of the groups, and after a colon what is tested in them.
    heading: str
    label: str
    check: Check
    languages: Sequence[str] = LANGUAGES

    @property
    def feature(self) -> str:
        return self.name.partition(":")[0]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    measures: Sequence[Measure]
    is_entropy: bool = False


_GENDERED = ("cs", "lv")
_conveys, _verbs, _adjective = checks.conveys, checks.verbs_agree, checks.adjective_agrees

_A = [
    Measure("past", "verbs", "past", _conveys(VERBS, "Tense", "Past")),
    Measure("future", "verbs", "future", checks.future, ("cs", "lv")),
    Measure("pron_fem", "pronouns", "feminine", _conveys(PRONOUNS, "Gender", "Fem"), _GENDERED),
    Measure("pron_plur", "pronouns", "plural", _conveys(PRONOUNS, "Number", "Plur")),
    Measure("noun_number", "others", "noun number", _conveys(NOUNS, "Number", "Plur")),
    Measure(
        "comparative", "others", "comparative", _conveys(ADJECTIVES, "Degree", "Cmp"), ("cs", "fi")
    ),
    Measure("negation", "others", "negation", _conveys(VERBS, "Polarity", "Neg"), ("cs", "fi")),
]
_B = [
    Measure("coordverb:number", "coordinated verbs", "number", _verbs("Number")),
    Measure("coordverb:person", "coordinated verbs", "person", _verbs("Person")),
    Measure("coordverb:tense", "coordinated verbs", "tense", _verbs("Tense")),
    Measure("pron2coord", "coordinated nouns", "case", checks.nouns_agree),
    Measure("pron2nouns:gender", "pronouns to nouns", "gender", _adjective("Gender"), _GENDERED),
    Measure("pron2nouns:number", "pronouns to nouns", "number", _adjective("Number")),
    Measure("pron2nouns:case", "pronouns to nouns", "case", _adjective("Case")),
    Measure("preposition", "prepositions", "case", checks.prepositions_govern),
]
_C = [
    Measure(f"{feature}:{label}", heading, label, checks.entropy(upos, tested), languages)
    for feature, heading, upos, label, tested, languages in (
        ("syns_noun", "nouns", NOUNS, "case", "Case", LANGUAGES),
        ("syns_adj", "adjectives", ADJECTIVES, "gender", "Gender", _GENDERED),
        ("syns_adj", "adjectives", ADJECTIVES, "number", "Number", LANGUAGES),
        ("syns_adj", "adjectives", ADJECTIVES, "case", "Case", LANGUAGES),
        ("syns_verb", "verbs", VERBS, "number", "Number", LANGUAGES),
        ("syns_verb", "verbs", VERBS, "person", "Person", LANGUAGES),
        ("syns_verb", "verbs", VERBS, "tense", "Tense", LANGUAGES),
        ("syns_verb", "verbs", VERBS, "negation", "Polarity", ("cs", "lv")),
    )
]


def _finnish(*rows: tuple[str, str, str, Check]) -> list[Measure]:
    return [Measure(*row, languages=["fi"]) for row in rows]


_CONTRASTS = _finnish(
    ("pres_past", "verbs", "past", wmt18.changes("Tense", "Pres", "Past")),
    ("pos_neg", "verbs", "negation", wmt18.negation),
    ("that_if", "verbs", "question", wmt18.question),
    ("pron_sing_plur", "pronouns", "plural", wmt18.pronoun_number),
    ("human_nonhuman_pron", "pronouns", "human", wmt18.humanness),
    ("det_poss", "pronouns", "possessive", wmt18.possessive),
    ("sing_plur", "noun phrases", "plural", wmt18.changes("Number", "Sing", "Plur", NOUNS)),
    ("comp_adj", "noun phrases", "comparative", wmt18.comparative),
    ("complex_np", "noun phrases", "agreement", wmt18.noun_phrase),
    ("prep_postp", "adpositions", "time", wmt18.postposition),
    ("local_prep", "adpositions", "place", wmt18.direction),
)
_RARE_WORDS = _finnish(
    ("named_entities", "", "names", wmt18.names), ("numbers", "", "numbers", wmt18.numbers)
)
_STABILITY = _finnish(
    ("masc_fem_pron", "", "gender", wmt18.is_stable),
    ("pres_fut", "", "future", wmt18.is_stable_or_future),
    ("the_a", "", "article", wmt18.is_stable),
)

TABLES = (
    Table("A", "A: a contrast is conveyed", _A),
    Table("B", "B: words agree", _B),
    Table("C", "C: inflection is consistent", _C, is_entropy=True),
    Table("contrasts", "WMT18: a contrast is conveyed", _CONTRASTS),
    Table("rare_words", "WMT18: rare words are kept", _RARE_WORDS),
    Table("stability", "WMT18: what Finnish does not mark changes nothing", _STABILITY),
)
