"""Tags such as `NOUN|Case=Gen|Number=Sing`: a part of speech, and the features that inflect it."""

from collections.abc import Iterable, Sequence
from functools import cache

NULL_TAG = "_"

_UNINFLECTED = frozenset(["ADP", "CCONJ", "INTJ", "PART", "PUNCT", "SCONJ", "SYM", "X", "_"])
# These belong to the lemma. In a tag, they would only be more for a model to get wrong.
_LEXICAL = frozenset(
    [
        *("Abbr", "AdpType", "Aspect", "ConjType", "Derivation", "ExtPos", "Foreign", "Hyph"),
        *("NameType", "NumForm", "NumType", "NumValue", "Poss", "PronType", "Reflex", "Style"),
        "Typo",
    ]
)
_LEXICAL_OF = {
    "NOUN": ("Gender", "Animacy", "VerbForm"),
    "PROPN": ("Gender", "Animacy"),
    "ADJ": ("VerbForm", "Tense", "Voice"),
}
# Treebanks and tables disagree on whether to write these.
_DEFAULTS = frozenset(
    ["Definite=Ind", "Degree=Pos", "InfForm=1", "Mood=Ind", "Polarity=Pos", "Voice=Act"]
)
# A tag without one of these holds for all its values.
_MAY_BE_LEFT_OPEN = frozenset(["Animacy", "Gender", "Number", "Person", "Tense"])
_OPEN_CLASS_OF = {"AUX": "VERB", "PROPN": "NOUN"}


@cache
def make_tag(upos: str, feats: str) -> str:
    """The null tag, if nothing inflects the word."""
    lexical = _LEXICAL.union(_LEXICAL_OF.get(upos, ()))
    kept = sorted(
        feature
        for feature in "".join(feats.split()).split("|")
        if "=" in feature and feature not in _DEFAULTS and feature.split("=")[0] not in lexical
    )
    return "|".join([upos.strip(), *kept]) if kept and upos not in _UNINFLECTED else NULL_TAG


def part_of_speech(tag: str) -> str:
    return tag.partition("|")[0]


def word_class(tag: str) -> str:
    """Names inflect like nouns, and auxiliaries like verbs."""
    upos = part_of_speech(tag)
    return _OPEN_CLASS_OF.get(upos, upos)


@cache
def _features(tag: str) -> dict[str, frozenset[str]]:
    pairs = (feature.partition("=") for feature in tag.split("|")[1:])
    return {name: frozenset(values.split(",")) for name, _, values in pairs}


@cache
def distance(first: str, second: str) -> float:
    """The number of features that differ. One that only one tag leaves open counts a little."""
    ours, theirs = _features(first), _features(second)
    total = float(word_class(first) != word_class(second))
    for name in ours.keys() | theirs.keys():
        if name in ours and name in theirs:
            total += ours[name].isdisjoint(theirs[name])
        else:
            total += 1 / 8 if name in _MAY_BE_LEFT_OPEN else 1
    return total


def compatible(first: str, second: str) -> bool:
    return distance(first, second) < 1


def closest(tag: str, tags: Iterable[str]) -> str:
    """`tag` itself if it is there, and otherwise the first of the most similar."""
    return min(tags, key=lambda other: (distance(tag, other), other != tag))


def without_gender(tag: str) -> str:
    return "|".join(part for part in tag.split("|") if not part.startswith(("Gender=", "Animacy=")))


def union(tags: Sequence[str]) -> str:
    """The tag that allows every value of `tags`, which have one part of speech."""
    values: dict[str, frozenset[str]] = {}
    for tag in tags:
        for name, allowed in _features(tag).items():
            values[name] = allowed.union(values.get(name, ()))
    features = (f"{name}={','.join(sorted(allowed))}" for name, allowed in values.items())
    return "|".join([part_of_speech(tags[0]), *sorted(features)])
