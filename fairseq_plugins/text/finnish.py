"""Finnish morph boundaries. Voikko says which endings a word has, and these rules find them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from fairseq_plugins.text.voikko import Part, analyse, parts_of

_MIN_STEM = 2
_MIN_GUESSED_STEM = 4

# In these patterns each group is a morph. A, O and U follow vowel harmony, and V is any vowel.
_HARMONY = str.maketrans({"A": "[aä]", "O": "[oö]", "U": "[uy]", "V": "[aeiouyäö]"})
_UNTAGGED_CLITICS = "(pA)(s)|(pA)?(hAn)|(pA)"
_CLITICS = {
    "Fkin": "(kin)(kO)?(pA)?(hAn)?(s)?",
    "Fkaan": "(kAAn)(kO)?(pA)?(hAn)?(s)?",
    "Fko": "(kO)(pA)?(hAn)?(s)?",
}
_POSSESSIVES = {"O1y": "(ni)", "O2y": "(si)", "O1m": "(mme)", "O2m": "(nne)", "O3": "(nsA|Vn)"}
_CASES = {
    "Sine": "(ssA)",
    "Sela": "(stA)",
    "Sade": "(llA)",
    "Sabl": "(ltA)",
    "Sall": "(lle)",
    "Ses": "(nA)",
    "Str": "(ks[ie])",
    "Sab": "(ttA)",
    "Sp": "(tA|A)",
    "Sak": "(t)",
    "Sin": "(n)",
    "Sko": "(ine)",
    "Ssti": "(sti)",
}
# N is a final `n`, whose place a possessive suffix takes.
_SINGULAR_CASES = {
    **_CASES,
    "Sg": "(N)",
    "Sill": "(?<=aa|ee|ii|oo|uu|yy|ää|öö)(seeN)|(?<=V|:)(hVN)|(VN)",
}
_PLURAL_CASES = {
    **{tag: f"([ij])?{ending}" for tag, ending in _CASES.items()},
    "Sn": "(t)",
    "Sg": "(i)(deN|tteN)|([ijt])(eN)|(i)?(N)",
    "Sill": "(i)(hiN|iN)",
}
_LONG_PLURAL_ILLATIVE = f"(?<=V)(i)(siiN)|{_PLURAL_CASES['Sill']}"
_DEGREES = {"Cc": "(m[mp][aäi]?)", "Cs": "(in|im[mp]A?)"}
_PERSONS = {
    ("P1", "Ny"): "(n)",
    ("P2", "Ny"): "(t)",
    ("P1", "Nm"): "(mme)",
    ("P2", "Nm"): "(tte)",
    ("P3", "Nm"): "(vAt)",
}
_LENGTHENED_VOWEL = "|".join(f"(?<={vowel})({vowel})" for vowel in "aeiouyäö")
_LONG_STEM_VERB = re.compile("([^h]d[aä]|ata|ätä)$")  # `saa` and `maalaa` have no ending.
_ACTIVE_FORMS = {
    "Te": "(isi)",
    "Tm": "([nlrs]e)(e)?",
    "Tk": "(kAA|kO)(mme|tte)?|(kOO[nt])",
    "Ai": "(i)",
    "Tn1": "([dtlnr]?A)(kse)?",
    "Tn2": "(de|e)(ssA|n)",
    "Tn3": "(mA)",
    "Tn4": "(minen|mise?)",
    "Tn5": "(mAis)(i)(llA)",
}
_PASSIVE_FORMS = {
    "Te": "(t?tA)(isi)(in)?",
    "Tm": "(t?tA)(ne)(en)?",
    "Tk": "(t?tA)(kO|kOOn)",
    "Ai": "(t?t)(i)(in)",
    "Ap": "([dtlnr]A)(An)?",
}
# Derivations that are no longer felt as such stay on their stems.
_FUSED_SUFFIXES = frozenset(["inen", "o", "ö", "to", "tö", "s"])
_WITHIN_PUNCTUATION = re.compile(r"[\w-].*[\w-]")
_GUESSED_ENDING = "(?<=V)(ssA|stA|llA|ltA|lle|ksi)|(?<=i)(n)|(?<=:)([a-zäö]+)"


def finnish_boundaries(word: str) -> list[int]:
    """The positions at which morphs meet in a word, which is in lower case."""
    readings = [parts_of(reading) for reading in analyse(word)]
    candidates = [
        (parts, sorted(set(_cuts(word, parts)) - {0, len(word)}))
        for parts in readings
        if parts[-1].end == len(word)
    ]
    return min(candidates, key=lambda pair: _oddness(*pair))[1] if candidates else _guess(word)


def _oddness(parts: list[Part], cuts: list[int]) -> tuple[int, ...]:
    """Voikko does not rank its readings, and finds many that are only there by chance."""
    return (
        sum(not part.is_suffix for part in parts),
        sum(map(_is_name, parts)),
        sum(part.base == "inen" for part in parts),
        "Lt" in parts[0].tags and not cuts,  # `kirjaa` is `kirja|a` rather than a bare verb.
        len(cuts),
    )


def _is_name(part: Part) -> bool:
    return any(tag.startswith("Le") for tag in part.tags)


def _cuts(word: str, parts: list[Part]) -> Iterator[int]:
    for hyphen in re.finditer("-", word):
        yield from hyphen.span()
    for part in parts:
        if part.is_suffix:
            yield from _suffix_start(word, part)
        else:
            yield part.start
        starts = [part.start, *([] if _is_name(part) else part.joints)]
        for start, end in pairwise(starts):
            if end < len(word):
                yield from (start + cut for cut in finnish_boundaries(word[start:end]))
                yield end
        floor = starts[-1] + (1 if part.is_suffix else _MIN_STEM)
        end = len(word[: part.end].rstrip("-"))
        for pattern in _endings(part):
            cuts = _match(pattern, word, floor - 1, end)
            end = min(cuts, default=end)
            yield from (cut for cut in cuts if cut >= floor)


def _suffix_start(word: str, part: Part) -> list[int]:
    start = part.start
    if "Ra" in part.tags:  # The passive participle, `luet|tava`, is two morphs.
        middle = word.find("v", start)
        return [*_match("(t?tA)", word, 0, middle), middle]
    if part.base in ("us", "ys") and word[start - 1] == word[start : start + 1]:
        return [start - 1]
    if part.base in _FUSED_SUFFIXES or (not part.base and list(part.tags)[:1] == ["Ln"]):
        return []
    return [start]


def _endings(part: Part) -> Iterator[str]:
    """The patterns of a part's endings, from the last to the first."""
    tags = part.tags

    def chosen(table: dict[str, str]) -> list[str]:
        return [pattern for tag, pattern in table.items() if tag in tags][:1]

    if clitics := chosen(_CLITICS):
        yield from clitics
    elif tags.get("Ef") == part.end:
        yield _UNTAGGED_CLITICS
    yield from (possessive := chosen(_POSSESSIVES))
    cases = chosen(_PLURAL_CASES if "Nm" in tags else _SINGULAR_CASES)
    if "Nm" in tags and "Sill" in tags and not part.base.endswith(("nen", "si")):
        cases = [_LONG_PLURAL_ILLATIVE]  # `koke|i|siin`, but `nais|i|in`
    yield from (case.replace("N", "" if possessive else "n") for case in cases)
    yield from chosen(_DEGREES)
    if "P4" in tags:
        yield from chosen(_PASSIVE_FORMS)
        return
    if "Tk" not in tags:
        yield from (end for (person, n), end in _PERSONS.items() if person in tags and n in tags)
    if tags.keys() >= {"Tt", "Ap", "P3", "Ny"} and not _LONG_STEM_VERB.search(part.base):
        yield _LENGTHENED_VOWEL
    yield from chosen(_ACTIVE_FORMS)


def _guess(word: str) -> list[int]:
    """For a token that Voikko lacks: the words inside it, or an ending that is seldom wrong."""
    core = _WITHIN_PUNCTUATION.search(word)
    if core and core[0] != word and (inner := finnish_boundaries(core[0])):
        return sorted({*core.span(), *(core.start() + cut for cut in inner)} - {0, len(word)})
    head, hyphen, tail = word.rpartition("-")
    if hyphen and head and tail:
        after = len(head) + 1
        cuts = (after + cut for cut in finnish_boundaries(tail))
        return [*finnish_boundaries(head), len(head), after, *cuts]
    return _match(_GUESSED_ENDING, word, _MIN_GUESSED_STEM, len(word))


def _match(pattern: str, word: str, start: int, end: int) -> list[int]:
    """Where the morphs start in the longest match that reaches `end`."""
    match = _compile(pattern).search(word, start, end)
    return [first for first, last in match.regs[1:] if first < last] if match else []


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern.translate(_HARMONY)})$")
