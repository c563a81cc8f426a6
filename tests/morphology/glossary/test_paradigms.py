import pytest

from fairseq_plugins.morphology.dictionary import Entry, FormDictionary
from fairseq_plugins.morphology.glossary.grammars import GRAMMARS
from fairseq_plugins.morphology.glossary.paradigms import (
    DictionaryParadigms,
    WordListParadigms,
)
from fairseq_plugins.morphology.glossary.usage import Role, Usage

# A lemma, forms that it has, and after a bar those that a careless rule would give.
GRAMMAR = {
    "cs": """
        hrad hradu hradem hrady hradů hradech
        kluk kluka klukovi kluci klucích | kluki klukech
        stroj stroje stroji strojem strojů strojích | strojě
        žena ženy ženě ženu ženou žen ženách ženami
        kočka kočce koček kočkách | kočk kočkě
        loďka loděk | loďek
        změna změn změně | zmen
        okno okna oknem oken oknech | okn
        ulice ulici ulicí ulic ulicích
        radost radosti radostí radostech
        stůl stolu stolem stoly
        účet účtu účtem účty účtů | účetu
        zájem zájmu zájmy | zájemu
        doplněk doplňku doplňky | doplnku
        organismus organismu organismem organismy | organismusu
        předseda předsedovi předsedů | předsedách
        muzeum muzea muzeu muzeí muzeích
        dítě dítěte děti dětmi
        mladý mladá mladého mladí mladými
        červená červené červenou červených
        červené červeného červeném červeným červená
        český čeští českých | českí
        kupovat kupuje kupují kupoval nekupuje | kupová
        klesnout klesne klesnou klesl klesla
        minout mine minul miňte | mil
        změnit změní změnil změňte | změnte
        zajistit zajistí zajistěte | zajistte
        koupit koupí kupte | koupte
        poslat pošle poslal
        být je jsou byl bude není nejsou nebyl | neje nenení""",
    "lv": """
        galds galda galdam galdu galdā galdi galdiem galdus galdos | galdajam galdai
        ceļojums ceļojuma ceļojumiem | ceļojumais
        brālis brāļa brālim brāli brālī brāļi brāļiem | brāla
        lācis lāča lāči | lāca
        skapis skapja skapjiem
        zizlis zižļa | zizļa
        viesis viesa viesi | vieša
        akmens akmenim akmeņi akmeņiem | akmenam
        suns suņa sunim
        tirgus tirgum tirgū tirgi
        māsa māsas māsai māsu māsā māsām māsās | māsam
        upe upes upei upi upē upju upēm | upu
        zvaigzne zvaigžņu | zvaigzņu
        kaste kastu | kasšu
        sirds sirdij sirdī sirdis siržu sirdīm | sirdam
        valsts valstij valstu | valsšu
        durvis durvju durvīm | durvim
        dati datu datiem datos
        svarīgs svarīga svarīgai svarīgais svarīgajam svarīgo svarīgie svarīgajās svarīgāks
        galvenais galvenā galvenajam galveno galvenie | galvenaim
        domāt domā domāju domājam domāja domās domātu nedomā jādomā | nejādomā
        lasīt lasa lasu lasām lasīja lasiet jālasa | lasī
        aicināt aicina aicināja | aicinā
        mācīties mācās mācos mācījās mācīsies
        redzēt redz redzam redzēja | redzē
        braukt brauc braucu brauca brauks braucis braukusi
        laist laiž laida laidīs laidiet | laižiet
        celt ceļ cēla celiet
        aiziet aizeju aizgāja
        nolikt noliek nolika nolicis | nolikis
        būt ir nav bija nebija būs jābūt | neir nenav""",
    "fi": """
        talo talon taloa talossa taloon talot talojen taloja taloissa talosi | talossä
        kenkä kengän kenkää kengässä kenkään kenkien kengissä | kenkän kengässa
        katto katon kattoa katoilla | katton
        pöytä pöydän pöytää pöydillä
        lintu linnun linnuilla | lindun
        jalka jalan jalkojen jaloissa | jalöissä
        silta sillan siltoja silloilla | sillöillä
        koira koiran koiria koirissa | koiroja
        ongelma ongelmia | ongelmoja
        opiskelija opiskelijoita opiskelijoiden
        aika ajan aikaa | aian
        luku luvun lukua | luun
        matka matkan | matan
        auto auton autolla | audon
        valtio valtiota valtioon valtioiden | valtiohon
        maa maan maata maahan maiden maissa
        työ työtä työhön töissä töitä | työissä
        korkea korkean korkeaan korkeita | korkeahan
        pankki pankin pankkia pankkien pankeissa
        joki joen jokea jokien | join
        kieli kielen kieltä kielten
        käsi käden kättä käteen käsissä
        lapsi lapsen lasta lasten
        ihminen ihmisen ihmistä ihmiset ihmisiä
        vastaus vastauksen vastausta vastauksia
        oikeus oikeuden oikeutta oikeuksia | oikeuksen
        asiakas asiakkaan asiakasta asiakkaiden
        laite laitteen laitetta laitteita | laiteen
        osoite osoitteeseen osoitteissa
        tarve tarpeen | tarveen
        terve terveen | terpeen
        alue alueen aluetta alueilla
        tulostin tulostimen tulostinta | tulosttimen
        työtön työttömän työtöntä
        asetukset asetuksia asetuksissa asetuksien | asetuksetin
        tiedot tietoja tiedoissa
        Martin Martinin Martinille | Marttimen
        sanoa sanon sanoo sanoi sanonut sanotaan sanottu sanotun
        ottaa otan ottaa otti ottaisi otetaan otettu | ottataan ottan
        antaa annan antoi annoin annetaan | anti
        tietää tiedän tiesi tiedetään | tieti
        lukea luen lukee luki luetaan
        oppia opin oppii oppi opitaan | oppian
        syödä syön syö söi syönyt syödään
        tulla tulen tulee tuli tullut tullaan
        ajatella ajattelen ajatteli ajatellut | ajatelen
        haluta haluan haluaa halusi haluaisi halunnut
        hypätä hyppään hyppää hyppäsi hyppäisi | hyppäää
        tarvita tarvitsen tarvitsee tarvittiin
        tehdä teen tekee teki tehnyt
        olla on ovat olen oli | olee""",
}
CASES = [
    pytest.param(lang, line, id=f"{lang}-{line.split()[0].encode('ascii', 'replace').decode()}")
    for lang, table in GRAMMAR.items()
    for line in table.strip().splitlines()
]
WITHOUT_WORDS = {lang: WordListParadigms(set(), lang) for lang in GRAMMAR}


@pytest.mark.parametrize(("lang", "line"), CASES)
def test_a_word_that_the_model_never_saw_inflects_as_in_a_grammar(lang, line):
    right, _, wrong = (own.split() for own in line.partition("|"))
    forms = WITHOUT_WORDS[lang].forms(right[0])
    assert [own for own in right if own not in forms] == []
    assert [own for own in wrong if own in forms] == []


@pytest.mark.parametrize("lang", GRAMMARS)
def test_no_mark_of_the_tables_reaches_a_form(lang):
    words = [own for own in GRAMMAR[lang].split() if own.islower()]
    for word in [*words[::4], "a", "t", "ties", "nen", "xyz"]:
        forms = WITHOUT_WORDS[lang].forms(word)
        assert next(iter(forms)) == word
        assert all(own.replace("'", "").isalpha() and own.islower() for own in forms), forms
        assert max(forms.values()) == 0


@pytest.mark.parametrize(
    ("lang", "lemma", "known", "gained", "lost"),
    [
        ("cs", "pes", "psa psi psem psů", "psovi", "pesem"),
        ("lv", "kluss", "klusais klusajā klusas", "klusajam", "klusij"),
        ("fi", "muki", "mukin mukissa mukit mukilla", "mukista", "muista"),
        ("fi", "lihas", "lihaksen lihakset lihaksia lihaksissa", "lihaksessa", "lihaassa"),
    ],
)
def test_known_words_tell_the_class(lang, lemma, known, gained, lost):
    assert gained not in WITHOUT_WORDS[lang].forms(lemma)
    from_model = WordListParadigms(set(known.split()), lang).forms(lemma)
    assert gained in from_model and lost not in from_model
    assert WITHOUT_WORDS[lang].forms(lemma, known.split()) == from_model


def test_known_forms_and_the_source_s_number_are_likelier():
    paradigms = WordListParadigms({"ženou"}, "cs")
    either, one, many = (paradigms.forms("žena", usage=Usage(own)) for own in (None, False, True))
    assert either["ženou"] > either["ženu"] == either["ženami"] > either["ženám"]
    assert one["ženu"] > one["ženami"] and many["ženu"] < many["ženami"]


def test_an_adjective_takes_its_noun_s_number():
    assert WITHOUT_WORDS["fi"].forms("punainen", usage=Usage(False))["punaiset"] == -1


def test_a_finnish_compound_inflects_as_its_last_part():
    paradigms = WordListParadigms({"puisto", "penkki", "kata"}, "fi")
    forms = paradigms.forms("puistopenkki")
    assert "puistopenkillä" in forms and "puistopenkilla" not in forms
    assert "leikkaa" in paradigms.forms("leikata")


@pytest.mark.parametrize(
    ("lang", "lemma", "form"),
    [
        ("cs", "Praha", "Praze"),
        ("cs-CZ", "e-mail", "e-mailem"),
        ("cs", "iPad", "iPadem"),
        ("lv", "Jānis", "Jāņa"),
        ("fi", "Helsinki", "Helsingissä"),
        ("fi", "auto-efekti", "auto-efektiä"),
    ],
)
def test_capitals_and_hyphens_stay(lang, lemma, form):
    assert form in WordListParadigms(set(), lang).forms(lemma)


def test_a_name_is_not_negated():
    assert all(own.startswith("M") for own in WITHOUT_WORDS["cs"].forms("Murat"))


@pytest.mark.parametrize(("lang", "lemma"), [("cs", "menu"), ("lv", "kino")])
def test_a_word_of_no_class_has_one_form(lang, lemma):
    assert WITHOUT_WORDS[lang].forms(lemma) == {lemma: 0}


def test_without_classes_the_forms_are_known_words_that_differ_in_a_common_way():
    words = {stem + end for stem in ("gat", "perr", "libr", "vas") for end in ("o", "os")}
    paradigms = WordListParadigms(words | {"gatear"}, "es")
    assert not paradigms.has_classes
    assert paradigms.forms("gato") == {"gato": 0, "gatos": 0}
    assert paradigms.forms("zorro") == {"zorro": 0}


NOMINATIVE, INSTRUMENTAL = "NOUN|Case=Nom|Number=Sing", "NOUN|Case=Ins|Number=Sing"
PLURAL, PRESENT = "NOUN|Case=Nom|Number=Plur", "VERB|Person=3"
LISTED = [
    *(("žena", NOMINATIVE, "žena"), ("žena", INSTRUMENTAL, "ženou"), ("žena", PLURAL, "ženy")),
    *(("ryba", NOMINATIVE, "ryba"), ("ryba", PLURAL, "ryby")),
    *(("dělat", PRESENT, "dělá"), ("ale", "_", "ale")),
]


@pytest.fixture(scope="module")
def listed():
    return DictionaryParadigms(FormDictionary("cs", (Entry(*own, 1) for own in LISTED)))


@pytest.mark.parametrize(
    ("lemma", "tags"),
    [
        ("ryba", [NOMINATIVE, INSTRUMENTAL, PLURAL]),
        ("chyba", [NOMINATIVE, INSTRUMENTAL, PLURAL]),
        ("volat", [PRESENT]),
        ("ale", []),
        ("ženou", []),
    ],
    ids=["noun", "rhymes with a noun", "rhymes with a verb", "uninflected", "no lemma"],
)
def test_a_lemma_has_the_tags_of_its_part_of_speech(listed, lemma, tags):
    assert sorted(listed.tags(lemma)) == sorted(tags)


def test_a_dictionary_guesses_only_when_asked(listed):
    assert listed.forms("ryba", Usage(), guess=False) == {"ryba": 0, "ryby": 0}
    guessed = listed.forms("ryba", Usage(True), guess=True)
    assert guessed["ryby"] > guessed["ryba"] > guessed["rybou"]


def test_an_empty_dictionary_has_no_forms():
    assert DictionaryParadigms(FormDictionary("cs")).forms("ryba", Usage(), guess=True) == {}


def test_only_a_noun_keeps_the_source_s_number():
    prior = DictionaryParadigms(FormDictionary("cs")).tag_prior
    assert prior(PLURAL, Usage(False)) < 0 == prior(PLURAL, Usage(True))
    assert prior(PLURAL, Usage()) == prior("ADJ|Number=Plur", Usage(False)) == 0


def test_the_source_s_role_and_subject_make_forms_likelier():
    forms = WITHOUT_WORDS["cs"].forms
    subject, other = (forms("žena", usage=Usage(role=own)) for own in (Role.SUBJECT, Role.OBJECT))
    assert subject["žena"] > subject["ženu"] and other["ženu"] > other["žena"]
    one, many = (forms("dělat", usage=Usage(subject_is_plural=own)) for own in (False, True))
    assert one["dělá"] > one["dělají"] and many["dělají"] > many["dělá"]
    assert "nedělá" in one and "nedělá" not in forms("dělat", usage=Usage(may_be_negated=False))


def test_the_source_tells_a_noun_from_a_verb():
    noun, verb = (
        WITHOUT_WORDS["cs"].forms("automat", usage=Usage(is_verb=v)) for v in (False, True)
    )
    assert "automatem" in noun.keys() - verb and "automá" in verb.keys() - noun


@pytest.mark.parametrize("lang", GRAMMARS)
def test_every_declension_has_an_ending_for_each_case(lang):
    grammar = GRAMMARS[lang]
    for own in grammar.classes:
        slots = {slot for _, slot in own.cells(grammar.cases) if slot}
        assert len(slots) == len({slot[:2] for slot in slots}) * len(grammar.cases), own
        assert slots or own.upos == "VERB"
