"""The words of the toy grammar, and how they inflect in Czech."""

from dataclasses import dataclass

CASES = ("Nom", "Gen", "Dat", "Acc", "Loc", "Ins")
# Czech agreement tells four genders apart: masculine animate and inanimate, feminine, neuter.
GENDERS = "MIFN"
GENDER_FEATURES = {
    "M": {"Gender": "Masc", "Animacy": "Anim"},
    "I": {"Gender": "Masc", "Animacy": "Inan"},
    "F": {"Gender": "Fem"},
    "N": {"Gender": "Neut"},
}


@dataclass(frozen=True)
class Agreement:
    gender: str
    plural: bool
    person: int = 3

    @property
    def number(self) -> str:
        return "Plur" if self.plural else "Sing"


@dataclass(frozen=True)
class Noun:
    english: str  # Singular and plural.
    gender: str
    singular: str  # In the order of CASES.
    plural: str

    def form(self, case: str, plural: bool) -> str:
        return (self.plural if plural else self.singular).split()[CASES.index(case)]


@dataclass(frozen=True)
class Adjective:
    english: str
    english_comparative: str
    lemma: str
    animate_plural: str
    comparative: str

    def form(self, case: str, agreement: Agreement, comparative: bool) -> str:
        if not comparative and (case, agreement.gender, agreement.plural) == ("Nom", "M", True):
            return self.animate_plural
        endings = (_SOFT_ENDINGS if comparative else _HARD_ENDINGS)[agreement.gender]
        stem = (self.comparative if comparative else self.lemma)[:-1]
        return stem + endings.split()[CASES.index(case) + len(CASES) * agreement.plural]


@dataclass(frozen=True)
class Verb:
    """Imperfective, so that its future is `být` with the infinitive."""

    english: str  # Base form, third person singular and past.
    lemma: str
    present: str  # Three persons in the singular, then in the plural.
    past: str
    frame: str

    def present_form(self, agreement: Agreement) -> str:
        return personal_form(self.present, agreement)

    def past_form(self, agreement: Agreement) -> str:
        endings = ("i", "y", "y", "a") if agreement.plural else ("", "", "a", "o")
        return self.past + endings[GENDERS.index(agreement.gender)]


@dataclass(frozen=True)
class Pronoun:
    english: str  # As subject and as object.
    agreement: Agreement
    lemma: str
    forms: str  # Dative and accusative clitics, and the instrumental after a preposition.

    def form(self, case: str) -> str:
        return self.forms.split()[("Dat", "Acc", "Ins").index(case)]


@dataclass(frozen=True)
class Preposition:
    english: str
    lemma: str
    case: str
    nouns: tuple[Noun, ...]
    vocalized_before: tuple[str, ...] = ()

    def form(self, next_word: str) -> str:
        return self.lemma + "e" * next_word.startswith(self.vocalized_before)


def personal_form(forms: str, agreement: Agreement) -> str:
    return forms.split()[agreement.person - 1 + 3 * agreement.plural]


_HARD_ENDINGS = {
    "M": "ý ého ému ého ém ým  í ých ým é ých ými",
    "I": "ý ého ému ý ém ým  é ých ým é ých ými",
    "F": "á é é ou é ou  é ých ým é ých ými",
    "N": "é ého ému é ém ým  á ých ým á ých ými",
}
_SOFT_ENDINGS = {
    "M": "í ího ímu ího ím ím  í ích ím í ích ími",
    "I": "í ího ímu í ím ím  í ích ím í ích ími",
    "F": "í í í í í í  í ích ím í ích ími",
    "N": "í ího ímu í ím ím  í ích ím í ích ími",
}

# fmt: off
BEINGS = (
    Noun("man men", "M", "muž muže muži muže muži mužem", "muži mužů mužům muže mužích muži"),
    Noun("brother brothers", "M", "bratr bratra bratrovi bratra bratrovi bratrem",
         "bratři bratrů bratrům bratry bratrech bratry"),
    Noun("dog dogs", "M", "pes psa psovi psa psovi psem", "psi psů psům psy psech psy"),
    Noun("woman women", "F", "žena ženy ženě ženu ženě ženou", "ženy žen ženám ženy ženách ženami"),
    Noun("girl girls", "F", "dívka dívky dívce dívku dívce dívkou",
         "dívky dívek dívkám dívky dívkách dívkami"),
    Noun("cat cats", "F", "kočka kočky kočce kočku kočce kočkou",
         "kočky koček kočkám kočky kočkách kočkami"),
    Noun("animal animals", "N", "zvíře zvířete zvířeti zvíře zvířeti zvířetem",
         "zvířata zvířat zvířatům zvířata zvířatech zvířaty"),
)
THINGS = (
    Noun("table tables", "I", "stůl stolu stolu stůl stole stolem",
         "stoly stolů stolům stoly stolech stoly"),
    Noun("book books", "F", "kniha knihy knize knihu knize knihou",
         "knihy knih knihám knihy knihách knihami"),
    Noun("car cars", "N", "auto auta autu auto autě autem", "auta aut autům auta autech auty"),
)
PLACES = (
    Noun("house houses", "I", "dům domu domu dům domě domem", "domy domů domům domy domech domy"),
    Noun("school schools", "F", "škola školy škole školu škole školou",
         "školy škol školám školy školách školami"),
    Noun("city cities", "N", "město města městu město městě městem",
         "města měst městům města městech městy"),
)
# fmt: on

_ADJECTIVES = (
    Adjective("old", "older", "starý", "staří", "starší"),
    Adjective("small", "smaller", "malý", "malí", "menší"),
    Adjective("big", "bigger", "velký", "velcí", "větší"),
    Adjective("good", "better", "dobrý", "dobří", "lepší"),
)
ADJECTIVES_OF_BEINGS = (*_ADJECTIVES, Adjective("young", "younger", "mladý", "mladí", "mladší"))
ADJECTIVES_OF_THINGS = (*_ADJECTIVES, Adjective("new", "newer", "nový", "noví", "novější"))

VERBS = (
    Verb("see sees saw", "vidět", "vidím vidíš vidí vidíme vidíte vidí", "viděl", "object"),
    Verb("know knows knew", "znát", "znám znáš zná známe znáte znají", "znal", "object"),
    Verb("have has had", "mít", "mám máš má máme máte mají", "měl", "thing"),
    Verb("trust trusts trusted", "věřit", "věřím věříš věří věříme věříte věří", "věřil", "dative"),
    Verb("give gives gave", "dávat", "dávám dáváš dává dáváme dáváte dávají", "dával", "transfer"),
    Verb(
        "work works worked",
        "pracovat",
        "pracuji pracuješ pracuje pracujeme pracujete pracují",
        "pracoval",
        "setting",
    ),
    Verb("sleep sleeps slept", "spát", "spím spíš spí spíme spíte spí", "spal", "place"),
    Verb(
        "walk walks walked", "chodit", "chodím chodíš chodí chodíme chodíte chodí", "chodil", "path"
    ),
)
COPULA = Verb("be is was", "být", "jsem jsi je jsme jste jsou", "byl", "quality")
FUTURE = "budu budeš bude budeme budete budou"

# Where English leaves gender or number open, one reading is fixed, so the source decides all.
PRONOUNS = (
    Pronoun("I me", Agreement("M", False, 1), "já", "mi mě mnou"),
    Pronoun("he him", Agreement("M", False), "on", "mu ho ním"),
    Pronoun("she her", Agreement("F", False), "on", "jí ji ní"),
    Pronoun("we us", Agreement("M", True, 1), "já", "nám nás námi"),
    Pronoun("you you", Agreement("M", True, 2), "ty", "vám vás vámi"),
    Pronoun("they them", Agreement("M", True), "on", "jim je nimi"),
)

_SIBILANTS = ("s", "z", "š", "ž")
WITH = Preposition("with", "s", "Ins", BEINGS, (*_SIBILANTS, "ps", "mn"))
PLACE_PREPOSITIONS = (
    Preposition("in", "v", "Loc", PLACES, ("v", "st", "šk", "měst")),
    Preposition("behind", "za", "Ins", PLACES),
)
PATH_PREPOSITIONS = (
    Preposition("into", "do", "Gen", PLACES),
    Preposition("from", "z", "Gen", PLACES, _SIBILANTS),
)
SETTING_PREPOSITIONS = (*PLACE_PREPOSITIONS, WITH, Preposition("for", "pro", "Acc", BEINGS))

TIME_ADVERBS = {
    "Past": ("yesterday", "včera"),
    "Pres": ("today", "dnes"),
    "Fut": ("tomorrow", "zítra"),
}

# A name takes one choice from each part. It is a woman's if it ends in `a`.
NAME_PARTS = ("BDJKLMRSTVZ", "aeiou", "dlmnrv", "aeio", ("n", "r", "m", "na", "ra", "la"))
