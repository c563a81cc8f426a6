"""The sixteen tests of WMT18's English-Finnish suite (Burlot et al. 2018).

They are stricter than sets A and B: what the base's translation loses must show the base's value.
"""

from collections.abc import Iterable, Sequence
from itertools import permutations

from fairseq_plugins.morphology.morpheval.checks import NOUNS, Check
from fairseq_plugins.morphology.morpheval.readings import Reading, Token, Trial, readings_of

_NOMINALS = (*NOUNS, "PRON", "NUM")
# The pronouns that translate an English possessive, and the person of its suffix.
_OWNERS = {
    "my": (("minä",), "1"),
    "our": (("me",), "1"),
    "your": (("sinä", "te"), "2"),
    "his": (("hän",), "3"),
    "her": (("hän",), "3"),
}
# For each English preposition, the words that say where, whither and whence.
_PLACES = {
    "above": ("yläpuolella yllä yli edellä", "yläpuolelle ylle yli edelle", "yläpuolelta yltä"),
    "below": ("alapuolella alla", "alapuolelle alle", "alapuolelta alta"),
    "underneath": ("alapuolella alla", "alapuolelle alle", "alapuolelta alta"),
    "behind": ("takana", "taakse", "takaa"),
    "in_front_of": ("edessä", "eteen", "edestä"),
    "next_to": ("vieressä vierellä", "viereen vierelle", "vierestä viereltä"),
    "outside": ("ulkopuolella ulkona", "ulkopuolelle ulos", "ulkopuolelta ulkoa"),
    "inside": ("sisäpuolella sisällä", "sisäpuolelle sisälle sisään", "sisäpuolelta sisältä"),
}
_INNER_CASES = ("Ine", "Ill", "Ela")
_POSTPOSITIONS = {"after": ("jälkeen", "kuluttua"), "during": ("aikana",)}


def _shows(tokens: Iterable[Token], feature: str, *values: str, upos: Sequence[str] = ()) -> bool:
    return any(reading.has(feature, *values) for reading in readings_of(tokens, *upos))


def _holds(tokens: Sequence[Token], *words: str) -> bool:
    """As a form or as a lemma."""
    spellings = {token.form for token in tokens} | {each.lemma for each in readings_of(tokens)}
    return not spellings.isdisjoint(words)


def changes(feature: str, old: str, new: str, upos: Sequence[str] = ()) -> Check:
    return lambda trial: (
        _shows(trial.gone, feature, old, upos=upos) and _shows(trial.new, feature, new, upos=upos)
    )


def pronoun_number(trial: Trial) -> bool:
    def has_number(tokens: Sequence[Token], number: str) -> bool:
        in_suffix = _shows(tokens, "Number[psor]", number) or _shows(tokens, "Person[psor]", "3")
        return in_suffix or _shows(tokens, "Number", number, upos=["PRON"])

    return has_number(trial.gone, "Sing") and has_number(trial.new, "Plur")


def negation(trial: Trial) -> bool:
    return _shows(trial.new, "Polarity", "Neg") and not _shows(trial.gone, "Polarity", "Neg")


def comparative(trial: Trial) -> bool:
    was_positive = _shows(trial.gone, "Degree", "Pos") or _holds(trial.gone, "lähellä")
    return was_positive and _shows(trial.new, "Degree", "Cmp")


def humanness(trial: Trial) -> bool:
    was_human = _holds(trial.gone, "hän", "minä", "me") or _shows(
        trial.gone, "Person[psor]", "1", "3"
    )
    return was_human and (
        _holds(trial.new, "se", "sinne") or _shows(trial.new, "Person[psor]", "3")
    )


def possessive(trial: Trial) -> bool:
    pronouns, person = _OWNERS[trial.arguments[1]]
    return _shows(trial.new, "Person[psor]", person) or any(
        each.lemma in pronouns and each.has("Case", "Gen") for each in readings_of(trial.new)
    )


def question(trial: Trial) -> bool:
    """Reported speech has `että`, `mukaan` or a participle; a reported question has `-ko`."""
    has_participle = _shows(trial.gone, "PartForm", "Pres") or (
        _holds(trial.gone, "kertoa", "kertonut") and _shows(trial.gone, "PartForm", "Past")
    )
    was_statement = has_participle or _holds(trial.gone, "että", "ettei", "mukaan")
    return was_statement and _shows(trial.new, "Clitic", "Ko")


def postposition(trial: Trial) -> bool:
    """`ennen` with the partitive becomes a postposition with the genitive, or a bare ending."""
    was_governed = any(
        _shows(trial.gone[n + 1 :], "Case", "Par", upos=_NOMINALS)
        or _shows(trial.gone[:n], "Case", "Par", upos=["PRON"])
        for n, token in enumerate(trial.gone)
        if token.form == "ennen"
    )
    english = trial.arguments[1]
    places = [n for n, token in enumerate(trial.new) if token.form in _POSTPOSITIONS[english]]
    if places:
        nominals = trial.new[: places[0]]
        is_governed = _shows(nominals, "Case", "Gen", upos=_NOMINALS) or (
            english == "during" and _shows(nominals, "Case", "Ess", upos=["PRON"])
        )
    elif english == "during":
        is_governed = _shows(trial.new, "Case", "Ess", "Ade", "Ine")
    else:
        is_governed = any(map(_means_after_doing, readings_of(trial.new)))
    return was_governed and is_governed


def _means_after_doing(word: Reading) -> bool:
    """As `tavattuaan` does."""
    return (
        word.has("PartForm", "Past") and word.has("Case", "Par") and word.has("Person[psor]", "3")
    )


def direction(trial: Trial) -> bool:
    """Both postpositions must say where, or whither, or whence."""

    def directions(tokens: Sequence[Token], english: str) -> set[int]:
        return {
            number
            for number, (words, case) in enumerate(zip(_PLACES[english], _INNER_CASES, strict=True))
            # Possessive suffixes follow the ending, as in `takanani` and `eteeni`.
            if any(token.form.startswith(tuple(words.split())) for token in tokens)
            or (english == "inside" and _shows(tokens, "Case", case, upos=NOUNS))
        }

    old, new = trial.arguments
    return bool(directions(trial.gone, old) & directions(trial.new, new))


def noun_phrase(trial: Trial) -> bool:
    """A pronoun becomes an adjective that agrees with its noun, a compound, or a genitive."""
    if not (readings_of(trial.gone, "PRON") or _shows(trial.gone, "Person[psor]", "3")):
        return False
    noun_tokens = [token for token in trial.new if readings_of([token], *NOUNS)]
    agrees = any(
        all(noun.values(feature) & modifier.values(feature) for feature in ("Number", "Case"))
        for first, second in permutations(trial.new, 2)
        for noun in readings_of([first], *NOUNS)
        for modifier in readings_of([second], "ADJ", "NUM", "PRON")
    )
    is_compound = _shows(noun_tokens, "Compound", "Yes", upos=NOUNS)
    return agrees or is_compound or _shows(noun_tokens[:-1], "Case", "Gen")


def names(trial: Trial) -> bool:
    """Each name is copied, or translated as the list of names has it."""

    def is_found(english: str, tokens: Sequence[Token]) -> bool:
        lemmas = [reading.lemma for reading in readings_of(tokens)]
        text = " ".join(token.form for token in tokens)
        finnish = trial.names.get(english)
        is_translated = finnish is not None and any(finnish in word for word in (*lemmas, text))
        return is_translated or english in text or english.replace(".", "") in lemmas

    old, new = map(str.lower, trial.arguments)
    return is_found(old, trial.gone) and is_found(new, trial.new)


def numbers(trial: Trial) -> bool:
    sides = zip(trial.arguments, (trial.gone, trial.new), strict=True)
    return all(any(number in token.form for token in tokens) for number, tokens in sides)


def is_stable(trial: Trial) -> bool:
    """Finnish does not mark the contrast, so the words must stay the same."""
    return not trial.gone and not trial.new


def is_stable_or_future(trial: Trial) -> bool:
    return is_stable(trial) or _holds(trial.new, "tulla")


def understands(feature: str, arguments: Sequence[str]) -> bool:
    """Whether the tests know the exchanged words that a group's name gives."""
    if feature not in ("det_poss", "prep_postp", "local_prep", "named_entities", "numbers"):
        return True
    if len(arguments) != 2:
        return False
    old, new = arguments
    return {
        "det_poss": new in _OWNERS,
        "prep_postp": old == "before" and new in _POSTPOSITIONS,
        "local_prep": old in _PLACES and new in _PLACES,
    }.get(feature, True)
