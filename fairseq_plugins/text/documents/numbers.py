"""Whether a translation has kept a number."""

import regex

from fairseq_plugins.text.languages import Conventions

_SPACE = r"[ \xa0\u202f]"
# Each with the start of its name, which is about the same in every language that we know.
_UNITS = {
    **{"km/h": "kilomet", "km": "kilomet", "m": "met", "cm": "[cs]ent", "mm": "mill?imet"},
    **{"kg": "kilo", "g": "gram", "mg": "mill?igram", "l": "lit", "ml": "mill?ilit"},
    **{"USD": "doll?[aā]r", "EUR": "e[ui]r", "°C": "[cC]elsi", "°F": "[fF]ahrenh"},
    **dict.fromkeys(
        ("CZK", "GBP", "kB", "MB", "GB", "TB", "MHz", "GHz", "kW", "kWh", "px"), "(?!)"
    ),
}
_UNIT = regex.compile(rf"(?<=\d{_SPACE}?)(?:{'|'.join(_UNITS)})(?![\w'’/-])")
# With its sign and unit. Dates, times, ranges and telephone numbers count as one.
NUMBER = regex.compile(
    rf"(?:(?<![\w)])[-+−])?(?:\p{{Sc}}{_SPACE}?)?(?:(?<!\S)\.)?"
    rf"\d++(?:[.,:/–-]\d++|(?<=\b\d{{1,3}}){_SPACE}\d{{3}}(?!\w))*+"
    rf"(?:{_SPACE}?(?:{_UNIT.pattern}|\p{{Sc}}(?![\w{{])|(?<=\d)%|%(?![\w(@])|‰|°))?"
)
_BARE = regex.compile(r"\d(?:.*\d)?")
_ALIKE = str.maketrans(",:–/\xa0\u202f", "..--  ")
_TIME = regex.compile(r"(?P<hour>\d\d?)(?:[.:](?P<minutes>\d\d))?")
_THOUSANDS = regex.compile(rf"(?<=\d)(?:[.,]|{_SPACE})(?=\d{{3}}(?!\d))")
_RANGE = regex.compile(r"(?<=\d)[/–-](?=\d)")
_SIGNS = regex.compile(r"^[-+−.]|[\p{Sc}%‰°]")
_AFTERNOON = regex.compile(r"\s?(?i:p\.?m)\b")


def has_digits_of(written: str, number: str, following: str = "") -> bool:
    """Separators may differ. `following` is the source's text after the number."""
    readings = _readings(number)
    if _AFTERNOON.match(following) and (time := _TIME.fullmatch(number)):
        hour = int(time["hour"]) + 12
        readings |= {f"{hour}.{time['minutes'] or '00'}"} | (
            set() if time["minutes"] else {str(hour)}
        )
    return not readings.isdisjoint(_readings(written))


def _readings(number: str) -> set[str]:
    """With and without what may be separators of thousands, and with the others made alike."""
    bare = _BARE.search(number)[0]
    return {own.translate(_ALIKE) for own in (bare, _THOUSANDS.sub("", bare))}


def has_signs_of(written: str, number: str, translation: str, target: Conventions) -> bool:
    """A currency or per cent sign may have become a word of the translation."""
    names = dict(entry.split("=") for entry in target.sign_names.split())
    return all(
        sign in written.replace("−", "-") or (sign in names and _has(names[sign], translation))
        for sign in _SIGNS.findall(number.replace("−", "-"))
    )


def has_unit_of(written: str, number: str, translation: str) -> bool:
    unit = _UNIT.search(number)
    return not unit or written.endswith(unit[0]) or _has(_UNITS[unit[0]], translation)


def is_written_otherwise(number: str, translation: str, target: Conventions) -> bool:
    """As a word, if it is small, or in parts, if it is a range or a date.

    `translation` is the words that are aligned to the number.
    """
    words, parts = dict(enumerate(target.number_words.split())), _RANGE.split(number)
    written = NUMBER.findall(translation)
    if not (has_signs_of("", number, translation, target) and has_unit_of("", number, translation)):
        return False
    return all(any(has_digits_of(own, part) for part in parts) for own in written) and all(
        (parts[1:] and any(has_digits_of(own, part) for own in written))
        or (part.isdecimal() and len(part) <= 2 and _has(words.get(int(part)), translation))
        for part in parts
    )


def _has(word_start: str | None, text: str) -> bool:
    return bool(word_start and regex.search(rf"\b(?:{word_start})", text, regex.IGNORECASE))
