import pytest

from fairseq_plugins.morphology.glossary.files import FIXED, GlossaryEntry
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.usage import Role, Usage
from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.truecasers import FirstWordTruecaser

KNOWN = """nový nová nové novou novém bunda bundy bundě bundou bund bundami bundách
který která které kterou
sněhu sněhem sníh"""
ONE = Usage(is_plural=False)


def mended(term, text, usage=ONE, lang="cs", mode="", at=None):
    target = Pipeline(lang, truecaser=FirstWordTruecaser(KNOWN.split()))
    weights = [float(number == at) for number in range(len(WORD.findall(text)))]
    return TermInflector(target, ()).mended([GlossaryEntry("a", term, mode)], usage, text, weights)


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("sestřička", "Jde k sestřičku.", "Jde k sestřičce."),
        ("metro", "Stojí vedle metro.", "Stojí vedle metra."),
        ("Praha", "V Praha prší.", "V Praze prší."),
        ("Praha", "Bydlí ve Praze.", "Bydlí v Praze."),
        ("slaměná čepice", "Muž s slaměná čepici spí.", "Muž se slaměnou čepicí spí."),
        ("osobní automobil", "Sedí ve osobní automobilu.", "Sedí v osobním automobilu."),
        ("vůz hasičů", "Sedí v vůz hasičů.", "Sedí ve vozu hasičů."),
        ("kyselina sírová", "Bez kyselina sírovou.", "Bez kyseliny sírové."),
        ("červené auto", "Červeným auto jede.", "Červené auto jede."),
    ],
)
def test_a_preposition_and_agreement_settle_the_form(term, text, expected):
    assert mended(term, text) == expected


@pytest.mark.parametrize(
    ("lang", "term", "text", "expected"),
    [
        ("lv", "sarkana mašīna", "Sēž sarkana mašīnā.", "Sēž sarkanā mašīnā."),
        ("lv", "galds", "Stāv pie galds.", "Stāv pie galda."),
        ("fi", "punainen talo", "Asun punainen talossa.", "Asun punaisessa talossa."),
    ],
)
def test_latvian_and_finnish_agree_too(lang, term, text, expected):
    assert mended(term, text, Usage(False, Role.PLACE), lang) == expected


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("stůl", "Dívá se na stůl a leží na stolu."),
        ("žena", "Směje se žena."),
        ("žena", "Jde tam, kam chce, a k, žena."),
        ("bunda", "Muž, který bundu nese."),
        ("bunda", "Nese klobouk."),
        ("Francie", "Bydlí ve Francii."),
        ("škola", "Sedí ve škole."),
        ("třída", "Sedí ve třídě."),
        ("město", "Bydlí ve městě."),
    ],
)
def test_what_could_be_right_stays(term, text):
    assert mended(term, text, Usage(False, modifiers=1)) == text


def test_se_is_a_preposition_where_the_source_says_with():
    assert mended("žena", "Mluví se žena.", Usage(False, Role.AFTER_WITH)) == "Mluví se ženou."
    assert mended("dívka", "Mluví se dívkou.", Usage(False, Role.AFTER_WITH)) == "Mluví s dívkou."


def test_a_goal_takes_the_accusative_where_a_preposition_allows_either():
    assert mended("žena", "Čeká na ženě.", Usage(False, Role.GOAL)) == "Čeká na ženu."


def test_the_model_s_adjective_takes_the_term_s_gender_if_the_source_has_one():
    text = "Muž v novém čepici."
    assert mended("čepice", text, Usage(False, modifiers=1)) == "Muž v nové čepici."
    assert mended("čepice", text) == text


def test_an_adjective_agrees_with_the_model_s_noun():
    usage = Usage(is_attribute=True)
    assert mended("fleecový", "Muž ve fleecovém bundě.", usage) == "Muž ve fleecové bundě."
    assert mended("pokrytý", "Strom pokrytý sněhem.", Usage()) == "Strom pokrytý sněhem."


def test_only_the_aligned_occurrence_is_mended_and_never_a_fixed_term():
    text = "U metro a bez metro."
    assert mended("metro", text, at=4) == "U metro a bez metra."
    assert mended("metro", text, mode=FIXED) == text
