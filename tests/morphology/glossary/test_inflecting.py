import pytest

from fairseq_plugins.morphology.dictionary import Entry, FormDictionary
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.glossary.files import FIXED, GlossaryEntry
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.usage import Usage
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.segmenters import SentencePieceSegmenter
from fairseq_plugins.text.truecasers import FirstWordTruecaser

ONE, MANY = "NOUN|Case=Nom|Number=Sing", "NOUN|Case=Nom|Number=Plur"


def pipeline(lang="cs", words="a"):
    return Pipeline(lang, truecaser=FirstWordTruecaser(words.split()))


def forms(inflector, target, mode="", is_plural=None):
    """For each word, its forms as text, with their priors."""
    phrase = inflector.phrase(GlossaryEntry("term", target, mode), Usage(is_plural))
    join = inflector.target.tokens_of
    return [{" ".join(join(own)): word[own] for own in word} for word in phrase.words]


@pytest.fixture(scope="module")
def plain():
    return TermInflector(pipeline(), ())


@pytest.fixture(scope="module")
def factored():
    entries = [("žena", ONE, "žena"), ("žena", MANY, "ženy"), ("pro", "_", "pro")]
    dictionary = FormDictionary("cs", (Entry(*own, 1) for own in entries))
    target = FactoredPipeline(pipeline(), dictionary, {ONE: "NOUN+1", MANY: "NOUN+1"})
    return TermInflector(target, ())


def test_any_form_will_do_and_the_base_form_comes_first(plain):
    [word] = forms(plain, "žena")
    assert next(iter(word)) == "žena"
    assert set(word) == {
        "žena",
        "ženy",
        "ženě",
        "ženu",
        "ženou",
        "žen",
        "ženách",
        "ženami",
        "ženám",
    }


def test_forms_are_spelt_in_the_model_s_pieces():
    target = pipeline()
    target.segmenter = SentencePieceSegmenter.learn([["žena", "ženou", "nemá", "chyby"]] * 5, 300)
    [word] = TermInflector(target, ()).phrase(GlossaryEntry("woman", "žena"), Usage()).words
    assert tuple(target.pieces_of(["ženami"])) in word and max(map(len, word)) > 1


@pytest.mark.parametrize(
    ("target", "mode"), [("žena", FIXED), ("NASA", ""), ("MP3", ""), ("os", "")]
)
def test_fixed_terms_and_abbreviations_have_one_form(plain, target, mode):
    assert forms(plain, target, mode) == [{target: 0}]


def test_the_head_takes_the_source_s_number(plain):
    adjective, noun = forms(plain, "mladá žena", is_plural=True)
    assert noun["ženami"] > noun["ženou"] and adjective["mladými"] == adjective["mladou"]


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("cs", "*vůz hasičů"),
        ("cs", "*nový *systém řízení"),
        ("cs", "*hrát fotbal"),
        ("cs", "*Jan *Novák"),
        ("lv", "futbola *bumba"),
        ("lv", "*sarkana *mašīna"),
        ("fi", "puhelimen *laturi"),
        ("fi", "*iso *talo"),
    ],
)
def test_only_the_head_and_its_adjectives_inflect(lang, marked):
    inflector = TermInflector(pipeline(lang, "hraje hrají hrál"), ())
    words = forms(inflector, marked.replace("*", ""))
    assert [len(own) > 1 for own in words] == [own[0] == "*" for own in marked.split()]


@pytest.mark.parametrize(
    ("follows_modal", "expected"), [(False, ["neutíká"]), (True, ["utíkat", "neutíká"])]
)
def test_a_negated_verb_keeps_its_negation_unless_a_modal_takes_it(plain, follows_modal, expected):
    usage = Usage(is_verb=True, is_negated=True, follows_modal=follows_modal)
    [word] = plain.phrase(GlossaryEntry("run", "utíkat"), usage).words
    assert [own for own in ("utíkat", "utíká", "neutíká") if word[own,] > -5] == expected


@pytest.mark.parametrize(
    ("target", "firsts"), [("usmívat se", ["se", "usmívat"]), ("káva se šlehačkou", ["káva"])]
)
def test_a_verb_s_clitic_may_stand_before_it(plain, target, firsts):
    phrases = plain.phrases(GlossaryEntry("term", target), Usage())
    assert [next(iter(own.words[0]))[0] for own in phrases] == firsts


def test_a_verb_keeps_the_present_tense(plain):
    usage = Usage(is_verb=True, is_present=True)
    [word] = plain.phrase(GlossaryEntry("run", "utíkat"), usage).words
    assert word["utíká",] > max(word["utíkal",], word["utíkat",])


def test_what_follows_a_preposition_does_not_inflect(plain):
    head, *rest = forms(plain, "kniha pro děti")
    assert "knihou" in head and rest == [{"pro": 0}, {"děti": 0}]


def test_a_model_without_truecasing_knows_its_vocabulary_and_writes_capitals():
    [word] = forms(TermInflector(Pipeline("cs"), ["psa", "psi", "psem", "psů"]), "pes")
    assert {"pes", "Pes", "psovi", "Psovi"} <= set(word)


@pytest.mark.parametrize(
    "text",
    ["kámen\tkamenem\tN;INS;SG\n", "1\tKamenem\tkámen\tNOUN\t_\tCase=Ins\t0\troot\t_\t_\n\n"],
    ids=["UniMorph", "CoNLL-U"],
)
def test_listed_forms_add_what_no_class_gives(plain, tmp_path, text):
    (path := tmp_path / "forms").write_text(text, encoding="utf-8")
    inflector = TermInflector(pipeline(), (), [path])
    assert "kamenem" not in forms(plain, "kámen")[0]
    assert forms(inflector, "kámen")[0]["kamenem"] == 0
    assert forms(inflector, "kámen", FIXED) == [{"kámen": 0}]


def test_without_classes_listed_forms_serve_other_words_by_analogy(tmp_path):
    (path := tmp_path / "forms").write_text("gato\tgatos\tN;PL\nlibro\tlibros\tN;PL\n")
    assert set(forms(TermInflector(pipeline("es"), (), [path]), "pato")[0]) == {"pato", "patos"}


@pytest.mark.parametrize("lemma", ["žena", "pěna"], ids=["known", "unknown"])
def test_a_factored_model_gets_the_lemma_with_any_tag(factored, lemma):
    [word] = factored.phrase(GlossaryEntry("term", lemma), Usage(is_plural=True)).words
    priors = {factored.target.words_of(own)[0]: prior for own, prior in word.items()}
    assert priors.keys() == {(lemma, ONE), (lemma, MANY)}
    assert priors[lemma, MANY] > priors[lemma, ONE]


@pytest.mark.parametrize(
    ("target", "mode"),
    [
        ("žena", FIXED),
        ("ženy", FIXED),
        ("ženy", ""),
        ("pěna", FIXED),
        ("pro ženy", ""),
        ("USB", ""),
    ],
)
def test_a_factored_model_writes_what_cannot_inflect_as_it_is(factored, target, mode):
    assert forms(factored, target, mode) == [{own: 0} for own in target.split()]
