import json
import math
from collections import Counter
from random import Random

import pytest
from scipy.stats import entropy

from benchmarks.morpheval import compare
from fairseq_plugins.evaluation.contrasts import ContrastScores
from fairseq_plugins.evaluation.outputs import Outputs, Text
from fairseq_plugins.morphology.conllu import Word, conllu_lines
from fairseq_plugins.morphology.morpheval.scoring import judge
from fairseq_plugins.morphology.morpheval.suite import Group, read_suite, write_suite
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.voikko import load_voikko

# Czech, then Latvian: a form, its part of speech and its features.
WORDS = """
vidí VERB Aspect=Imp Number=Sing Person=3 Polarity=Pos Tense=Pres
vidím VERB Aspect=Imp Number=Sing Person=1 Polarity=Pos Tense=Pres
nevidí VERB Aspect=Imp Number=Sing Person=3 Polarity=Neg Tense=Pres
uvidí VERB Aspect=Perf Number=Sing Person=3 Polarity=Pos Tense=Pres
viděl VERB Number=Sing Polarity=Pos Tense=Past
vidět VERB Polarity=Pos VerbForm=Inf
čeká VERB Aspect=Imp Number=Sing Person=3 Polarity=Pos Tense=Pres
čekají VERB Aspect=Imp Number=Plur Person=3 Polarity=Pos Tense=Pres
čekal VERB Number=Sing Polarity=Pos Tense=Past
bude AUX Number=Sing Person=3 Tense=Fut
ho PRON Gender=Masc,Neut Number=Sing
ji PRON Gender=Fem Number=Sing
je PRON Number=Plur
se PRON Reflex=Yes
psa NOUN Case=Acc Gender=Masc Number=Sing
psem NOUN Case=Ins Gender=Masc Number=Sing
psy NOUN Case=Acc Gender=Masc Number=Plur
kočku NOUN Case=Acc Gender=Fem Number=Sing
kočka NOUN Case=Nom Gender=Fem Number=Sing
kočky NOUN Case=Gen Gender=Fem Number=Sing
ženu NOUN Case=Acc Gender=Fem Number=Sing
myš NOUN Case=Acc,Nom Gender=Fem Number=Sing
atašé NOUN Gender=Masc
starého ADJ Case=Acc Degree=Pos Gender=Masc Number=Sing
staršího ADJ Case=Acc Degree=Cmp Gender=Masc Number=Sing
starým ADJ Case=Dat Degree=Pos Gender=Masc Number=Plur
redz VERB Person=3 Tense=Pres
redzēs VERB Person=3 Tense=Fut
skatās VERB Person=3 Tense=Pres
suni NOUN Case=Acc Number=Sing
suņa NOUN Case=Gen Number=Sing
suņiem NOUN Case=Dat Number=Plur
suņus NOUN Case=Acc Number=Plur
"""
LEXICON = {
    form: Word(form, form, upos, "|".join(features))
    for form, upos, *features in map(str.split, WORDS.strip().splitlines())
}


def write_analyses(path, lines):
    def words(line):
        return [LEXICON.get(f.lower(), Word(f, f, "X"))._replace(form=f) for f in line.split()]

    write_lines(path, (row for line in lines for row in conllu_lines(words(line), line)))
    return path


@pytest.fixture
def score(tmp_path):
    """One group's score, from its translations between bars."""

    def score_group(measure, translations, lang="cs", **options):
        lines = [line.strip() for line in translations.split("|")]
        feature, *arguments = measure.split()
        suite = [Group(feature.partition(":")[0], 1, ["Text."] * len(lines), tuple(arguments))]
        if lang != "fi":
            options["analyses"] = [write_analyses(tmp_path / "analyses", lines)]
        return (
            judge(suite, Outputs([Text("system", lines)]), lang, **options).scores[feature].item()
        )

    return score_group


@pytest.fixture(scope="module")
def voikko():
    try:
        load_voikko()
    except InputError:
        pytest.skip("Voikko is absent")


@pytest.mark.parametrize(
    "measure, base, right, wrong",
    [
        ("past", "vidí psa", "viděl psa", "čeká psa"),
        ("past", "čekal a vidí", "čekal a viděl", "čekal a čeká"),
        ("future", "vidí psa", "bude vidět psa", "viděl psa"),
        ("future", "vidí psa", "uvidí psa", "čeká psa"),
        ("negation", "vidí psa", "nevidí psa", "čeká psa"),
        ("pron_fem", "vidí ho", "vidí ji", "vidí kočku"),
        ("pron_plur", "vidí ho", "vidí je", "vidí psy"),
        ("noun_number", "vidí psa", "vidí psy", "vidí je"),
        ("comparative", "vidí starého psa", "vidí staršího psa", "vidí starým psa"),
        ("coordverb:number", "vidí psa", "čeká a vidí psa", "čekají a vidí psa"),
        ("coordverb:person", "vidím psa", "čekal a vidím psa", "čeká a vidím psa"),
        ("coordverb:tense", "vidí psa", "čeká a vidí psa", "čekal a vidí psa"),
        ("coordverb:tense", "vidí psa", "čeká a vidí psa", "čeká a vidět psa"),
        ("pron2coord", "vidí ho", "vidí psa a kočku", "vidí psa a kočka"),
        ("pron2coord", "vidí ho", "vidí psa a atašé", "vidí psa"),
        ("pron2nouns:gender", "vidí ho", "vidí starého psa", "vidí starého kočku"),
        ("pron2nouns:number", "vidí ho", "vidí starého psa", "vidí starého psy"),
        ("pron2nouns:case", "vidí ho", "vidí starého psa", "vidí starým psy"),
    ],
)
def test_czech_is_told_right_from_wrong(score, measure, base, right, wrong):
    translations = (right, wrong, base, base.capitalize(), "")
    assert [score(measure, f"{base} | {each}") for each in translations] == [1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "lang, translations, expected",
    [
        ("cs", "čeká s psem | čeká bez kočky", 1),
        ("cs", "čeká s psem | čeká bez psem", 0.5),
        ("cs", "čeká se psem | kočky čeká bez", 0),
        ("lv", "ar suni | bez suņa", 1),
        ("lv", "ar suņiem | bez suņiem", 1),
        ("lv", "ar suņus | bez suni", 0),
    ],
)
def test_each_preposition_of_a_pair_counts_for_half(score, lang, translations, expected):
    assert score("preposition", translations, lang) == expected


def test_a_translation_far_too_long_is_refused(score):
    with pytest.raises(InputError, match="system, line 2: longer than 5,000"):
        score("past", "vidí | " + "viděl " * 1000)


def test_the_latvian_present_is_no_future_and_negation_is_not_tested(score):
    assert [score("future", f"redz | {verb}", "lv") for verb in ("redzēs", "skatās")] == [1, 0]
    with pytest.raises(InputError, match="Not tested in lv: negation"):
        score("negation", "redz | neredz", "lv")


def test_a_dictionary_adds_analyses_to_sets_a_and_b_only(score, tmp_path):
    write_lines(table := tmp_path / "ces", ["kočka\tkočky\tN;ACC;PL"])
    pair, five = "vidí kočku | vidí kočky", "psa | psy | kočku | ženu | kočky"
    assert score("noun_number", pair) == 0 and score("noun_number", pair, dictionaries=[table]) == 1
    assert score("syns_noun:case", five, dictionaries=[table]) == score("syns_noun:case", five) > 0
    # The table gives no gender, which must not excuse the wrong one.
    assert score("pron2nouns:gender", "ho | starého kočky", dictionaries=[table]) == 0


@pytest.mark.parametrize(
    "translations, counts",
    [
        ("vidí psa | vidí psy | vidí kočku | vidí ženu | vidí myš", [5]),
        ("psa | psy | kočku | kočka | atašé", [4, 1]),
        ("psa | psy | kočku | vidí | čeká", [3, 1, 1]),
        ("psa | psa | psa | psa | psa", [1] * 5),
        ("kočka psa | kočka psy | kočka psem | kočka ženu | kočka kočky", [3, 1, 1]),
        ("kočka | kočka | psa kočka | psy psem | ženu kočky", [2, 3]),
    ],
)
def test_consistency_is_the_entropy_of_the_differing_words(score, translations, counts):
    assert score("syns_noun:case", translations) == pytest.approx(entropy(counts, base=5))


def test_entropy_equals_scipys_on_random_groups(score):
    random = Random(0)
    for _ in range(20):
        nouns = [*random.choices(["psa", "psem", "kočka", "kočky", "ženu"], k=4), "psy"]
        cases = Counter(LEXICON[noun].features["Case"] for noun in nouns)
        expected = entropy([*cases.values()]) / math.log(5)
        assert score("syns_noun:case", " | ".join(nouns)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "measure, base, right, wrong",
    [
        ("past", "Hän ei tule.", "Hän ei tullut.", "Hän ei mene."),
        ("negation", "Hän tulee.", "Hän ei tule.", "Hän tuli."),
        ("pron2coord", "Puhun hänelle.", "Puhun pojalle ja tytölle.", "Puhun pojalle ja tyttö."),
        ("preposition", "Koiran kanssa.", "Ilman koiraa.", "Koiran kanssa."),
        ("pres_past", "Hän tulee.", "Hän tuli.", "Hän menee."),
        ("pos_neg", "Hän tulee.", "Hän ei tule.", "Hän tuli."),
        ("that_if", "Sanon, että on.", "Kysyn, onko.", "Kysyn, jos on."),
        ("pron_sing_plur", "Näen hänet.", "Näen heidät.", "Näen sen."),
        ("human_nonhuman_pron", "Näen hänet.", "Näen sen.", "Näen heidät."),
        ("det_poss the my", "Talo on iso.", "Taloni on iso.", "Talosi on iso."),
        ("sing_plur", "Näen talon.", "Näen talot.", "Näen auton."),
        ("comp_adj", "Se on suuri.", "Se on suurempi.", "Se on suurin."),
        ("complex_np", "Puhun hänelle.", "Puhun vanhalle miehelle.", "Puhun vanha miehelle."),
        ("prep_postp before after", "Ennen sotaa.", "Sodan jälkeen.", "Jälkeen sodan."),
        ("local_prep behind in_front_of", "Talon takana.", "Talon edessä.", "Talon eteen."),
        ("named_entities France Acme", "Ranskassa.", "Acmessa.", "Saksassa."),
        ("numbers 12 34", "Sivulla 12.", "Sivulla 34.", "Sivulla 43."),
        ("masc_fem_pron", "Hän tulee nyt.", "Nyt hän tulee.", "Se tulee nyt."),
        ("pres_fut", "Hän voittaa.", "Hän tulee voittamaan.", "Hän voitti."),
        ("the_a", "Talo on iso.", "Talo on iso.", "Talo on suuri."),
    ],
)
def test_finnish_is_told_right_from_wrong(voikko, score, measure, base, right, wrong):
    names = {"france": "ranska"}
    scores = [score(measure, f"{base} | {each}", "fi", names=names) for each in (right, wrong)]
    assert scores == [1, 0]


def test_verdicts_agree_with_the_official_ones_of_wmt18(voikko, shared_data):
    _, verdicts = compare(shared_data / "morpheval-en-fi", "NICT*")
    assert len(verdicts) == 16
    assert min((ours == official).mean() for ours, official in verdicts.values()) >= 0.9


def test_tables_weigh_columns_equally_and_survive_json(tmp_path):
    suite = [Group("past", n, ["Sees.", "Saw."]) for n in (1, 2, 3, 4)]
    suite.append(Group("negation", 1, ["Sees.", "Does not see."]))
    systems = [
        Text("good.cs", ["vidí", "viděl"] * 4 + ["vidí", "nevidí"]),
        Text("poor.cs", ["vidí", "viděl"] * 3 + ["vidí", "čeká"] * 2),
    ]
    analyses = [write_analyses(tmp_path / each.origin, each.lines) for each in systems]
    verdicts = judge(suite, Outputs(systems), "cs-CZ", analyses=analyses)
    scores = verdicts.tables()
    assert [line.split() for line in scores.lines()][1:] == [
        ["past", "4", "100.0", "75.0"],
        ["negation", "1", "100.0", "0.0"],
        ["mean", "100.0", "37.5"],
    ]
    assert scores.tables[0].columns[0].example.translations[1] == ["vidí", "čeká"]
    assert [*verdicts.lines()][::4] == ["measure\tgroup\tgood\tpoor", "past\tpast:4\t1\t0"]
    path, text = tmp_path / "scores.json", scores.to_json()
    write_lines(path, [text])
    assert ContrastScores.read(path) == scores
    assert json.loads(text)["tables"][0]["means"] == [100, 37.5]
    newer = text.replace('"morpheval": 1', '"morpheval": 2')
    for content, reason in (
        (text[:-50], "damaged"),
        ("[]", "not written by"),
        (newer, "version 2"),
    ):
        write_lines(path, [content])
        with pytest.raises(InputError, match=f"scores.json.* {reason}"):
            ContrastScores.read(path)


def test_a_suite_reads_the_same_however_it_was_saved(tmp_path):
    suite = [Group("named_entities", 7, ["In the U.S.", "In Al Qaeda."], ("U.S.", "Al Qaeda"))]
    write_suite(path := tmp_path / "suite", suite)
    assert path.read_text().startswith("named_entities:U.S.:Al Qaeda:7.1\tIn the U.S.\n")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n") + b"\r\n")
    assert read_suite(path) == suite


@pytest.mark.parametrize(
    "lines, reason",
    [
        (["He sees."], "line 1: not a test suite"),
        (["past:1.1\tA.", "past:2.2\tB."], "line 2: past:2.2 must follow member 1"),
        (
            ["syns_adj:1.1\tA.", "syns_adj:1.2\tB."],
            "line 1: syns_adj:1 needs 5 sentences, but has 2",
        ),
        (["plural:1.1\tA.", "plural:1.2\tB."], "line 1: unknown feature 'plural'; .* past, future"),
        (["numbers:1.1\tA.", "numbers:1.2\tB."], "line 1: numbers:1 does not name words"),
        (["past:1.1\tA.", "past:1.2\tB."] * 2, "the suite has 4 sentences, system has 2"),
        (["past:1.1\tA.", "past:1.2\tB."], "--tagger"),
        ([], "is empty"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_the_reason(tmp_path, lines, reason):
    write_lines(tmp_path / "suite", lines)
    with pytest.raises(InputError, match=reason):
        judge(read_suite(tmp_path / "suite"), Outputs([Text("system", ["a", "b"])]), "cs")
